package checks

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/autocode/autocode/controller"
	"github.com/autocode/autocode/engine/internal/read/evidence"
	"github.com/autocode/autocode/engine/internal/sandbox/process"
	"github.com/autocode/autocode/engine/internal/secret"
	"github.com/autocode/autocode/engine/internal/secret/masking"
	"github.com/autocode/autocode/engine/internal/tree/replica"
	"github.com/autocode/autocode/engine/internal/tree/source/sourcetest"
	"github.com/autocode/autocode/engine/internal/tree/worktree"
	"github.com/autocode/autocode/events"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// A recorder makes a history of edits and rounds in a workspace of its own. Its commands may keep files in $OUTSIDE.
type recorder struct {
	t       testing.TB
	round   Round
	outside string
}

func newRecorder(t testing.TB, version events.Version, start string, commands ...string) *recorder {
	root, store := t.TempDir(), sourcetest.New()
	created := &events.RunCreated{
		Format: version.Format, Rules: version.Rules, Workdir: ".",
		Policy: events.Policy{Checks: commands, CheckTimeout: events.Duration(time.Minute)},
	}
	rules, _ := version.RuleSet()
	files, err := worktree.Open(root, store, replica.Selection(created, nil))
	must(t, err)
	t.Cleanup(func() { files.Close() })
	var secrets masking.Known
	r := &recorder{t: t, outside: t.TempDir()}
	r.round = Round{
		Root: root, Tree: files, Store: store, State: controller.State{Created: created, Rules: rules}, Tag: process.NewTag(), Notes: &Notes{},
		Env: []string{"PATH=" + r.outside + ":" + os.Getenv("PATH"), "HOME=" + r.outside, "OUTSIDE=" + r.outside},
		Start: func(ctx context.Context, spec process.Spec, _ string, _ bool) (process.Exit, error) {
			return process.Run(ctx, spec)
		},
		Secrets: func() *secret.Set { return secrets.Refresh(nil, nil, nil) }, Warn: t.Logf, Checking: func(events.Check) {}, Checked: func(events.Receipt) {},
	}
	created.Source = r.sh(start)
	r.add(created)
	return r
}

// sh runs a script in the workspace, and returns the tree that it leaves.
func (r *recorder) sh(script string) events.Digest {
	cmd := exec.Command("sh", "-ec", script)
	cmd.Dir, cmd.Env = r.round.Root, r.round.Env
	if output, err := cmd.CombinedOutput(); err != nil {
		r.t.Fatalf("%s: %v\n%s", script, err, output)
	}
	tree, err := r.round.Tree.Capture(r.t.Context(), r.round.State.Source)
	must(r.t, err)
	return tree
}

func (r *recorder) add(data events.Data) {
	state := &r.round.State
	state.Seq++
	event := events.Event{Seq: state.Seq, Data: data}
	r.round.History, state.Source = append(r.round.History, event), event.SourceAfter(state.Source)
}

// check journals what a script does to the workspace, and then a round.
func (r *recorder) check(script string) events.Summary {
	r.add(&events.SourceEdited{Source: r.sh(script)})
	summary, err := r.round.Run(r.t.Context(), events.Scope{})
	must(r.t, err)
	ref, err := evidence.Save(r.round.Store, summary)
	must(r.t, err)
	r.add(&events.ChecksFinished{Verdict: summary.Verdict, Summary: ref, Source: summary.Source, SourceAfter: summary.SourceAfter})
	return summary
}

// replay runs each recorded round afresh.
func (r *recorder) replay() (summaries []events.Summary) {
	round, ctx, history := r.round, r.t.Context(), r.round.History
	scratch, err := replica.Scratch(ctx, round.Store, round.State.Created, round.State.Created.Source, nil, nil)
	must(r.t, err)
	defer func() { must(r.t, scratch.Remove()) }()
	fresh := &Fresh{Replica: scratch, Recorded: history}
	round.Root, round.Tree = scratch.Root, scratch.Tree
	for seq, event := range history {
		if recorded, ok := event.Data.(*events.ChecksFinished); ok {
			_, err := scratch.Reset(ctx, recorded.Source)
			must(r.t, err)
			round.State.Seq, round.State.Source, round.History = seq, recorded.Source, history[:seq]
			summary, _, err := fresh.Run(ctx, round, events.Scope{}, recorded)
			must(r.t, err)
			summaries = append(summaries, summary)
		}
	}
	return summaries
}

func (r *recorder) readOutside(name string) string {
	data, err := os.ReadFile(filepath.Join(r.outside, name))
	must(r.t, err)
	return string(data)
}
