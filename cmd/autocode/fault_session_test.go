//go:build faults && linux && amd64

package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"
	"testing"

	"github.com/autocode/autocode/cmd/autocode/internal/faults"
	"github.com/autocode/autocode/engine"
)

// sessionHooks are the hooks of a session's two turns, each with what the agent does after it.
var sessionHooks = []struct{ keys, then string }{
	{`"UserPromptSubmit", "prompt": "first"`, ""},
	{`"PreToolUse", "tool_name": "Bash", "tool_use_id": "1"`, "one"},
	{`"PostToolUse", "tool_name": "Bash", "tool_use_id": "1"`, ""},
	{`"Stop"`, ""},
	{`"UserPromptSubmit", "prompt": "second"`, ""},
	{`"PreToolUse", "tool_name": "Bash", "tool_use_id": "2"`, "two"},
	{`"PostToolUse", "tool_name": "Bash", "tool_use_id": "2"`, ""},
	{`"Stop"`, ""},
}

// playSession runs the hooks, and injects a fault into one of them or, past the last, into a `prune` between the turns.
func (r *faultRig) playSession(from *faultRig, victim int, fault faults.Fault) (result faults.Result) {
	r.take(from, "project")
	r.expect(0, "enable", "--agent", "claude", "--workspace", "project")
	for n, hook := range sessionHooks {
		if n == victim {
			result = r.tracedHook(hook.keys, fault)
		} else {
			r.try(r.hookInput(hook.keys), "hook", "scripted")
		}
		if hook.then != "" {
			r.write("project/"+hook.then, hook.then)
		}
		if n == 5 && victim == len(sessionHooks) {
			_, result = r.traced([]string{"prune", "--workspace", "project"}, fault)
		}
	}
	return result
}

// TestAFaultAtAnyWriteToTheStore kills each kind of hook and a compaction, fills the disk and fails the syncs.
// That may cost the news of the hook that was struck, and nothing else.
func TestAFaultAtAnyWriteToTheStore(t *testing.T) {
	project := newFaultRig(t)
	project.commitProject()
	for _, victim := range []int{0, 1, 2, 3, 4, len(sessionHooks)} {
		whole := newFaultRig(t).playSession(project, victim, faults.Fault{})
		if len(whole.Calls) == 0 {
			t.Fatalf("the tracer saw no call of step %d", victim)
		}
		for n, kind := range []faults.Kind{faults.Kill, faults.NoSpace, faults.FullDisk, faults.BadSync} {
			calls := slices.DeleteFunc(slices.Clone(whole.Calls), func(call faults.Call) bool { return !kind.Hits(call) })
			for at := 1 + (n+victim+*crashOffset)%*crashStride; at <= len(calls); at += *crashStride {
				t.Run(fmt.Sprintf("%d/%s/%d", victim, kind, at), func(t *testing.T) {
					t.Parallel()
					r := newFaultRig(t)
					if result := r.playSession(project, victim, faults.Fault{Kind: kind, At: at}); result.Struck != nil {
						r.Logf("struck %s", *result.Struck)
					}
					r.expectBothCalls(victim)
				})
			}
		}
	}
}

func (r *faultRig) expectBothCalls(victim int) {
	var answer struct{ Turns []engine.Turn }
	o := r.expect(0, "log", "--json", "--workspace", "project")
	r.must(json.Unmarshal([]byte(o.stdout), &answer))
	var calls []engine.Call
	var prompts []string
	for _, turn := range slices.Backward(answer.Turns) {
		calls, prompts = append(calls, turn.Calls...), append(prompts, turn.Prompt)
	}
	if len(calls) != 2 || o.stderr != "" || victim != 0 && prompts[0] != "first" || victim != 4 && prompts[len(prompts)-1] != "second" {
		r.Fatalf("a call or a prompt is lost: %s", o)
	}
	for n, call := range calls {
		if mayBeInexact := n == 0 && (victim == 1 || victim == 2); !slices.Equal(call.Paths, []string{"one", "two"}[n:n+1]) || !call.Exact && !mayBeInexact {
			r.Errorf("call %d is %+v", n+1, call)
		}
	}
	r.expect(0, "replay", answer.Turns[0].RunDir, "--into", faultReplica)
	r.expectSource("again", r.source("project"))
}

// TestPowerLossAtAnyWriteToTheStore drops all that the hooks so far, or a compaction, have not synced. That may cost the turn
// under way. The session stays readable and whole, keeps each turn that had ended, and goes on.
func TestPowerLossAtAnyWriteToTheStore(t *testing.T) {
	project := newFaultRig(t)
	project.commitProject()
	play := func(r *faultRig, victim, at int) faults.Result {
		r.take(project, "project")
		r.expect(0, "enable", "--agent", "claude", "--workspace", "project")
		fault, result := faults.Fault{Unsynced: &faults.Unsynced{}}, faults.Result{}
		for n := range victim + 1 {
			if n == victim {
				fault.Kind, fault.At = faults.PowerLoss, at
			}
			if n == len(sessionHooks) {
				_, result = r.traced([]string{"prune", "--workspace", "project"}, fault)
			} else if result = r.tracedHook(sessionHooks[n].keys, fault); sessionHooks[n].then != "" {
				r.write("project/"+sessionHooks[n].then, sessionHooks[n].then)
			}
		}
		return result
	}
	for victim := range len(sessionHooks) + 1 {
		writes := len(play(newFaultRig(t), victim, 0).Calls)
		for at := 1 + (victim+*crashOffset)%*crashStride; at <= writes+1; at += *crashStride {
			t.Run(fmt.Sprintf("%d/%d", victim, at), func(t *testing.T) {
				t.Parallel()
				r := newFaultRig(t)
				r.Logf("struck %v", play(r, victim, at).Struck)
				for _, keys := range []string{`"UserPromptSubmit", "prompt": "after"`, sessionHooks[5].keys, sessionHooks[6].keys, `"Stop"`} {
					if r.try(r.hookInput(keys), "hook", "scripted"); keys == sessionHooks[5].keys {
						r.write("project/after", "after")
					}
				}
				var answer struct{ Turns []engine.Turn }
				o := r.expect(0, "log", "--json", "--workspace", "project")
				r.must(json.Unmarshal([]byte(o.stdout), &answer))
				has := func(prompt, path string) bool {
					return slices.ContainsFunc(answer.Turns, func(turn engine.Turn) bool { return turn.Prompt == prompt && slices.Equal(turn.Paths, []string{path}) })
				}
				if o.stderr != "" || !has("after", "after") || victim > 3 && !has("first", "one") || victim > 7 && !has("second", "two") {
					r.Fatalf("a turn is lost: %s", o)
				}
				r.expect(0, "replay", answer.Turns[0].RunDir, "--into", faultReplica)
				r.expectSource("again", r.source("project"))
			})
		}
	}
}

func (r *faultRig) tracedHook(keys string, fault faults.Fault) faults.Result {
	r.write("input", r.hookInput(keys))
	cmd, outcome := r.logged([]string{"hook", "scripted"})
	stdin, err := os.Open(r.path("input"))
	r.must(err)
	cmd.Stdin = stdin
	result, err := faults.Run(cmd, r.root, fault)
	r.must(errors.Join(err, stdin.Close()))
	if o := outcome(result.Status); o.stdout+o.stderr != "" || o.status != 0 && fault.Kind != faults.Kill && fault.Kind != faults.PowerLoss {
		r.Errorf("the hook troubled the agent: %s", o)
	}
	return result
}

// TestAFaultAtAnyWriteOfAnUpgrade strikes the first hook that meets a store of format 2.
func TestAFaultAtAnyWriteOfAnUpgrade(t *testing.T) {
	whole := upgradedRig(t).tracedHook(upgradeHook, faults.Fault{})
	for n, kind := range []faults.Kind{faults.Kill, faults.FullDisk, faults.PowerLoss} {
		calls := slices.DeleteFunc(slices.Clone(whole.Calls), func(call faults.Call) bool { return !kind.Hits(call) })
		if len(calls) == 0 {
			t.Fatalf("the tracer saw no call that %s can hit", kind)
		}
		for at := 1 + (n+*crashOffset)%*crashStride; at <= len(calls); at += *crashStride {
			t.Run(fmt.Sprintf("%s/%d", kind, at), func(t *testing.T) {
				t.Parallel()
				r := upgradedRig(t)
				r.tracedHook(upgradeHook, faults.Fault{Kind: kind, At: at})
				r.finishUpgradedTurn()
			})
		}
	}
}
