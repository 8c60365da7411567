//go:build realcli

package main_test

import (
	"bytes"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/autocode/autocode/events"
)

// realCLIScript is what the scripted model does. Its first build fails the plan's check.
var realCLIScript = map[string][]realCLIStep{
	"draft_plan#1": {{Report: `{"questions":[],"plan":{"summary":"Greet.","exclusions":[],"regression":null,
		"criteria":[{"id":"C1","text":"It greets.","kind":"check","check":"grep -qx hello greeting.txt"}],
		"milestones":[{"id":"M1","objective":"Write the greeting.","criteria":["C1"]}]}}`}},
	"review_plan#1": {{Report: `{"concerns":[]}`}},
	"build#1":       {{Shell: "echo goodbye > greeting.txt"}, {Shell: "od -An -N8 -tx8 /dev/urandom > random.txt"}, {Report: `{"summary":"Wrote it."}`}},
	"build#2":       {{Shell: "echo hello > greeting.txt"}, {Report: `{"summary":"Fixed it."}`}},
	"review_work#1": {{Report: `{"criteria":[{"id":"C1","met":true,"evidence":"The check passed."}],"findings":[],"resolved":[],"commands":[]}`}},
}

func TestRealBuildWorkflow(t *testing.T) {
	t.Parallel()
	for _, cli := range []string{"opencode", "gemini", "codex", "claude"} {
		t.Run(cli, func(t *testing.T) {
			t.Parallel()
			model, project, elsewhere := realCLIStartModel(t, cli, realCLIScript), t.TempDir(), t.TempDir()
			realCLIEnable(t, cli, model, project)
			run, output := realCLIAutocode(t, project, model.Env, 4, "run", "Write a greeting.", "--workflow", "build", "--timeout", "3m",
				"--provider", cli, "--model", model.Model, "--role", "planner.effort=medium", "--role", "builder.effort=high")
			if run.View.Status != "AWAITING_GOAL_APPROVAL" {
				t.Fatalf("the run did not ask for approval: %s", output)
			}
			if run, output = realCLIAutocode(t, project, model.Env, 0, "approve", "--token", run.View.Needs.Token); !run.View.Current {
				t.Fatalf("the run has no current proof: %s", output)
			}
			realCLICheckRequests(t, model.Model, model.stop(t))
			realCLICheckCallsAreListedOnce(t, project, model.Env, run.RunDir)

			bare := []string{"HOME=" + t.TempDir(), "PATH=/usr/bin:/bin"}
			if path, err := exec.Command("env", append(append([]string{"-i"}, bare...), "sh", "-c", "command -v "+cli)...).Output(); err == nil {
				t.Fatalf("the replay would still find %s", path)
			}
			recording, workspace := filepath.Join(elsewhere, "recording"), filepath.Join(elsewhere, "workspace")
			realCLIAutocode(t, project, bare, 0, "replay", run.RunDir, "--export", recording)
			_, log := realCLIAutocode(t, elsewhere, bare, 0, "journal", "log", recording)
			realCLICheckJournal(t, model.Model, log)
			replay, output := realCLIAutocode(t, elsewhere, bare, 0, "replay", recording, "--into", filepath.Join(workspace, ".autocode/runs/again"))
			if replay.View.Status != "TASK_COMPLETE" || !replay.View.Current {
				t.Errorf("the replay did not complete: %s", output)
			}
			for _, name := range []string{"greeting.txt", "random.txt"} {
				want, _ := os.ReadFile(filepath.Join(project, name))
				if got, err := os.ReadFile(filepath.Join(workspace, name)); err != nil || !bytes.Equal(got, want) {
					t.Errorf("%s replayed as %q (%v), want %q", name, got, err, want)
				}
			}
		})
	}
}

func realCLICheckRequests(t *testing.T, model string, requests []realCLIRequest) {
	efforts := map[string]string{"draft_plan#1": "medium", "build#1": "high", "build#2": "high"}
	if strings.HasPrefix(model, "gemini") { // Gemini CLI takes no effort.
		efforts = nil
	}
	var dispatches []string
	for _, request := range requests {
		dispatches = append(dispatches, request.Dispatch)
		if want, set := efforts[request.Dispatch]; request.Model != filepath.Base(model) || set && request.Effort != want {
			t.Errorf("%s asked %q at effort %q", request.Dispatch, request.Model, request.Effort)
		}
		var history []string
		if request.Dispatch == "build#2" {
			history = []string{"build#1"}
		}
		if !slices.Equal(request.Earlier, history) {
			t.Errorf("%s came with the history %v, want %v", request.Dispatch, request.Earlier, history)
		}
	}
	if want := "draft_plan#1 review_plan#1 build#1 build#1 build#1 build#2 build#2 review_work#1"; strings.Join(dispatches, " ") != want {
		t.Errorf("the model was asked for %v, want %s", dispatches, want)
	}
}

func realCLICheckJournal(t *testing.T, model string, log []byte) {
	var story []string
	var dispatch events.DispatchID
	for line := range bytes.Lines(log) {
		var event struct {
			Type string
			Data struct {
				events.Dispatch
				Verdict, Model string
				Usage          events.Usage
			}
		}
		if err := json.Unmarshal(line, &event); err != nil {
			t.Fatal(err)
		}
		switch data := event.Data; event.Type {
		case "dispatch.started":
			dispatch = data.ID()
			story = append(story, string(dispatch)+"("+string(data.Session)+")")
		case "checks.finished":
			story = append(story, data.Verdict)
		case "dispatch.finished":
			if data.Model != model {
				t.Errorf("%s was answered by %q, want %q", dispatch, data.Model, model)
			}
			// Every reply of the scripted model claims the same tokens.
			n := int64(len(realCLIScript[string(dispatch)]))
			if want := (events.Usage{InputTokens: 70 * n, CachedTokens: 30 * n, OutputTokens: 20 * n, CostUSD: data.Usage.CostUSD}); data.Usage != want {
				t.Errorf("%s used %#v, want %#v", dispatch, data.Usage, want)
			}
		}
	}
	if want := "draft_plan#1() review_plan#1() build#1() FAIL build#2(build#1) PASS review_work#1()"; strings.Join(story, " ") != want {
		t.Errorf("the journal has %v, want %s", story, want)
	}
}
