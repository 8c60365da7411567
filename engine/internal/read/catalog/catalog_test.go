package catalog_test

import (
	"strings"
	"testing"
	"time"

	"github.com/autocode/autocode/engine/internal/host/caller"
	"github.com/autocode/autocode/engine/internal/read/catalog"
	"github.com/autocode/autocode/engine/internal/supply/session/sessiontest"
)

func catalogOf(p *sessiontest.Project) catalog.Catalog {
	known, err := catalog.Of(p.Root, p.Host)
	p.Must(err)
	return known
}

func TestTheLogMergesSessionsAndNarrows(t *testing.T) {
	t.Parallel()
	p := sessiontest.New(t, "mkdir src")
	p.Agent("one").Turn("first", "touch src/a")
	p.Agent("two").Turn("second", "touch src2")
	midway := time.Now().Truncate(time.Millisecond)
	p.Agent("one").Turn("third", "rm src/a")
	for filter, want := range map[catalog.Filter]string{
		{}: "third second first", {Limit: 2}: "third second", {Path: "src"}: "third first", {Grep: "SRC2"}: "second", {Since: midway}: "third",
	} {
		turns, err := catalogOf(p).Log(t.Context(), filter, caller.Observer{})
		var prompts []string
		for _, turn := range turns {
			prompts = append(prompts, turn.Prompt)
		}
		if got := strings.Join(prompts, " "); got != want || err != nil {
			t.Errorf("%+v: got %q, %v; want %q", filter, got, err, want)
		}
	}
	if newest, err := catalogOf(p).Newest(t.Context()); err != nil || newest != p.Agent("one").Dir() {
		t.Errorf("the newest is %s, %v", newest, err)
	}
}

func TestPruneSparesAnOpenSessionAndGivesSpaceBack(t *testing.T) {
	t.Parallel()
	p := sessiontest.New(t, "")
	p.Agent("done").Turn("fill", "head -c 500000 /dev/urandom > big", "rm big")
	p.Agent("open").Prompt("wait")
	p.Sh("mkdir -p .autocode/runs/killed; touch .autocode/runs/killed/journal.db")
	before := p.Workspace().Size()
	pruned, err := catalogOf(p).Prune(t.Context(), catalog.PruneOptions{All: true})
	p.Must(err)
	left, err := catalogOf(p).List(t.Context())
	if p.Must(err); len(pruned) != 2 || len(left) != 1 || left[0].Brief != "wait" || before-p.Workspace().Size() < 500000 {
		t.Errorf("it pruned %v and left %v, and went from %d to %d bytes", pruned, left, before, p.Workspace().Size())
	}
}
