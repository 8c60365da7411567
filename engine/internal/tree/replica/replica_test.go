package replica

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/autocode/autocode/engine/internal/run/rundir"
	"github.com/autocode/autocode/engine/internal/tree/source/sourcetest"
	"github.com/autocode/autocode/events"
	"github.com/autocode/autocode/refusal"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func sh(t *testing.T, dir, script string) string {
	t.Helper()
	cmd := exec.Command("sh", "-ec", script)
	cmd.Dir = dir
	output, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", script, err, output)
	}
	return strings.Join(strings.Fields(string(output)), " ")
}

func scratch(t *testing.T, files map[string]string) (*Replica, events.Digest) {
	store := sourcetest.New()
	tree := store.Tree(files)
	r, err := Scratch(t.Context(), store, &events.RunCreated{Source: tree}, tree, nil, nil)
	must(t, err)
	t.Cleanup(func() { must(t, r.Remove()) })
	return r, tree
}

const listing = "find . -mindepth 1 | LC_ALL=C sort"

func TestSweepLeavesTheTreeAndWhatIsKept(t *testing.T) {
	t.Parallel()
	r, tree := scratch(t, map[string]string{".gitignore": "*\n", "src/a": "", "empty/": ""})
	outside := t.TempDir()
	sh(t, r.Root, `mkdir -p .autocode vendor/bundle vendor/other src/.git locked/in; touch vendor/bundle/gem src/a.o empty/x locked/in/f
		chmod 500 locked/in; touch '`+outside+`/mine'; ln -s '`+outside+`' linked`)
	must(t, r.Sweep(tree, []string{"vendor/bundle", "linked/kept"}))
	if got, want := sh(t, r.Root, listing), "./.autocode ./.gitignore ./empty ./src ./src/a ./vendor ./vendor/bundle ./vendor/bundle/gem"; got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
	sh(t, outside, "test -f mine")
}

func TestResetJudgesByTheTreesOwnIgnoreFile(t *testing.T) {
	t.Parallel()
	r, tree := scratch(t, map[string]string{".gitignore": "data\n"})
	sh(t, r.Root, "echo litter > .gitignore; touch data litter")
	_, err := r.Reset(t.Context(), tree)
	if must(t, err); sh(t, r.Root, listing+"; cat .gitignore") != "./.gitignore ./data data" {
		t.Errorf("got %s", sh(t, r.Root, listing))
	}
}

func TestARunOutsideGitKeepsNoRepositoryThatACheckMade(t *testing.T) {
	t.Parallel()
	r, tree := scratch(t, map[string]string{"a": ""})
	sh(t, r.Root, "mkdir .git")
	if must(t, r.ShowGit(t.Context(), &events.RunCreated{Source: tree}, nil, nil)); sh(t, r.Root, listing) != "./a" {
		t.Errorf("got %s", sh(t, r.Root, listing))
	}
}

func TestACopyStaysInsideAndOutOfTheSource(t *testing.T) {
	t.Parallel()
	r, tree := scratch(t, map[string]string{"a": ""})
	file := filepath.Join(t.TempDir(), "file")
	must(t, os.WriteFile(file, nil, 0o666))
	for _, path := range []string{"a", "../up", "/top", ".", ".GIT/config", "sub/.git/config", ".autocode/x"} {
		if _, err := CheckCopies([]rundir.Copy{{File: file, Path: path}}, r.Store, []events.Digest{tree}); err == nil {
			t.Errorf("%s was taken", path)
		}
	}
	must(t, os.Symlink(filepath.Dir(file), filepath.Join(r.Root, "link")))
	if err := r.CopyIn([]rundir.Copy{{File: file, Path: "link/copy"}}); refusal.As(err) == nil {
		t.Errorf("through a link: %v", err)
	}
}
