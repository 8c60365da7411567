package session_test

import (
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/autocode/autocode/engine/internal/host/caller"
	"github.com/autocode/autocode/engine/internal/read/catalog"
	"github.com/autocode/autocode/engine/internal/supply/session"
	"github.com/autocode/autocode/engine/internal/supply/session/sessiontest"
	"github.com/autocode/autocode/engine/internal/supply/turnlog"
)

func prompts(p *sessiontest.Project, root string) (all []string) {
	known, err := catalog.Of(root, p.Host)
	p.Must(err)
	turns, err := known.Log(p.Context(), catalog.Filter{}, caller.Observer{})
	p.Must(err)
	for _, turn := range turns {
		if turn.Here {
			all = append(all, turn.Prompt)
		}
	}
	return all
}

func TestAFolderKeepsItsOwnHistoryAndNoOther(t *testing.T) {
	for name, c := range map[string]struct{ script, root, want string }{
		"a new Git folder":              {"rm -rf .git; git init -q", "project", "second first"},
		"no Git folder":                 {"rm -rf .git", "project", "second first"},
		"a move":                        {"mv ../project ../moved", "moved", "second first"},
		"a move to another disk":        {"cd ..; cp -a project moved; rm -rf project", "moved", "second first"},
		"a copy beside its original":    {"cp -a . ../copy", "copy", "second"},
		"the original of a copy":        {"cp -a . ../copy", "project", "second first"},
		"a new worktree":                {"git worktree add -q ../side", "side", "second"},
		"a new clone in the same place": {"cd ..; mv project old; git clone -q old project", "project", ""},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := sessiontest.New(t, "")
			p.Agent("one").Turn("first", "touch a")
			p.Sh(c.script)
			p.Root = filepath.Join(filepath.Dir(p.Root), c.root)
			p.Agent("two").Turn("second", "touch b")
			if got := strings.Join(prompts(p, p.Root), " "); got != c.want {
				t.Errorf("got %q, want %q", got, c.want)
			}
		})
	}
}

func TestAWorktreeInTheSamePlaceStartsAfresh(t *testing.T) {
	t.Parallel()
	p := sessiontest.New(t, "touch old")
	p.Sh("git worktree add -q --detach ../side")
	side := *p
	side.Root = filepath.Join(filepath.Dir(p.Root), "side")
	side.Agent("one").Turn("first", "rm old")
	p.Sh("git worktree remove --force ../side; git worktree add -q --detach ../side")
	if got := prompts(p, side.Root); len(got) > 0 {
		t.Errorf("it has inherited %q", got)
	}
}

func TestTrimmingDeletesOnlyWhatHelps(t *testing.T) {
	t.Parallel()
	p := sessiontest.New(t, `mkdir .autocode; echo 'max-history = "1MB"' > .autocode/config.toml`)
	const fill = "head -c 300000 /dev/urandom > big"
	var began []time.Time
	for n := range 5 {
		began = append(began, time.Now().Add(-time.Millisecond))
		p.Agent(strconv.Itoa(n)).Turn("fill", fill, "rm big")
	}
	w := p.Workspace()
	if len(w.Sessions()) != 5 || !strings.Contains(w.TrimReport(), "past max-history") {
		t.Fatalf("of the recent sessions %v are left, and the report is %q", w.Sessions(), w.TrimReport())
	}
	p.Must(os.Truncate(filepath.Join(p.Agent("1").Dir(), "journal.db"), 8192))
	if removed, err := w.RemoveOldest(t.Context(), 1e6, began[1].Add(time.Millisecond)); err != nil || len(removed) > 0 {
		t.Errorf("the spared sessions alone are past the limit, and it removed %v: %v", removed, err)
	}
	_, err := w.RemoveOldest(t.Context(), 1e6, began[4])
	p.Must(err)
	left := w.Sessions()
	if slices.Contains(left, p.Agent("0").Dir()) || !slices.Contains(left, p.Agent("1").Dir()) || !slices.Contains(left, p.Agent("3").Dir()) || w.Size() > 1e6 {
		t.Errorf("%d bytes are left, in %v", w.Size(), left)
	}
	expect(p.Agent("4"), "fill: [big] [big]")
}

func TestPastTwiceTheLimitLargeFilesAreSkippedAndNamed(t *testing.T) {
	t.Parallel()
	a := sessiontest.New(t, `mkdir .autocode; echo 'max-history = "1MB"' > .autocode/config.toml`).Agent("one")
	a.Turn("fill", "head -c 2500000 /dev/urandom > big")
	a.Turn("more", "head -c 2500000 /dev/urandom > more; touch small")
	expect(a, "fill: [big]; more: [small]")
	if summary, _ := session.Summarize(t.Context(), a.Dir(), true); !summary.Turns[1].Notes.LeavesOut("more") {
		t.Errorf("the notes are %+v", summary.Turns[1].Notes)
	}
}

func TestALongSessionIsJournalledLater(t *testing.T) {
	t.Parallel()
	a := sessiontest.New(t, "").Agent("one")
	for n := range 20 {
		a.Turn(strconv.Itoa(n), "echo more >> list")
	}
	before := recorded(a)
	if len(turnlog.Logs(a.Dir())) == 0 || strings.Count(before, "[list]") != 20 {
		t.Fatalf("it has the logs %v, and the turns %s", turnlog.Logs(a.Dir()), before)
	}
	a.Must(a.Workspace().Trim(t.Context()))
	if expect(a, before); len(turnlog.Logs(a.Dir())) > 0 {
		t.Error("logs are left")
	}
}
