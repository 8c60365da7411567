package main

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/autocode/autocode/events"
)

// upgradedRig has a project and a store as the release of format 2 left them, with the third turn still open.
// That release gave NOTES.md and `mine`, which the person wrote, and `theirs`, which Git brought, to the agent.
func upgradedRig(t *testing.T) *faultRig {
	const store = "home/.local/state/autocode/stores/00"
	r := newFaultRig(t)
	r.must(os.CopyFS(r.path("golden"), os.DirFS(goldenDir+"/format2/upgrade")))
	r.must(os.CopyFS(r.path(store), os.DirFS(r.path("golden/store"))))
	r.must(r.command("git", "clone", "-q", "--branch", "main", "golden/repository.bundle", "project").Run())
	for name, text := range map[string]string{
		".git/autocode-id": "00", "list": "1\n2\n3\n4\n5\n6", "NOTES.md": "note", "mine": "mine", "made": "made", "old": "old",
	} {
		r.write("project/"+name, text+"\n")
	}
	worktrees, _ := filepath.Glob(r.path(store + "/worktrees/*"))
	root, err := json.Marshal([]byte(r.path("project")))
	r.must(err)
	r.must(os.WriteFile(worktrees[0]+"/root", fmt.Appendf(nil, `{"sha256":"%s","facts":%s}`, events.Sum(root), root), 0o600))
	return r
}

const (
	// upgradeCall names its file, so that it owns that however slow the machine is.
	upgradeCall = `"tool_name": "Bash", "tool_use_id": "new", "tool_input": {"command": "touch new"}`
	// upgradeHook is the first that the new release gets.
	upgradeHook = `"PreToolUse", ` + upgradeCall
)

// finishUpgradedTurn ends the open turn with one more call, and requires that undo takes back the agent's work and no other.
func (r *faultRig) finishUpgradedTurn() {
	hook := func(keys string) { r.try(r.hookInput(keys), "hook", "scripted") }
	hook(upgradeHook)
	r.write("project/new", "new")
	hook(`"PostToolUse", ` + upgradeCall)
	hook(`"Stop"`)
	for _, want := range []string{"[NOTES.md list made mine theirs]", "[NOTES.md list mine theirs]", "[NOTES.md list mine theirs]"} {
		r.expect(0, "undo", "--workspace", "project")
		left := slices.DeleteFunc(slices.Sorted(maps.Keys(r.source("project"))), func(name string) bool { return name == "." })
		if fmt.Sprint(left) != want {
			r.Fatalf("the files are %s, want %s", left, want)
		}
	}
	if got := string(r.read("project/list")); got != "1\n2\n3\n4\n5\n" {
		r.Errorf("the edit was not taken back: %q", got)
	}
}

func TestASessionOfFormat2GoesOnAndIsUndoneByTodaysRules(t *testing.T) {
	t.Parallel()
	upgradedRig(t).finishUpgradedTurn()
}

func TestUndoNamesWhatACallOfFormat2HasLeftUnreported(t *testing.T) {
	t.Parallel()
	r := upgradedRig(t)
	logs, _ := filepath.Glob(r.path("home/.local/state/autocode/stores/00/sessions/*/turns/*.open"))
	began := `{"kind":"began","at":"` + time.Now().Add(-time.Minute).UTC().Format(time.RFC3339) + `","call":{"id":"left","entry":{"kind":"tool","command":"make"}}}`
	log, err := os.ReadFile(logs[0])
	r.must(err)
	r.must(os.WriteFile(logs[0], fmt.Appendf(log, "\n"+`{"sha256":"%s","facts":%s}`+"\n", events.Sum([]byte(began)), began), 0o600))
	r.write("project/unreported", "text")
	if o := r.try("", "undo", "--workspace", "project"); !strings.Contains(o.stdout+o.stderr, "unreported") || len(r.read("project/unreported")) == 0 {
		t.Errorf("the file is not kept and named: %s", o)
	}
}
