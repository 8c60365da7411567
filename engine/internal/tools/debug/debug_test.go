package debug

import (
	"context"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/autocode/autocode/engine/internal/host/caller"
	"github.com/autocode/autocode/engine/internal/host/config"
	"github.com/autocode/autocode/engine/internal/read/history"
	"github.com/autocode/autocode/engine/internal/supply/live"
	"github.com/autocode/autocode/engine/internal/supply/replay"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// record runs one script to make a project, and records another that changes it.
func record(t *testing.T, start, change, check string) (*history.History, caller.Host) {
	dir, host := t.TempDir(), caller.Host{Env: []string{"PATH=" + os.Getenv("PATH"), "HOME=" + t.TempDir()}}
	sh := func(script string) error {
		cmd := exec.Command("sh", "-ec", "commit() { git add -A; git -c user.name=Dev -c user.email=dev@example.invalid commit -qm $1; }; "+script)
		cmd.Dir, cmd.Env = dir, host.Env
		return cmd.Run()
	}
	must(t, sh(start))
	run, supplier, err := live.Start(t.Context(), live.Task{
		Dir: dir, Workspace: dir, Settings: config.Settings{Checks: []string{check}},
		Command: func(context.Context, string, []string) (int, error) { return 0, sh(change) },
	}, host)
	must(t, err)
	must(t, run.Advance(t.Context(), supplier))
	must(t, run.Close())
	h, err := history.Open(run.Dir)
	must(t, err)
	t.Cleanup(func() { h.Close() })
	return h, host
}

func TestNoTrialPassesOnTheOutputOfAnother(t *testing.T) {
	t.Parallel()
	h, host := record(t, "echo out > .gitignore; touch lib", "rm lib", "true")
	found, err := Bisect(t.Context(), h, BisectOptions{Command: []string{"sh", "-c", "mkdir -p out; cp lib out; test -f out/lib"}}, host)
	if err != nil || found.FirstBad.Dispatch != "build#1" {
		t.Errorf("got %+v, %v", found, err)
	}
}

func TestBisectNamesTheInstallThatBothEndsLack(t *testing.T) {
	t.Parallel()
	h, host := record(t, "echo {} > package.json; touch yarn.lock", "touch new", "true")
	_, err := Bisect(t.Context(), h, BisectOptions{Command: []string{"test", "-d", "node_modules"}}, host)
	if err == nil || !strings.Contains(err.Error(), "Add --setup 'yarn install --frozen-lockfile'") {
		t.Errorf("got %v", err)
	}
}

func TestGitFollowsTheDebugger(t *testing.T) {
	t.Parallel()
	h, host := record(t, "git init -q -b topic; touch a; commit one; git tag v1", "touch b; commit two", "git describe --tags | grep ^v1-1-")
	d, err := New(t.Context(), h, replay.Supplies{}, host)
	must(t, err)
	defer func() { must(t, d.Close()) }()
	for _, step := range [][2]string{{"end", "topic v1-1 a b"}, {"1", "topic v1-0 a"}} {
		_, err := d.Goto(t.Context(), step[0])
		must(t, err)
		var output strings.Builder
		_, err = d.Run(t.Context(), "git branch --show-current; git describe --tags --long | cut -d- -f1,2; git ls-files", &output)
		if got := strings.Join(strings.Fields(output.String()), " "); err != nil || got != step[1] {
			t.Errorf("at %s: got %q, %v, want %q", step[0], got, err, step[1])
		}
	}
}
