package run

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/autocode/autocode/controller"
	"github.com/autocode/autocode/engine/internal/host/config"
	"github.com/autocode/autocode/engine/internal/run/dirlock"
	"github.com/autocode/autocode/engine/internal/run/rundir"
	"github.com/autocode/autocode/engine/internal/tree/source"
	"github.com/autocode/autocode/events"
	"github.com/autocode/autocode/refusal"
)

// script supplies its events one after another, whatever is asked.
type script []events.Data

func (s *script) Supply(context.Context, controller.Request) (events.Data, error) {
	if len(*s) == 0 {
		return nil, nil
	}
	next := (*s)[0]
	*s = (*s)[1:]
	return next, nil
}

func newRun(t *testing.T, version events.Version) *Run {
	launch, err := config.Resolve()
	draft := Draft{Workspace: t.TempDir(), Facts: rundir.NewFacts(), Created: &events.RunCreated{
		Format: version.Format, Rules: version.Rules, Origin: events.Origin{Kind: events.OriginLive}, Workflow: events.WorkflowDirect,
		Roles: launch.Roles, Policy: launch.Policy, Source: source.EmptyRef.SHA256,
	}}
	draft.Dir = filepath.Join(rundir.RunsDir(draft.Workspace), "run")
	lock, lockErr := dirlock.Acquire(draft.Workspace)
	if err := errors.Join(err, lockErr, os.MkdirAll(draft.Dir, 0o700)); err != nil {
		t.Fatal(err)
	}
	draft.Lock = lock
	r, err := Create(draft)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { r.Close() })
	return r
}

func TestAnEventThatTheControllerRefusesIsNeverAppended(t *testing.T) {
	r := newRun(t, events.Newest())
	started := &events.DispatchStarted{Dispatch: r.Next().Dispatch}
	if err := r.Advance(t.Context(), &script{started, started}); refusal.As(err) == nil {
		t.Fatalf("got %v", err)
	}
	if len(r.Events()) != 2 || r.State().Seq != 2 {
		t.Errorf("the journal has %d events, and the controller %d", len(r.Events()), r.State().Seq)
	}
}

func TestAnEventThatCannotBeAppendedIsNotInTheState(t *testing.T) {
	r := newRun(t, events.Newest())
	if err := os.RemoveAll(r.Workspace); err != nil {
		t.Fatal(err)
	}
	if err := r.Accept(&events.DispatchStarted{Dispatch: r.Next().Dispatch}); err == nil || r.Next().Kind != controller.Start {
		t.Errorf("got %v, and the run needs %s", err, r.Next())
	}
}

func TestARunGoesOnInItsOwnFormat(t *testing.T) {
	for version, fits := range map[events.Version]bool{{Format: 1, Rules: 1}: false, events.Newest(): true} {
		r := newRun(t, version)
		end := &events.DispatchAbandoned{Source: r.State().Source, Activity: events.Activity{Model: "a key of format 2"}}
		if err := r.Advance(t.Context(), &script{&events.DispatchStarted{Dispatch: r.Next().Dispatch}, end}); (err == nil) != fits {
			t.Errorf("under %s: %v", version, err)
		}
	}
}

func TestADecisionNeedsItsRequestAndItsToken(t *testing.T) {
	r := newRun(t, events.Newest())
	failed := &events.DispatchFinished{Outcome: events.OutcomeFailed, Source: r.State().Source}
	if err := r.Advance(t.Context(), &script{&events.DispatchStarted{Dispatch: r.Next().Dispatch}, failed}); err != nil {
		t.Fatal(err)
	}
	resume := events.DecisionMade{Kind: events.DecisionResume}
	if _, err := r.Decision("stale", resume); !errors.Is(err, ErrStaleToken) {
		t.Errorf("with another token: %v", err)
	}
	if _, err := r.Decision(r.Token(), events.DecisionMade{Kind: events.DecisionApprovePlan}); err == nil {
		t.Error("a paused run took an approval")
	}
	decision, err := r.Decision(r.Token(), resume)
	if err != nil || r.Accept(decision) != nil || r.Next().Dispatch.ID() != "build#2" {
		t.Errorf("got %v, and the run needs %s", err, r.Next())
	}
}
