package main

import (
	"context"
	"testing"

	"github.com/autocode/autocode/controller"
	"github.com/autocode/autocode/engine"
	"github.com/autocode/autocode/events"
	"github.com/autocode/autocode/refusal"
)

// replayWatching simulates a recording whose events 3 and 7 change deps.lock, and calls a function after each event.
func (r *faultRig) replayWatching(ctx context.Context, after func(seq int)) (*engine.TaskRun, error) {
	recording, err := engine.OpenHistory(goldenDir + "/format2/task/recording")
	r.must(err)
	defer recording.Close()
	host := engine.Host{Env: r.env, Observer: engine.Observer{Event: func(event events.Event, _ controller.State) { after(event.Seq) }}}
	run, err := engine.Replay(ctx, recording, engine.ReplayOptions{Into: r.path("again/.autocode/runs/r"), RecordedChecks: true}, host)
	r.must(err)
	r.Cleanup(func() { run.Close() })
	return run, run.Advance(ctx)
}

func TestAReplayWritesATreeOnlyWhereItStops(t *testing.T) {
	t.Parallel()
	r := newFaultRig(t)
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	seen := map[int]events.Digest{}
	run, err := r.replayWatching(ctx, func(seq int) {
		if seq > 1 {
			seen[seq] = events.Sum(r.read("again/deps.lock"))
		}
		if seq == 4 {
			stop()
		}
	})
	stopped := events.Sum(r.read("again/deps.lock"))
	if err == nil || seen[4] != seen[2] || stopped == seen[2] {
		t.Fatalf("the file was %v, and %v when the replay stopped with %v", seen, stopped, err)
	}
	r.must(run.Advance(t.Context()))
	if seen[7] != stopped || seen[8] == stopped {
		t.Errorf("the file was %v, and should change only for the last event", seen)
	}
}

func TestAReplayOverwritesNoEditThatWasMadeMeanwhile(t *testing.T) {
	t.Parallel()
	r := newFaultRig(t)
	_, err := r.replayWatching(t.Context(), func(seq int) {
		if seq == 2 {
			r.write("again/deps.lock", "mine")
		}
	})
	if refused := refusal.As(err); refused == nil || refused.Reason != refusal.Source || string(r.read("again/deps.lock")) != "mine" {
		t.Errorf("it ended with %v", err)
	}
}
