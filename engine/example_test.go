package engine_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/autocode/autocode/engine"
	"github.com/autocode/autocode/events"
	"github.com/autocode/autocode/refusal"
)

// A scripted agent builds until the check passes. With Provider "claude", "codex" or "opencode", a real one would.
func ExampleStart() {
	workspace, err := os.MkdirTemp("", "example")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(workspace)

	const agent = `echo line >> notes.txt; echo '{"summary": "added a line"}' > "$AUTOCODE_REPORT"`
	host := engine.Host{
		Env:       []string{"PATH=" + os.Getenv("PATH")},
		Providers: map[string][]string{"scripted": {"sh", "-c", agent}},
		Observer:  engine.Observer{Checked: func(receipt events.Receipt) { fmt.Println(receipt.Result) }},
	}
	ctx := context.Background()
	run, err := engine.Start(ctx, engine.Task{
		Brief:     "Write two lines of notes",
		Workspace: workspace,
		Settings:  engine.Settings{Workflow: events.WorkflowDirect, Provider: "scripted", Checks: []string{"sed -n 2p notes.txt | grep -q line"}},
	}, host)
	if err != nil {
		fmt.Println(err)
		return
	}
	defer run.Close()
	err = run.Advance(ctx)
	view, _ := run.Status(ctx)
	fmt.Println(view.Status, view.CompletionCurrent, err)
	// Output:
	// FAIL sed -n 2p notes.txt | grep -q line (exit 1)
	// PASS sed -n 2p notes.txt | grep -q line (exit 0)
	// TASK_COMPLETE true <nil>
}

// A program decides as a person does: it reads the request from the view, answers with its token, and advances.
func ExampleTaskRun_Approve() {
	workspace, err := os.MkdirTemp("", "example")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(workspace)

	const agent = `case $(cat) in
	*'stage: draft_plan'*) echo '{"questions": [], "plan": {"summary": "Add a NOTICE", "exclusions": [], "regression": null,
		"criteria": [{"id": "C1", "text": "It exists", "kind": "check", "check": "test -f NOTICE"}],
		"milestones": [{"id": "M1", "objective": "Write it", "criteria": ["C1"]}]}}' ;;
	*'stage: review_plan'*) echo '{"concerns": []}' ;;
	*'stage: build'*) touch NOTICE; echo '{"summary": "Wrote it"}' ;;
	*) echo '{"criteria": [{"id": "C1", "met": true, "evidence": "Saw it"}], "findings": [], "resolved": [], "commands": []}' ;;
	esac > "$AUTOCODE_REPORT"`
	ctx := context.Background()
	run, err := engine.Start(ctx,
		engine.Task{Brief: "Add a NOTICE", Workspace: workspace, Settings: engine.Settings{Workflow: events.WorkflowBuild, Provider: "scripted"}},
		engine.Host{Env: []string{"PATH=" + os.Getenv("PATH")}, Providers: map[string][]string{"scripted": {"sh", "-c", agent}}})
	if err != nil {
		fmt.Println(err)
		return
	}
	defer run.Close()

	for run.Advance(ctx) == nil {
		view, _ := run.Status(ctx)
		fmt.Println(view.Status, view.Plan.Summary)
		if view.Status != engine.StatusAwaitingApproval || run.Approve(ctx, view.Needs.Token) != nil {
			break
		}
	}
	// Output:
	// AWAITING_GOAL_APPROVAL Add a NOTICE
	// TASK_COMPLETE Add a NOTICE
}

const demoRecording = "../cmd/autocode/internal/demo/recording"

// A Go test can replay a recording that is kept beside it. In a test, use t.Context() and t.TempDir().
func ExampleReplay() {
	workspace, err := os.MkdirTemp("", "example")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(workspace)
	history, err := engine.OpenHistory(demoRecording)
	if err != nil {
		fmt.Println(err)
		return
	}
	defer history.Close()

	ctx := context.Background()
	run, err := engine.Replay(ctx, history, engine.ReplayOptions{Into: filepath.Join(workspace, ".autocode", "runs", "replay")}, engine.Host{})
	if err != nil {
		fmt.Println(err)
		return
	}
	defer run.Close()
	if refused := refusal.As(run.Advance(ctx)); refused != nil {
		fmt.Println(refused.Reason, "at event", refused.Seq)
	}
	view, _ := run.Status(ctx)
	fmt.Println(view.Status, view.CompletionCurrent)
	// Output: TASK_COMPLETE true
}

func ExampleHistory_Changes() {
	history, err := engine.OpenHistory(demoRecording)
	if err != nil {
		log.Fatal(err)
	}
	defer history.Close()
	step, _ := history.Locate("build#1.3")
	changes, _ := history.Changes(history.Since(step), step)
	fmt.Println(step.Label)
	fmt.Println(changes[0].Path)
	// Output:
	// perl -pi -e 's/strings.ToLower\(text\)/text/' count.go
	// count.go
}

// The command runs on one tree after another, in a scratch workspace. For a recording that you did not make, leave NoSandbox out.
func ExampleBisect() {
	history, err := engine.OpenHistory(demoRecording)
	if err != nil {
		log.Fatal(err)
	}
	defer history.Close()
	options := engine.BisectOptions{Command: []string{"grep", "-q", "ToLower", "count.go"}, Supplies: engine.Supplies{NoSandbox: true}}
	found, err := engine.Bisect(context.Background(), history, options, engine.Host{Env: []string{"PATH=" + os.Getenv("PATH")}})
	fmt.Println(found.LastGood, found.FirstBad, err)
	// Output: build#1.2 build#1.3 <nil>
}
