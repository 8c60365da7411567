package patch

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/autocode/autocode/engine/internal/tree/source"
	"github.com/autocode/autocode/events"
)

type tree map[string]file

func (files tree) write(t rapid.TB, dir string) {
	for name, f := range files {
		path := filepath.Join(dir, name)
		err := os.MkdirAll(filepath.Dir(path), 0o755)
		switch f.Kind {
		case events.Symlink:
			err = errors.Join(err, os.Symlink(f.Content, path))
		case events.Executable:
			err = errors.Join(err, os.WriteFile(path, []byte(f.Content), 0o755))
		default:
			err = errors.Join(err, os.WriteFile(path, []byte(f.Content), 0o644))
		}
		if err != nil {
			t.Fatal(err)
		}
	}
}

func readTree(t rapid.TB, dir string) tree {
	files := tree{}
	err := filepath.Walk(dir, func(path string, info fs.FileInfo, err error) error {
		name := strings.TrimPrefix(path, dir+"/")
		switch {
		case err != nil || info.IsDir() || strings.HasPrefix(name, ".git/"):
		case info.Mode()&fs.ModeSymlink != 0:
			var target string
			target, err = os.Readlink(path)
			files[name] = file{events.Symlink, target}
		default:
			var content []byte
			content, err = os.ReadFile(path)
			if files[name] = plain(string(content)); info.Mode()&0o100 != 0 {
				files[name] = file{events.Executable, string(content)}
			}
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return files
}

// checkApply has the real Git turn before into after.
func checkApply(t rapid.TB, dir string, before, after tree, inRepository bool) {
	var patch bytes.Buffer
	store, both := memory{}, maps.Clone(before)
	maps.Copy(both, after)
	var changes []source.Change
	for _, path := range slices.Sorted(maps.Keys(both)) {
		changes = append(changes, source.Change{Path: path, Old: store.put(before[path]), New: store.put(after[path])})
	}
	changes, _, err := FindRenames(store, changes)
	if err != nil {
		t.Fatal(err)
	}
	for _, change := range changes {
		if _, err := WriteChange(&patch, store, change); err != nil {
			t.Fatal(err)
		}
	}
	git := func(args ...string) {
		cmd := exec.Command("git", args...)
		cmd.Dir, cmd.Stdin = dir, bytes.NewReader(patch.Bytes())
		cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1", "GIT_CEILING_DIRECTORIES=" + filepath.Dir(dir)}
		if out, err := cmd.CombinedOutput(); err != nil {
			t.Fatalf("git %v: %v: %s\n%.3000s", args, err, out, &patch)
		}
	}
	before.write(t, dir)
	if inRepository {
		git("init", "--template=")
	}
	if patch.Len() > 0 {
		git("apply")
	}
	if got := readTree(t, dir); !maps.Equal(got, after) {
		t.Fatalf("got %.300q, want %.300q\n%.3000s", got, after, &patch)
	}
}

func joined(pieces []string, least, most int) *rapid.Generator[string] {
	return rapid.Map(rapid.SliceOfN(rapid.SampledFrom(pieces), least, most), func(s []string) string { return strings.Join(s, "") })
}

var textPieces = []string{"a\n", "b\n", "c\n", "\n", "a", " ", "\r\n", "\r", "\xff", "-- a\n", "++ b\n", "@@ -1 +1 @@\n", "\\ No newline at end of file\n"}

// drawFile returns a new file, or one derived from base.
func drawFile(t *rapid.T, base string) file {
	kind := rapid.SampledFrom([]events.Kind{events.File, events.File, events.Executable, events.Symlink}).Draw(t, "kind")
	if kind == events.Symlink {
		// Git cannot replace a link that leads to itself with a directory, so no target is a name.
		return file{kind, "to" + joined(textPieces, 0, 3).Draw(t, "target")}
	}
	random := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))
	content := []byte(base)
	switch rapid.IntRange(0, 5).Draw(t, "content") {
	case 0:
		content = []byte(joined(textPieces, 0, 40).Draw(t, "text"))
	case 1:
		content = []byte{0}
		for range random.IntN(300) {
			content = append(content, byte(random.Uint32()))
		}
	case 2:
		content = nil
		for range 600 {
			content = fmt.Appendln(content, random.IntN(1+random.IntN(500)))
		}
	default:
		for range random.IntN(2 + len(content)/10) {
			at := random.IntN(len(content) + 1)
			content = slices.Replace(content, at, min(len(content), at+random.IntN(4)), []byte(textPieces[random.IntN(len(textPieces))])...)
		}
	}
	return file{kind, string(content)}
}

func TestGitAppliesAnyChange(t *testing.T) {
	namePieces := []string{"a", " ", " b", "\t", "\n", "\r", `"`, `\`, "-", "\x7f", "\x01", "1", "ß"}
	if runtime.GOOS == "linux" {
		namePieces = append(namePieces, "\xff")
	}
	root := t.TempDir()
	rapid.Check(t, func(t *rapid.T) {
		before, after := tree{}, tree{}
		for _, name := range rapid.SliceOfNDistinct(joined(namePieces, 1, 4), 1, 5, rapid.ID).Draw(t, "names") {
			base := ""
			for _, side := range []tree{before, after} {
				if path := rapid.SampledFrom([]string{name, name, name, name + "/" + name, ""}).Draw(t, "path"); path != "" {
					side[path] = drawFile(t, base)
					base = side[path].Content
				}
			}
		}
		dir := filepath.Join(root, "tree")
		if err := errors.Join(os.RemoveAll(dir), os.Mkdir(dir, 0o755)); err != nil {
			t.Fatal(err)
		}
		checkApply(t, dir, before, after, rapid.Bool().Draw(t, "inRepository"))
	})
}

func TestGitAppliesATextTooLargeToCompare(t *testing.T) {
	checkApply(t, t.TempDir(), tree{"f": plain("a\n")}, tree{"f": plain(strings.Repeat("a\n", maxText/2+1))}, false)
}
