package undo_test

import (
	"errors"
	"flag"
	"fmt"
	"maps"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/autocode/autocode/engine/internal/read/history"
	"github.com/autocode/autocode/engine/internal/tools/undo"
	"github.com/autocode/autocode/events"
)

// anyCommand draws from few names, so that files, links and folders often take each other's place. A command may fail.
var anyCommand = rapid.Custom(func(t *rapid.T) string {
	paths := rapid.SampledFrom([]string{"list", "bin", "link", "d", "d/x", "d/y", "d/x/z", "e", "e/f", "a.log", "d/b.log", "cache/c"})
	form := rapid.SampledFrom([]string{
		"echo %[3]d >> %[1]s", "echo %[3]d > %[1]s", "sed s/^%[3]d$/changed/ list > new; mv new list", "rm -rf %[1]s", "mv %[1]s %[2]s",
		"chmod +x %[1]s", "rm -rf %[1]s; mkdir -p %[1]s", "rm -rf %[1]s; mkdir -p %[1]s; echo %[3]d > %[1]s/x", "rm -rf %[1]s; ln -s %[2]s %[1]s",
		"rm -rf %[1]s; echo %[3]d > %[1]s", "mkdir -p cache d; echo %[3]d > cache/c; echo %[3]d > d/b.log",
	}).Draw(t, "form")
	return "(" + fmt.Sprintf(form, paths.Draw(t, "path"), paths.Draw(t, "other"), rapid.IntRange(1, 20).Draw(t, "number")) + ") 2>&1 || true"
})

// sorted splits the files and links into those that are captured and those that are ignored. It drops the folders.
func sorted(all map[string]string) (captured, ignored map[string]string) {
	captured, ignored = map[string]string{}, map[string]string{}
	for path, file := range all {
		if file[0] == 'd' {
			continue
		}
		if strings.Contains(path+"/", ".log/") || strings.Contains("/"+path, "/cache/") {
			ignored[path] = file
		} else {
			captured[path] = file
		}
	}
	return captured, ignored
}

// Whatever was done, and whatever is taken back: no ignored byte changes, a conflict changes nothing,
// redo returns every file, and with no later work the files are as they were before.
func TestAnyOperationLosesNothing(t *testing.T) {
	fewerChecks(t)
	rapid.Check(t, func(draw *rapid.T) {
		p := newProject(t)
		var earlier []map[string]string
		p.agent.Prompt("work")
		calls := rapid.SliceOfN(anyCommand, 1, 4).Draw(draw, "calls")
		for _, command := range calls {
			captured, _ := sorted(p.files())
			earlier = append(earlier, captured)
			p.agent.Call(command)
		}
		later := rapid.SliceOfN(anyCommand, 0, 2).Draw(draw, "later")
		p.Sh(strings.Join(later, "\n"))
		request := undo.Request{Asked: undo.Asked{Kind: rapid.SampledFrom([]events.OperationKind{"undo", "restore"}).Draw(draw, "kind"), Position: history.Position{At: "turn#1"}, Before: true}}
		call := rapid.IntRange(0, len(calls)).Draw(draw, "call")
		if call > 0 {
			request.Position.At += fmt.Sprint(".", call)
		}
		all := p.files()
		captured, ignored := sorted(all)
		result, err := p.try(request)
		if errors.As(err, new(*undo.Conflict)) && maps.Equal(all, p.files()) {
			return
		} else if err != nil {
			draw.Fatal(err)
		}
		got, stillIgnored := sorted(p.files())
		if !maps.Equal(stillIgnored, ignored) {
			draw.Fatalf("the ignored files were %q, and are %q", ignored, stillIgnored)
		}
		exact := request.Kind == "restore" || len(later) == 0 && (call == 0 || call == len(calls))
		if want := earlier[max(0, call-1)]; exact && !maps.Equal(got, want) {
			draw.Fatalf("the files are %q, and were %q", got, want)
		}
		if result.Applied && len(result.Changes) > 0 {
			if _, err := p.try(undo.Request{Asked: undo.Asked{Kind: events.OperationRedo}}); err != nil {
				draw.Fatal(err)
			}
		}
		if got, stillIgnored = sorted(p.files()); !maps.Equal(got, captured) || !maps.Equal(stillIgnored, ignored) {
			draw.Fatalf("after redo the files are %q, and were %q", p.files(), all)
		}
	})
}

// fewerChecks lowers the default, since each case runs many processes.
func fewerChecks(t *testing.T) {
	if checks := flag.Lookup("rapid.checks"); checks.Value.String() == checks.DefValue {
		if err := checks.Value.Set("40"); err != nil {
			t.Fatal(err)
		}
	}
}
