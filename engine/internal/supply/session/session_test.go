package session_test

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/autocode/autocode/engine/internal/checks"
	"github.com/autocode/autocode/engine/internal/host/caller"
	"github.com/autocode/autocode/engine/internal/read/history"
	"github.com/autocode/autocode/engine/internal/supply/session"
	"github.com/autocode/autocode/engine/internal/supply/session/sessiontest"
	"github.com/autocode/autocode/events"
)

// recorded verifies a session, and describes each turn as its prompt and what each call changed. A ~ marks a call that is not exact.
func recorded(a *sessiontest.Agent) string {
	a.Helper()
	saved, err := history.Open(a.Dir())
	a.Must(err)
	defer saved.Close()
	_, err = saved.Verify(a.Context(), caller.Observer{})
	a.Must(errors.Join(err, saved.Exportable()))
	summary, err := session.Summarize(a.Context(), a.Dir(), true)
	a.Must(err)
	var text []string
	for _, turn := range summary.Turns {
		line := turn.Prompt + ":"
		for _, call := range turn.Calls {
			if line += fmt.Sprint(" ", call.Paths); !call.Exact {
				line += "~"
			}
		}
		if turn.Trouble != "" {
			line += " (" + turn.Trouble + ")"
		}
		text = append(text, line)
	}
	return strings.Join(text, "; ")
}

func expect(a *sessiontest.Agent, want string) {
	a.Helper()
	if got := recorded(a); got != want {
		a.Errorf("got  %s\nwant %s", got, want)
	}
	if trouble := a.Workspace().TroubleSummary(); trouble != "" {
		a.Error(trouble)
	}
}

func holds(a *sessiontest.Agent, text string) bool { return holdsIn(a, a.Dir(), text) }

func holdsIn(a *sessiontest.Agent, dir, text string) bool {
	saved, err := history.Open(dir)
	a.Must(err)
	defer saved.Close()
	matches, err := saved.Grep(a.Context(), text)
	a.Must(err)
	return len(matches) > 0
}

func TestEachChangeGoesToTheCallThatMadeIt(t *testing.T) {
	for name, c := range map[string]struct {
		work func(*sessiontest.Agent)
		want string
	}{
		"an outside edit between calls": {func(a *sessiontest.Agent) {
			a.Call("touch a")
			a.Sh("touch mine")
			a.Begin("Read", "a")("")
			a.Call("touch b")
			a.Sh("touch later")
			a.Stop()
		}, "go: [a] [] [b]"},
		"parallel commands that name their files": {func(a *sessiontest.Agent) {
			first, second := a.Begin("Bash", "echo 1 >./a"), a.Begin("Bash", "touch b")
			a.Sh("touch a b")
			second("")
			first("")
			a.Stop()
		}, "go: [a] [b]"},
		"parallel commands that name nothing": {func(a *sessiontest.Agent) {
			first, second := a.Begin("Bash", "make one"), a.Begin("Bash", "make two")
			a.Sh("touch a b")
			first("")
			second("")
			a.Stop()
		}, "go: [] [a b]~"},
		"a denied edit": {func(a *sessiontest.Agent) {
			a.Begin("Write", "denied")
			a.Sh("touch mine")
			a.Call("touch a")
			a.Stop()
		}, "go: []~ [a]"},
		"a subagent's calls": {func(a *sessiontest.Agent) {
			end := a.Begin("Agent", "")
			a.Call("touch a")
			end("")
			a.Stop()
		}, "go: [] [a]"},
		"an interrupt": {func(a *sessiontest.Agent) {
			a.Begin("Bash", "rm -rf *")
			a.Sh("rm old")
			a.Turn("again", "touch a")
		}, "go: [old]~ (interrupted); again: [a]"},
		"an end with no beginning": {func(a *sessiontest.Agent) {
			a.Sh("touch a")
			a.Send(sessiontest.Input{Event: "PostToolUse", Tool: "Bash", Call: "lost"})
			a.Stop()
		}, "go: [a]~"},
		"calls after a refused stop": {func(a *sessiontest.Agent) {
			a.Stop()
			a.Call("touch a")
		}, "go:; go: [a] (the turn is still under way)"},
		"a nested repository": {func(a *sessiontest.Agent) {
			a.Sh("git init -q inner")
			a.Send(sessiontest.Input{Event: "Stop", Dir: filepath.Join(a.Root, "inner")})
		}, "go:"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			a := sessiontest.New(t, "touch old").Agent("one")
			a.Prompt("go")
			c.work(a)
			expect(a, c.want)
		})
	}
}

func TestSessionsInOneWorktreeTakeNoBlameForEachOther(t *testing.T) {
	t.Parallel()
	p := sessiontest.New(t, "")
	slow, quick := p.Agent("slow"), p.Agent("quick")
	slow.Prompt("build")
	end := slow.Begin("Bash", "make")
	p.Sh("touch built")
	quick.Turn("edit", "touch edited")
	end("")
	slow.Stop()
	expect(slow, "build: [built]")
	expect(quick, "edit: [edited]")
}

func TestCaptureSurvivesAndKeepsOutWhatWasIgnored(t *testing.T) {
	t.Parallel()
	p := sessiontest.New(t, `mkdir .autocode; echo 'max-file = "1KiB"' > .autocode/config.toml; echo private > .gitignore; echo diary > private; echo small > grows`)
	a := p.Agent("one")
	a.Turn("go", "seq 1000 > grows; touch a", "rm .gitignore", "touch b")
	expect(a, "go: [a] [.gitignore] [b]")
	summary, err := session.Summarize(t.Context(), a.Dir(), true)
	if p.Must(err); !summary.Turns[0].Notes.LeavesOut("grows") || holds(a, "diary") {
		t.Errorf("the notes are %+v, and it holds the ignored file: %v", summary.Turns[0].Notes, holds(a, "diary"))
	}
	a.Turn("track", "git add private")
	expect(a, "go: [a] [.gitignore] [b]; track: [private]")
}

func TestSecretsAreMaskedBeforeTheyReachTheDisk(t *testing.T) {
	t.Parallel()
	p := sessiontest.New(t, "echo .env > .gitignore; echo API_KEY=k3y-fr0m-the-f1le > .env")
	p.Host.Env = append(p.Host.Env, "DEPLOY_TOKEN=t0ken-fr0m-the-env")
	a := p.Agent("7c1e5d02-own-session-id")
	a.Prompt("use t0ken-fr0m-the-env")
	a.Begin("Read", ".env")("API_KEY=k3y-fr0m-the-f1le in 7c1e5d02-own-session-id")
	if found := p.Sh(`grep -rl --exclude-dir=kept -e -fr0m-the- "$HOME" || true`); found != "" || !holds(a, "API_KEY=[masked]") {
		t.Errorf("secrets are in %q, or the call is not recorded", found)
	}
	// The agent's id is kept on this machine for a rewind, but in nothing that is recorded.
	if a.Stop(); holds(a, "own-session-id") || !holds(a, "API_KEY=[masked] in [masked]") {
		t.Error("the agent's own id is not masked")
	}
}

func TestSecretsOfOtherFoldersAreMasked(t *testing.T) {
	t.Parallel()
	p := sessiontest.New(t, "echo .env > .gitignore; mkdir api ../other; touch api/main.go; echo API_KEY=k3y-fr0m-the-main > api/.env; echo API_KEY=k3y-fr0m-the-other > ../other/.env")
	a := p.Agent("one")
	a.Prompt("go")
	a.Begin("Bash", "cd ../other; cat .env")("k3y-fr0m-the-other")
	a.Call("git worktree add -q --detach ../side; echo API_KEY=k3y-fr0m-the-side > ../side/.env")
	a.Begin("Bash", "make settings")("k3y-fr0m-the-main k3y-fr0m-the-side")
	a.Stop()
	a.Prompt("were they k3y-fr0m-the-other and k3y-fr0m-the-side?")
	a.Stop()
	dirs := p.Workspace().Sessions()
	for _, dir := range dirs {
		if holdsIn(a, dir, "-fr0m-the-") {
			t.Errorf("a secret is in %s", dir)
		}
	}
	if len(dirs) != 2 {
		t.Errorf("the sessions are %v", dirs)
	}
}

func TestATurnNotesItsCommits(t *testing.T) {
	t.Parallel()
	a := sessiontest.New(t, "").Agent("one")
	a.Turn("go", "touch a; git add a; git commit -qm 'Add a'")
	summary, err := session.Summarize(t.Context(), a.Dir(), true)
	a.Must(err)
	want := events.Commit{ID: strings.TrimSpace(a.Sh("git rev-parse HEAD")), Subject: "Add a"}
	if got := summary.Turns[0].Notes.Commits; !slices.Equal(got, []events.Commit{want}) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestARoundThatIsCutShortLeavesTheSessionAsItWas(t *testing.T) {
	t.Parallel()
	a := sessiontest.New(t, "").Agent("one")
	a.Turn("go", "touch a")
	if err := session.Check(t.Context(), a.Dir(), []string{"true"}, new("exit 9"), a.Host); !errors.Is(err, checks.ErrSetup) {
		t.Fatalf("got %v", err)
	}
	if err := session.Check(t.Context(), a.Dir(), nil, nil, a.Host); err == nil || !strings.Contains(err.Error(), "no check to run") {
		t.Errorf("got %v", err)
	}
	expect(a, "go: [a]")
}

func TestEightSessionsLoseNothingBesideACompaction(t *testing.T) {
	t.Parallel()
	p := sessiontest.New(t, "")
	var agents sync.WaitGroup
	var working atomic.Int32
	for n := range 8 {
		working.Add(1)
		agents.Go(func() {
			defer working.Add(-1)
			a := p.Agent(strconv.Itoa(n))
			for range 2 {
				a.Turn("go", fmt.Sprintf("echo %d >> a%[1]d", n), fmt.Sprintf("echo %d >> b%[1]d", n))
			}
		})
	}
	for working.Load() > 0 {
		p.Must(p.Workspace().Compact(t.Context()))
	}
	agents.Wait()
	for n := range 8 {
		expect(p.Agent(strconv.Itoa(n)), fmt.Sprintf("go: [a%d] [b%[1]d]; go: [a%[1]d] [b%[1]d]", n))
	}
}
