package worktree

import (
	"flag"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/autocode/autocode/engine/internal/tree/source"
	"github.com/autocode/autocode/events"
)

// TestMain makes the generated cases few and the same each time. For more, or
// others, pass -rapid.checks=N and -rapid.seed=N.
func TestMain(m *testing.M) {
	for name, value := range map[string]string{"rapid.checks": "30", "rapid.seed": "1", "rapid.nofailfile": "true"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
	m.Run()
}

func joined(part *rapid.Generator[string], separator string, least, most int) *rapid.Generator[string] {
	return rapid.Map(rapid.SliceOfN(part, least, most), func(parts []string) string { return strings.Join(parts, separator) })
}

func oneOf(choices ...string) *rapid.Generator[string] { return rapid.SampledFrom(choices) }

func anyNames(t tester) *rapid.Generator[string] {
	few := oneOf("a", "b", "a.o", "a-b", "c d")
	if !accepts(t, "\xff", "a", "A") {
		return few
	}
	bytes := rapid.Map(rapid.SliceOfN(rapid.ByteMin(1), 1, 255), func(name []byte) string { return string(name) }).
		Filter(func(name string) bool {
			return !strings.Contains(name, "/") && name != "." && name != ".." && !source.Reserved("", name)
		})
	return rapid.OneOf(few, few, few, oneOf("A", "\xff\n", "é", "e\u0301", "-", "*"), bytes)
}

// edit makes one change, through no link.
func edit(t *rapid.T, f *folder, names *rapid.Generator[string], ignoring bool) {
	path := joined(names, "/", 1, 3).Draw(t, "path")
	if existing := slices.Sorted(maps.Keys(onDisk(t, f.path))); len(existing) > 0 && rapid.Bool().Draw(t, "again") {
		path = oneOf(existing...).Draw(t, "existing")
	}
	for i := range len(path) {
		if path[i] != '/' {
			continue
		}
		if info, err := os.Lstat(f.at(path[:i])); err != nil || !info.IsDir() {
			check(t, os.RemoveAll(f.at(path[:i])))
			check(t, os.Mkdir(f.at(path[:i]), 0o777))
		}
	}
	action := oneOf("file", "file", "flip", "chmod", "remove", "directory", "link", "patterns", "large").Draw(t, "action")
	info, err := os.Lstat(f.at(path))
	if err == nil && info.Mode().IsRegular() && action == "chmod" {
		check(t, os.Chmod(f.at(path), info.Mode()^0o100))
		return
	}
	if err == nil && info.Mode().IsRegular() && action == "flip" && info.Size() > 0 {
		data, err := os.ReadFile(f.at(path))
		check(t, err)
		data[len(data)-1] ^= 1
		f.write(path, string(data))
		check(t, os.Chtimes(f.at(path), info.ModTime(), info.ModTime()))
		return
	}
	if action == "patterns" && ignoring {
		path = filepath.Join(filepath.Dir(path), gitignoreName)
	}
	check(t, os.RemoveAll(f.at(path)))
	switch action {
	case "remove":
	case "directory":
		check(t, os.Mkdir(f.at(path), 0o777))
	case "link":
		check(t, os.Symlink(oneOf("a", "..", "../../outside", "/nowhere/at/all", ".git", "\n\xfe").Draw(t, "target"), f.at(path)))
	case "patterns":
		f.write(path, joined(oneOf("a", "b/", "*.o", "!a.o", "*", "!*/", "/a/*", "!b", ".gitignore"), "\n", 0, 3).Draw(t, "patterns"))
	case "large":
		f.write(path, strings.Repeat("x", rapid.SampledFrom([]int{0, 1, 4096, 70_000, streamAbove + 1}).Draw(t, "size")))
	default:
		f.write(path, string(rapid.SliceOfN(rapid.Byte(), 0, 8).Draw(t, "data")))
	}
}

func TestEditsAreReproducedByteForByte(t *testing.T) {
	names := anyNames(t)
	rapid.Check(t, func(t *rapid.T) {
		live := openFolder(t, scratch(t), newPack(t), Selection{})
		replay, ignoring := live.replica(), rapid.Bool().Draw(t, "ignoring")
		cache := scratch(t)
		var sources []events.Digest
		var expected []map[string]string
		selected := map[string]bool{}
		for range rapid.IntRange(1, 6).Draw(t, "steps") {
			for range rapid.IntRange(1, 6).Draw(t, "edits") {
				edit(t, live, names, ignoring)
			}
			if rapid.IntRange(0, 3).Draw(t, "wait") == 0 {
				settle()
			}
			cold := openFolder(t, live.path, live.store, Selection{})
			cold.last = live.last
			hook := live.hook(cache)
			equal(t, live.capture(), cold.capture())
			equal(t, hook.captureAndSave(), cold.last)
			equal(t, hook.LeftOut(), cold.LeftOut())
			equal(t, hook.Ignored(), cold.Ignored())
			live.differs(live.last)

			disk, before := onDisk(t, live.path), selected
			selected = map[string]bool{}
			captured := map[string]bool{}
			check(t, source.Walk(live.store, live.last, func(path string, entry events.TreeEntry) error {
				captured[path], selected[path] = true, entry.Kind != events.Directory
				return nil
			}))
			maps.DeleteFunc(disk, func(path, what string) bool {
				pinned := before[path] && !strings.HasPrefix(what, "directory")
				return ignoring && !captured[path] && !pinned
			})
			replay.moveTo(live.last)
			equal(t, onDisk(t, replay.path), disk)
			sources, expected = append(sources, live.last), append(expected, disk)
		}

		back := rapid.IntRange(0, len(sources)-1).Draw(t, "back")
		replay.moveTo(sources[back])
		equal(t, onDisk(t, replay.path), expected[back])

		// Whatever happens to the folder next, one Compare and Apply undo it.
		for range rapid.IntRange(1, 6).Draw(t, "damage") {
			edit(t, replay, names, ignoring)
		}
		changes, err := replay.Compare(t.Context(), sources[back])
		check(t, err)
		cached, err := live.hook(cache).Compare(t.Context(), sources[back])
		check(t, err)
		uncached, err := openFolder(t, live.path, live.store, Selection{}).Compare(t.Context(), sources[back])
		check(t, err)
		equal(t, cached, uncached)
		check(t, replay.Apply(t.Context(), changes))
		replay.differs(sources[back])
		disk := onDisk(t, replay.path)
		maps.DeleteFunc(disk, func(path, what string) bool {
			return expected[back][path] == "" && (ignoring || strings.HasPrefix(what, "directory"))
		})
		equal(t, disk, expected[back])
	})
}

func TestSelectionAgreesWithGit(t *testing.T) {
	home := isolateGit(t)
	check(t, os.MkdirAll(home+"/.config/git", 0o777))
	name := oneOf("a", "b", "ab", "a.o", "b.c", "a b", "a ", "#a", "!a", "[a]", "*", "c-", "Z", `a\`)
	// No ** follows other text in a name: before 2.52 Git lets it cross slashes there, against its manual.
	atom := oneOf("a", "b", "*a", "*.o", "?", ".", "[ab]", "[!a]", "[^b]", "[a-c]", "[]-b]", "[[:alpha:]]", "[[:upper:]]", "[",
		"[c-]", `[\]a]`, `\*`, `\ `, " ", "#", `\#`, `\!`, `\`, "Z")
	segment := rapid.OneOf(name.Filter(func(n string) bool { return n != "*" }), oneOf("*", "**", "a*", "a*b"), joined(atom, "", 1, 2))
	line := rapid.Custom(func(t *rapid.T) string {
		return oneOf("", "", "", "!", "/", "!/").Draw(t, "start") + joined(segment, "/", 1, 3).Draw(t, "body") +
			oneOf("", "", "", "/", " ", "\r").Draw(t, "end")
	})
	patterns := joined(line, "\n", 0, 6)
	rapid.Check(t, func(t *rapid.T) {
		f := newFolder(t, Selection{})
		f.sh("git init -q --template= . && git config core.ignoreCase false")
		dirs, files := []string{"."}, []string{}
		for _, path := range rapid.SliceOfN(joined(name, "/", 1, 4), 10, 40).Draw(t, "paths") {
			if os.MkdirAll(filepath.Dir(f.at(path)), 0o777) == nil && os.WriteFile(f.at(path), nil, 0o666) == nil {
				dirs, files = append(dirs, filepath.Dir(path)), append(files, path)
			}
		}
		for range 3 {
			f.write(oneOf(dirs...).Draw(t, "dir")+"/.gitignore", patterns.Draw(t, "patterns"))
			f.write(".git/info/exclude", patterns.Draw(t, "exclude"))
			check(t, os.WriteFile(home+"/.config/git/ignore", []byte(patterns.Draw(t, "global")), 0o666))
			if rapid.Bool().Draw(t, "track") {
				f.sh("git update-index --add -- '" + oneOf(files...).Draw(t, "tracked") + "'")
			}
			want := strings.FieldsFunc(f.sh("git ls-files -z --cached --others --exclude-standard"), func(r rune) bool { return r == 0 })
			slices.Sort(want)
			f.last = events.Digest{}
			equal(t, slices.DeleteFunc(f.leaves(f.capture()), func(path string) bool { return strings.HasSuffix(path, "/") }), want)
			f.replica().moveTo(f.last)
		}
	})
}
