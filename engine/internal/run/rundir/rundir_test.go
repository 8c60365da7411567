package rundir

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"testing"

	"github.com/autocode/autocode/engine/internal/host/fsutil"
	"github.com/autocode/autocode/events"
	"github.com/autocode/autocode/refusal"
)

func must(t *testing.T, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

func TestTheSearchForAWorkspaceEndsBelowHome(t *testing.T) {
	home := t.TempDir()
	project, loose, shared := filepath.Join(home, "project"), filepath.Join(home, "notes"), filepath.Join(home, "tmp")
	for _, dir := range []string{".git", Home, "project/.git", "project/src", "notes", "tmp/.git", "tmp/job"} {
		must(t, os.MkdirAll(filepath.Join(home, dir), 0o777))
	}
	must(t, os.Chmod(shared, 0o777|fs.ModeSticky))
	for dir, want := range map[string]string{project + "/src": project, loose: loose, shared + "/job": shared + "/job", home: "", "/": "", shared: ""} {
		if got, err := FindWorkspace(dir, home); got != want || (err != nil) != (want == "") {
			t.Errorf("from %s: got %q, %v; want %q", dir, got, err, want)
		}
	}
}

func TestFactsComeBackWholeOrNotAtAll(t *testing.T) {
	dir, facts := t.TempDir(), NewFacts()
	must(t, facts.Save(dir))
	if loaded, err := LoadFacts(dir); err != nil || loaded.Secret != facts.Secret {
		t.Fatalf("got %+v, %v", loaded, err)
	}
	path := filepath.Join(dir, factsFile)
	must(t, os.WriteFile(path, bytes.Replace(fsutil.ReadSmall(path), []byte(facts.Secret), []byte("another"), 1), 0o600))
	if _, err := LoadFacts(dir); refusal.As(err) == nil {
		t.Errorf("a changed secret gave %v", err)
	}
}

func TestNoReaderOrWriterWaitsOnAPipe(t *testing.T) {
	dir := t.TempDir()
	for _, name := range []string{factsFile, stepsFile, ignoredFile, ignoreFile} {
		must(t, syscall.Mkfifo(filepath.Join(dir, name), 0o600))
	}
	if _, err := LoadFacts(dir); refusal.As(err) == nil {
		t.Errorf("facts from a pipe: %v", err)
	}
	if len(OldSteps(dir, "build#1"))+len(Ignored(dir)) > 0 {
		t.Error("a pipe served as a file")
	}
	must(t, NewFacts().Save(dir))
}

func TestATokenBindsOneRequestOfOneRun(t *testing.T) {
	facts, request := NewFacts(), &events.PublicRequest{Kind: events.RequestReview}
	token := facts.Token(0, request)
	others := []string{NewFacts().Token(0, request), facts.Token(1, request), facts.Token(0, &events.PublicRequest{Kind: events.RequestAnswer})}
	if token != facts.Token(0, request) || slices.Contains(others, token) {
		t.Errorf("%s is among %v, or changes", token, others)
	}
}
