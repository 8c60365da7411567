package session_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/autocode/autocode/engine/internal/host/caller"
	"github.com/autocode/autocode/engine/internal/read/catalog"
	"github.com/autocode/autocode/engine/internal/supply/session/sessiontest"
	"github.com/autocode/autocode/engine/internal/supply/turnlog"
)

// looks says how each of the open turn's calls was captured as it began and ended.
func looks(a *sessiontest.Agent) string {
	var all []string
	for _, note := range turnlog.Read(a.Dir())[0].Notes[1:] {
		switch {
		case note.Tree.IsZero():
			all = append(all, "none")
		case note.OnlyNamed:
			all = append(all, "named")
		default:
			all = append(all, "whole")
		}
	}
	return strings.Join(all, " ")
}

// owned lists, for each call of the newest turn, its own paths and the ignored ones that it changed.
func owned(p *sessiontest.Project) string {
	known, err := catalog.Of(p.Root, p.Host)
	p.Must(err)
	turns, err := known.Log(p.Context(), catalog.Filter{Grep: "work"}, caller.Observer{})
	p.Must(err)
	var all [][]string
	for _, call := range turns[0].Calls {
		paths := call.Paths
		for _, local := range call.Local {
			paths = append(paths, "ignored:"+string(local.Ignored.Path))
		}
		all = append(all, paths)
	}
	return fmt.Sprint(all)
}

func TestAHookLooksOnlyWhereItsCallCanWrite(t *testing.T) {
	during := func(path, script string) func(*sessiontest.Agent) {
		return func(a *sessiontest.Agent) {
			end := a.Begin("Edit", path)
			end(a.Sh(script))
		}
	}
	for name, c := range map[string]struct {
		work         func(*sessiontest.Agent)
		looks, owned string
	}{
		"an edit":                 {during("dir/a", "echo 2 >> dir/a"), "named named", "[[dir/a]]"},
		"a new file":              {during("new/b", "mkdir new; touch new/b"), "named named", "[[new/b]]"},
		"a person's save":         {during("dir/a", "echo 2 >> dir/a; echo mine >> top; touch dir/mine"), "named named", "[[dir/a]]"},
		"a deletion":              {during("dir/a", "rm dir/a"), "named whole", "[[dir/a]]"},
		"a new ignored file":      {during("new.db", "touch new.db"), "named whole", "[[]]"},
		"an ignored file":         {during("old.db", "rm old.db"), "whole whole", "[[ignored:old.db]]"},
		"a change of the ignored": {during(".gitignore", "echo top >> .gitignore"), "whole whole", "[[.gitignore]]"},
		"a private file":          {during("dir/a", "echo 2 >> dir/a; chmod 600 dir/a"), "named whole", "[[dir/a]]"},
		"a move of Git":           {during("dir/a", "git checkout -qb side; echo 2 >> dir/a"), "named whole", "[[dir/a]]"},
		"a formatter": {func(a *sessiontest.Agent) {
			during("dir/a", "echo 2 >> dir/a")(a)
			a.Sh("echo formatted > dir/a")
			during("top", "echo 2 >> top")(a)
		}, "named named named named", "[[dir/a] [top]]"},
		"a command that still runs": {func(a *sessiontest.Agent) {
			end := a.Begin("Bash", "make")
			during("dir/a", "echo 2 >> dir/a; touch made")(a)
			end("")
		}, "whole whole whole whole", "[[made] [dir/a]]"},
		"a command that reads":    {func(a *sessiontest.Agent) { a.Call("cat top") }, "none none", "[[]]"},
		"one that reads a secret": {func(a *sessiontest.Agent) { a.Sh("touch dir/.env"); a.Call("cat dir/.env") }, "whole whole", "[[]]"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := sessiontest.New(t, "mkdir dir; echo 1 | tee dir/a top old.db; echo '*.db' > .gitignore")
			a := p.Agent("one")
			a.Prompt("work")
			if c.work(a); looks(a) != c.looks {
				t.Errorf("it looked at: %s, want %s", looks(a), c.looks)
			}
			if a.Stop(); owned(p) != c.owned {
				t.Errorf("the calls own %s, want %s", owned(p), c.owned)
			}
		})
	}
}
