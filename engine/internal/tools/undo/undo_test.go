package undo_test

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/autocode/autocode/engine/internal/read/catalog"
	"github.com/autocode/autocode/engine/internal/read/history"
	"github.com/autocode/autocode/engine/internal/supply/session/sessiontest"
	"github.com/autocode/autocode/engine/internal/tools/undo"
	"github.com/autocode/autocode/events"
)

type project struct {
	*sessiontest.Project
	agent *sessiontest.Agent
}

const start = "seq 20 > list; mkdir d; echo x > d/x; printf 'a\\0a' > bin; ln -s list link; printf '*.log\\ncache/\\n' > .gitignore"

func newProject(t testing.TB) project {
	p := sessiontest.New(t, start)
	return project{p, p.Agent("one")}
}

func (p project) try(r undo.Request) (undo.Result, error) {
	r.Workspace, r.Host = p.Root, p.Host
	return undo.Do(p.Context(), r)
}

func (p project) do(kind events.OperationKind, position string) undo.Result {
	p.Helper()
	result, err := p.try(undo.Request{Asked: undo.Asked{Kind: kind, Position: history.ParsePosition(position)}})
	p.Must(err)
	return result
}

// files describes everything in the project but Git's folder.
func (p project) files() map[string]string {
	all, files := map[string]string{}, os.DirFS(p.Root)
	p.Must(fs.WalkDir(files, ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		} else if path == ".git" {
			return fs.SkipDir
		}
		info, err := entry.Info()
		var content []byte
		if target, linkErr := fs.ReadLink(files, path); linkErr == nil {
			content = []byte(target)
		} else if entry.Type().IsRegular() {
			content, err = fs.ReadFile(files, path)
		}
		all[path] = fmt.Sprintf("%s %q", info.Mode()&(fs.ModeType|0o100), content)
		return err
	}))
	return all
}

func (p project) expect(want map[string]string) {
	p.Helper()
	if diff := cmp.Diff(want, p.files()); diff != "" {
		p.Fatalf("the files differ (-want +got):\n%s", diff)
	}
}

// filesAfter returns what the starting project holds after a script.
func filesAfter(t *testing.T, script string) map[string]string {
	p := project{Project: &sessiontest.Project{TB: t, Root: t.TempDir()}}
	p.Sh(start + "; " + script)
	return p.files()
}

func (p project) turns() []catalog.Turn {
	known, err := catalog.Of(p.Root, p.Host)
	p.Must(err)
	turns, err := known.Log(p.Context(), catalog.Filter{}, p.Host.Observer)
	p.Must(err)
	return turns
}

func TestUndoKeepsLaterWorkOrChangesNothing(t *testing.T) {
	const edit = "edit() { sed \"$1\" \"$2\" > new; cat new > \"$2\"; rm new; }; "
	// Without a conflict, the files must be as if only want had run.
	for name, c := range map[string]struct{ before, agent, later, want, conflict string }{
		"rm -rf":                     {agent: "rm -rf d list bin link", later: "echo mine > new", want: "echo mine > new"},
		"other lines":                {agent: "edit s/^2$/two/ list", later: "echo 21 >> list", want: "echo 21 >> list"},
		"the same lines":             {agent: "edit s/^2$/two/ list; touch made", later: "edit s/two/deux/ list", conflict: "list"},
		"a mode, then lines":         {agent: "chmod +x list", later: "echo 21 >> list", want: "echo 21 >> list"},
		"lines, then a mode":         {agent: "echo 21 >> list", later: "chmod +x list", want: "chmod +x list"},
		"a rename, then lines":       {agent: "mv list d/moved", later: "echo 21 >> d/moved", want: "echo 21 >> list"},
		"lines, then a rename":       {agent: "echo 21 >> list", later: "mv list moved", conflict: "list"},
		"a new file, then lines":     {agent: "echo a > made", later: "echo mine >> made", conflict: "made"},
		"a deletion, then a file":    {agent: "rm list", later: "echo mine > list", conflict: "list"},
		"a binary file":              {agent: "echo b >> bin"},
		"a binary file twice":        {agent: "seq 9 >> bin", later: "echo c >> bin", conflict: "bin"},
		"a link":                     {agent: "rm link; ln -s d link"},
		"a link twice":               {agent: "rm link; ln -s d link", later: "rm link; ln -s bin link", conflict: "link"},
		"a file became a folder":     {agent: "rm list; mkdir -p list/empty; echo > list/a"},
		"a folder became a file":     {agent: "rm -r d; echo > d"},
		"a folder became a link":     {agent: "mv d e; ln -s e d"},
		"my file in that folder":     {agent: "rm list; mkdir list; echo > list/a", later: "echo > list/mine", conflict: "list/mine"},
		"an ignored file in it":      {agent: "rm list; mkdir list; echo > list/a", later: "echo > list/mine.log", conflict: "list"},
		"my file for its folder":     {agent: "rm -r d", later: "echo mine > d", conflict: "d"},
		"my link for its folder":     {agent: "rm -r d", later: "mkdir cache; ln -s cache d", conflict: "d"},
		"an ignored link for it":     {agent: "rm -r d", later: "git rm -qr --cached d; echo d >> .git/info/exclude; mkdir cache; ln -s cache d", conflict: "d/x"},
		"a FIFO in its place":        {agent: "rm list", later: "mkfifo list", conflict: "list"},
		"ignored files stay":         {agent: "mkdir -p e/f; echo > e/f/a; echo > e/b.log", want: "mkdir e; echo > e/b.log"},
		"an empty folder returns":    {before: "mkdir e f", agent: "echo > e/a; rmdir f", want: "mkdir e f"},
		"an ignored file, added":     {before: "echo dear > a.log", agent: "git add -f a.log; echo >> list", want: "echo dear > a.log"},
		"the ignore file is gone":    {before: "mkdir cache; echo dear > cache/a", agent: "rm .gitignore", want: "mkdir cache; echo dear > cache/a"},
		"a file that became ignored": {agent: "echo > made", later: "echo made >> .gitignore", want: "echo made >> .gitignore"},
		"a huge file, cut down":      {before: "mkdir .autocode; echo 'max-file = \"1KiB\"' > .autocode/config.toml; seq 999 > big", agent: "echo 1 > big; rm list", later: "rm -r .autocode", want: "echo 1 > big"},
		"a file that became huge":    {before: "mkdir .autocode; echo 'max-file = \"1KiB\"' > .autocode/config.toml", agent: "seq 999 > list; touch made", conflict: "list"},
		"taken back by hand":         {agent: "echo 21 >> list", later: "seq 20 > list"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := newProject(t)
			p.Sh("mkdir -p .git/info; " + c.before)
			p.agent.Turn("work", edit+c.agent)
			p.Sh(edit + c.later)
			before, git := p.files(), p.Sh("git rev-parse HEAD; cksum .git/index")
			result, err := p.try(undo.Request{Asked: undo.Asked{Kind: events.OperationUndo}})
			if c.conflict != "" {
				if conflict, ok := errors.AsType[*undo.Conflict](err); !ok || strings.Join(conflict.Paths, " ") != c.conflict {
					t.Fatalf("want a conflict at %s, got %v", c.conflict, err)
				}
				p.expect(before)
				return
			}
			p.Must(err)
			p.expect(filesAfter(t, c.want))
			if result.Applied {
				p.do(events.OperationRedo, "")
			}
			if p.expect(before); p.Sh("git rev-parse HEAD; cksum .git/index") != git {
				t.Error("Git's own files changed")
			}
		})
	}
}

func TestWhatIsTakenBackNext(t *testing.T) {
	p := newProject(t)
	var after []map[string]string
	for _, command := range []string{"true", "echo 1 > list", "echo 2 > list; touch a", "echo 3 > list; rm a"} {
		p.agent.Turn("work", command)
		after = append(after, p.files())
	}
	p.agent.Turn("look", "mv list aside", "mv aside list")
	for _, step := range []struct {
		kind     events.OperationKind
		position string
		want     int
	}{
		{"undo", "", 2}, {"undo", "", 1}, {"redo", "", 2}, {"redo", "", 3},
		{"restore", "turn#2", 1}, {"undo", "", 0}, {"redo", "", 1}, {"redo", "", 3},
		{"undo", "turn#4.1", 2}, {"undo", "", 1}, {"undo", "", 0},
	} {
		p.do(step.kind, step.position)
		t.Log(step)
		p.expect(after[step.want])
	}
	if _, err := p.try(undo.Request{Asked: undo.Asked{Kind: events.OperationUndo}}); err == nil || !strings.Contains(err.Error(), "no turn") {
		t.Errorf("with everything undone: %v", err)
	}
}

func TestOutsideEditsBetweenCallsStay(t *testing.T) {
	p := newProject(t)
	p.agent.Prompt("work")
	p.agent.Call("(echo first; cat list) > new; mv new list")
	p.Sh("echo mine >> list")
	p.agent.Call("rm bin")
	p.do(events.OperationUndo, "")
	p.expect(filesAfter(t, "echo mine >> list"))
}

// No hook reports an interrupt, so the call is still open when the person undoes it.
func TestACallThatNeverEnded(t *testing.T) {
	p := newProject(t)
	before := p.files()
	p.agent.Prompt("work")
	p.agent.Begin("Bash", "rm -r d list")
	p.Sh("rm -r d list")
	if result := p.do(events.OperationUndo, ""); !result.Inexact {
		t.Error("the undo does not say that the call is inexact")
	}
	p.expect(before)
	p.agent.Turn("more", "touch a")
	turns := p.turns()
	if got := turns[len(turns)-1].Paths; !slices.Equal(got, []string{"d/x", "list"}) {
		t.Errorf("the interrupted turn changed %q", got)
	}
}

func TestACallUnderWayIsNotBlamedForAnUndo(t *testing.T) {
	p := newProject(t)
	p.agent.Turn("work", "rm list")
	other := p.Agent("other")
	other.Prompt("serve")
	end := other.Begin("Bash", "serve")
	p.do(events.OperationUndo, "")
	p.Sh("touch served")
	end("")
	other.Stop()
	for _, turn := range p.turns() {
		if turn.Prompt == "serve" && !slices.Equal(turn.Paths, []string{"served"}) {
			t.Errorf("the other call changed %q", turn.Paths)
		}
	}
}

func TestRestoreOfSomePaths(t *testing.T) {
	p := newProject(t)
	p.agent.Turn("work", "echo 1 > list; rm -r d; mkdir d; touch d/y made")
	_, err := p.try(undo.Request{Asked: undo.Asked{Kind: events.OperationRestore, Position: history.ParsePosition("turn#1"), Before: true, Paths: []string{"d", "made"}}})
	p.Must(err)
	p.expect(filesAfter(t, "echo 1 > list"))
	if _, err := p.try(undo.Request{Asked: undo.Asked{Kind: events.OperationRestore, Position: history.ParsePosition("1"), Paths: []string{"lsit"}}}); err == nil || !strings.Contains(err.Error(), "lsit") {
		t.Errorf("with a path that never was: %v", err)
	}
}

func TestAFileKeepsItsPermissionsAndItsOtherNameItsBytes(t *testing.T) {
	p := newProject(t)
	p.agent.Turn("work", "echo 21 >> list")
	p.Sh("chmod 600 list; ln list other.log")
	p.do(events.OperationUndo, "")
	info, err := os.Stat(filepath.Join(p.Root, "list"))
	if p.Must(err); info.Mode().Perm() != 0o600 || p.Sh("tail -n1 list; tail -n1 other.log") != "20\n21\n" {
		t.Errorf("the mode is %s, and the files are %q", info.Mode(), p.files())
	}
}

func TestNothingIsDoneThatWasNotShown(t *testing.T) {
	p := newProject(t)
	p.agent.Turn("work", "rm list")
	_, err := p.try(undo.Request{Asked: undo.Asked{Kind: events.OperationRestore, Position: history.ParsePosition("1")}, Confirm: func(undo.Result) error {
		p.agent.Turn("meanwhile", "echo dear > made") // A hook does not wait for the person's answer.
		return nil
	}})
	if err == nil || !strings.Contains(err.Error(), "while you were asked") {
		t.Errorf("got %v", err)
	}
	p.expect(filesAfter(t, "rm list; echo dear > made"))
}

func TestATurnThatOnlyContinuesAnotherIsNotUndoneByItsNumber(t *testing.T) {
	t.Parallel()
	p := sessiontest.New(t, "")
	w := project{p, p.Agent("one")}
	w.agent.Turn("work", "touch first")
	w.agent.Call("touch second")
	w.agent.Stop()
	_, err := w.try(undo.Request{Asked: undo.Asked{Kind: events.OperationUndo, Position: history.ParsePosition("turn#2")}})
	if err == nil || !strings.Contains(err.Error(), "only continues turn#1") {
		t.Fatalf("got %v", err)
	}
	if w.do(events.OperationUndo, "turn#2.1"); p.Sh("ls") != "first\n" {
		t.Errorf("after an undo of its call, the files are %q", p.Sh("ls"))
	}
}
