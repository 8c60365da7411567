package git

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/autocode/autocode/events"
)

func TestCommandRunsNothingOfTheRepository(t *testing.T) {
	dir := workspace(t)
	commitSample(t, dir, events.ObjectFormatSHA1)
	sprung := setTraps(t, dir, "--local")
	sh(t, dir, "echo 8 >a0; echo 9 >a.txt")
	for _, args := range [][]string{{"ls-files", "-mo"}, {"status"}, {"add", "."}, {"commit", "-m", "two"}} {
		if _, err := output(Command(t.Context(), dir, args...)); err != nil || sprung() {
			t.Errorf("git %v ran something, or failed: %v", args, err)
		}
	}
	if sh(t, dir, "git status || :"); !sprung() {
		t.Error("the traps do not catch plain Git either")
	}
}

func TestCommandFindsNoOtherRepository(t *testing.T) {
	dir := workspace(t)
	sh(t, dir, `git init -q; mkdir -p plain broken/.git a:b/plain; git init -q a:b/own; git init -q --bare bare; ln -s "$PWD/plain" "$HOME/link"`)
	t.Setenv("GIT_DIR", filepath.Join(dir, ".git"))
	for _, below := range []string{dir + "/plain", dir + "/broken", dir + "/a:b/plain", dir + "/bare", os.Getenv("HOME") + "/link"} {
		if found, err := output(Command(t.Context(), below, "rev-parse", "--git-dir")); err == nil {
			t.Errorf("in %s, Git found %s", below, found)
		}
	}
	own := resolve(dir + "/a:b/own")
	if top, err := output(Command(t.Context(), own, "rev-parse", "--show-toplevel")); err != nil || string(top) != own+"\n" {
		t.Errorf("the top is %q, %v", top, err)
	}
}

func TestConfine(t *testing.T) {
	dir := workspace(t)
	sh(t, dir, "git init -q; mkdir -p inner/sub")
	findsRepository := func() bool {
		cmd := exec.Command("git", "rev-parse", "--git-dir")
		cmd.Dir, cmd.Env = dir+"/inner/sub", Confine(append(os.Environ(), "GIT_DIR="+dir+"/.git"), dir+"/inner")
		return cmd.Run() == nil
	}
	if findsRepository() {
		t.Error("found the repository above the workspace")
	}
	if sh(t, dir, "git init -q inner"); !findsRepository() {
		t.Error("missed the workspace's own repository")
	}
}

func TestUserEmail(t *testing.T) {
	dir := workspace(t)
	for _, step := range []struct{ script, want string }{
		{":", ""},
		{"git config --global user.email a@example.invalid", "a@example.invalid"},
		{"git init -q; git config user.email b@example.invalid", "b@example.invalid"},
	} {
		sh(t, dir, step.script)
		if got, err := UserEmail(t.Context(), dir); err != nil || got != step.want {
			t.Errorf("after %s: %q, %v", step.script, got, err)
		}
	}
}
