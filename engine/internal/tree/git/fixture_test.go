package git

import (
	"bytes"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/autocode/autocode/events"
	"github.com/autocode/autocode/refusal"
)

type memory map[events.Digest][]byte

func (m memory) Size(digest events.Digest) (int64, bool) {
	data, ok := m[digest]
	return int64(len(data)), ok
}

func (m memory) Read(ref events.Ref) ([]byte, error) {
	if data, ok := m[ref.SHA256]; ok {
		return data, nil
	}
	return nil, refusal.New(refusal.Payload, "The payload is lost.")
}

func (m memory) Open(ref events.Ref) (io.ReadCloser, error) {
	data, err := m.Read(ref)
	return io.NopCloser(bytes.NewReader(data)), err
}

func (m memory) put(data []byte) events.Ref {
	ref := events.RefTo(data)
	m[ref.SHA256] = data
	return ref
}

func (m memory) Put(data []byte) (events.Ref, error) { return m.put(bytes.Clone(data)), nil }

func (m memory) PutFrom(r io.ReadSeeker) (events.Ref, error) {
	data, err := io.ReadAll(r)
	return m.put(data), err
}

func (m memory) PutVersion(data []byte, _ events.Ref) (events.Ref, error) { return m.Put(data) }

func (m memory) PutVersionFrom(r io.ReadSeeker, _ events.Ref) (events.Ref, error) {
	return m.PutFrom(r)
}

// capture stores everything in dir but .git.
func (m memory) capture(t testing.TB, dir string) events.Ref {
	var tree events.Tree
	names, err := os.ReadDir(dir)
	must(t, err)
	for _, name := range names {
		path, entry := filepath.Join(dir, name.Name()), events.TreeEntry{Name: name.Name(), Kind: events.File}
		info, err := name.Info()
		must(t, err)
		switch {
		case name.Name() == ".git":
			continue
		case info.IsDir():
			entry.Kind, entry.Ref = events.Directory, m.capture(t, path)
		case !info.Mode().IsRegular():
			target, err := os.Readlink(path)
			must(t, err)
			entry.Kind, entry.Ref = events.Symlink, m.put([]byte(target))
		default:
			data, err := os.ReadFile(path)
			must(t, err)
			if entry.Ref = m.put(data); info.Mode()&0o100 != 0 {
				entry.Kind = events.Executable
			}
		}
		tree = append(tree, entry)
	}
	return m.put(tree.Encode())
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// workspace returns an empty directory beside a new HOME, and clears Git's environment.
func workspace(t testing.TB) string {
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "GIT_") || name == "XDG_CONFIG_HOME" {
			t.Setenv(name, "")
			must(t, os.Unsetenv(name))
		}
	}
	t.Setenv("HOME", t.TempDir())
	t.Setenv("GIT_CONFIG_NOSYSTEM", "1")
	for _, role := range []string{"GIT_AUTHOR", "GIT_COMMITTER"} {
		t.Setenv(role+"_NAME", "Test")
		t.Setenv(role+"_EMAIL", "test@example.invalid")
	}
	return t.TempDir()
}

// sh runs a script that must succeed, and returns its output.
func sh(t testing.TB, dir, script string) string {
	t.Helper()
	cmd := exec.Command("sh", "-ec", script)
	cmd.Dir = dir
	out, err := output(cmd)
	if err != nil {
		t.Fatalf("%s: %v\n%s", script, err, out)
	}
	return strings.TrimSpace(string(out))
}

// sample has names that Git and a source put in different orders, and every kind of entry.
const sample = `mkdir -p a/b empty/inside; echo 1 >a/b/c; echo 1 >a.txt; echo 2 >a0; : >a-; echo 3 >run; chmod +x run; ln -s a link; `

func inEachFormat(t *testing.T, test func(t *testing.T, dir string, format events.ObjectFormat)) {
	for _, format := range []events.ObjectFormat{events.ObjectFormatSHA1, events.ObjectFormatSHA256} {
		t.Run(string(format), func(t *testing.T) { test(t, workspace(t), format) })
	}
}

func commitSample(t *testing.T, dir string, format events.ObjectFormat) {
	sh(t, dir, sample+"git init -q --object-format="+string(format)+"; git add .; git commit -qm one")
}

// setTraps configures hooks, a file monitor and filters that leave a mark in HOME. scope is an option of git config.
func setTraps(t *testing.T, dir, scope string) (sprung func() bool) {
	sh(t, dir, `mkdir "$HOME/hooks"; printf '#!/bin/sh\ntouch "$HOME/sprung"\nexit 1\n' >"$HOME/trap"; chmod +x "$HOME/trap"
		for hook in post-index-change reference-transaction pre-commit; do cp "$HOME/trap" "$HOME/hooks/$hook"; done
		git config `+scope+` core.hooksPath "$HOME/hooks"
		git config `+scope+` filter.one.required true
		for key in core.fsmonitor filter.one.clean filter.one.smudge filter.t=w.o.process; do git config `+scope+` $key "'$HOME/trap'"; done
		printf '* filter=one\na0 filter=t=w.o\n' >>.gitattributes`)
	return func() bool { return os.Remove(filepath.Join(os.Getenv("HOME"), "sprung")) == nil }
}
