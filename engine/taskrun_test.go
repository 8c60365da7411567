package engine_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/autocode/autocode/engine"
	"github.com/autocode/autocode/events"
)

// shellHost serves the provider "sh" with a script that must leave a Builder's report.
func shellHost(script string) engine.Host {
	return engine.Host{
		Env:       []string{"PATH=" + os.Getenv("PATH")},
		Providers: map[string][]string{"sh": {"sh", "-c", script + `; echo '{"summary": ""}' > "$AUTOCODE_REPORT"`}},
	}
}

func startDirect(t *testing.T, workspace string, host engine.Host, check string) *engine.TaskRun {
	t.Helper()
	settings := engine.Settings{Workflow: events.WorkflowDirect, Provider: "sh", Checks: []string{check}}
	run, err := engine.Start(t.Context(), engine.Task{Brief: "work", Workspace: workspace, Settings: settings}, host)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { run.Close() })
	return run
}

func TestARunOpenedEarlierCatchesUpBeforeItAdvances(t *testing.T) {
	workspace, host := t.TempDir(), shellHost("echo x >> builds")
	first := startDirect(t, workspace, host, "test -f builds")
	second, err := engine.Open(first.Dir(), host)
	if err != nil {
		t.Fatal(err)
	}
	defer second.Close()
	if err := second.Advance(t.Context()); !errors.Is(err, engine.ErrBusy) {
		t.Fatalf("advancing beside the lock's holder: %v", err)
	}
	if err := errors.Join(first.Advance(t.Context()), first.Close(), second.Advance(t.Context())); err != nil {
		t.Fatal(err)
	}
	view, err := second.Status(t.Context())
	builds, _ := os.ReadFile(filepath.Join(workspace, "builds"))
	if err != nil || !view.CompletionCurrent || string(builds) != "x\n" {
		t.Errorf("current %v, builds %q, error %v", view.CompletionCurrent, builds, err)
	}
}

func TestStatusSeesWhatAnotherProcessHasJournalled(t *testing.T) {
	host := shellHost("touch done")
	writer := startDirect(t, t.TempDir(), host, "test -f done")
	reader, err := engine.Open(writer.Dir(), host)
	if err != nil {
		t.Fatal(err)
	}
	defer reader.Close()
	for _, want := range []engine.Status{engine.StatusRunning, engine.StatusTaskComplete} {
		if view, err := reader.Status(t.Context()); err != nil || view.Status != want {
			t.Fatalf("status %s, want %s; error %v", view.Status, want, err)
		}
		if err := writer.Advance(t.Context()); err != nil {
			t.Fatal(err)
		}
	}
}

func TestCancellingPausesTheRunWithItsWorkKept(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	host := shellHost(`test -f half || { touch half; echo '{"type":"tool","command":"touch half"}'; sleep 600; }`)
	host.Observer.Calling = func(string) { cancel() }
	run := startDirect(t, t.TempDir(), host, "test -f half")
	if err := run.Advance(ctx); !errors.Is(err, context.Canceled) {
		t.Fatalf("Advance = %v", err)
	}
	if view, _ := run.Status(t.Context()); view.Status != engine.StatusPaused || !strings.Contains(view.Needs.Reason, "interrupted") {
		t.Fatalf("status %s, needs %+v", view.Status, view.Needs)
	}
	if err := errors.Join(run.Resume(t.Context(), engine.Correction{}), run.Advance(t.Context())); err != nil {
		t.Fatal(err)
	}
	if view, _ := run.Status(t.Context()); !view.CompletionCurrent {
		t.Errorf("status %s after the resume", view.Status)
	}
}

func TestAClosedRunRefusesEverything(t *testing.T) {
	run := startDirect(t, t.TempDir(), shellHost("true"), "true")
	if err := errors.Join(run.Close(), run.Close()); err != nil {
		t.Fatal(err)
	}
	_, statusErr := run.Status(t.Context())
	for _, err := range []error{statusErr, run.Advance(t.Context()), run.Resume(t.Context(), engine.Correction{}), run.Approve(t.Context(), "x"), run.FollowUp(t.Context(), "x")} {
		if err == nil || !strings.Contains(err.Error(), "closed") {
			t.Errorf("got %v, want an error that says the run is closed", err)
		}
	}
}
