package source_test

import (
	"bytes"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/autocode/autocode/engine/internal/tree/source"
	"github.com/autocode/autocode/engine/internal/tree/source/sourcetest"
	"github.com/autocode/autocode/events"
	"github.com/autocode/autocode/refusal"
)

func skip(string, events.TreeEntry) error { return nil }

func renamed(entry events.TreeEntry, name string) events.TreeEntry {
	entry.Name = name
	return entry
}

func TestInventoryVisitsEachPayloadOnce(t *testing.T) {
	m := sourcetest.New()
	shared := m.Dir("lib", m.Entry("a", events.File, "1"), m.Entry("b", events.Executable, "1"))
	inventory := source.NewInventory(m)
	add := func(root events.TreeEntry) (paths []string) {
		check(t, inventory.Add(root.Ref.SHA256, func(path string, _ events.TreeEntry) error {
			paths = append(paths, path)
			return nil
		}))
		return paths
	}
	equal(t, add(m.Dir("", shared, m.Entry("z", events.File, "2"))), []string{"", "lib", "lib/a", "z"})
	equal(t, add(m.Dir("", shared, renamed(shared, "twin"), m.Entry("z", events.File, "3"))), []string{"", "z"})
	equal(t, m.Reads(), 3)

	// A file with a directory's bytes must not hide what the directory holds.
	inner := m.Dir("b", m.Entry("hidden", events.File, "4"))
	equal(t, add(m.Dir("", events.TreeEntry{Name: "a", Kind: events.File, Ref: inner.Ref}, inner)), []string{"", "a", "b/hidden"})

	stop := errors.New("stop")
	if err := source.NewInventory(m).Add(shared.Ref.SHA256, func(string, events.TreeEntry) error { return stop }); !errors.Is(err, stop) {
		t.Errorf("got %v, want the visitor's error", err)
	}
}

func TestInventoryRefusesHostileTrees(t *testing.T) {
	m := sourcetest.New()
	file := m.Entry("f", events.File, "x")
	claim := func(name string, kind events.Kind, size int64) events.TreeEntry {
		return events.TreeEntry{Name: name, Kind: kind, Ref: events.Ref{SHA256: events.Digest{1}, Size: size}}
	}
	nest := func(entry events.TreeEntry, levels int, names ...string) events.TreeEntry {
		for range levels {
			var copies []events.TreeEntry
			for _, name := range names {
				copies = append(copies, renamed(entry, name))
			}
			entry = m.Dir("top", copies...)
		}
		return entry
	}
	lying, lyingDir := file, m.Dir("d", file)
	lying.Ref.Size++
	lyingDir.Ref.Size--
	allowedBelow, deep := m.Dir("sub", renamed(file, ".AutoCode")), nest(file, 200, "d")
	for name, c := range map[string]struct {
		root   events.TreeEntry
		reason refusal.Reason
		says   string
	}{
		"parent":          {m.Dir("", m.Dir("a", renamed(file, ".."))), refusal.Format, "a/.."},
		"absolute":        {m.Dir("", renamed(file, "/etc/x")), refusal.Format, "/etc/x"},
		"git":             {m.Dir("", m.Dir("a", m.Dir(".gIt", file))), refusal.Format, "a/.gIt"},
		"git for HFS":     {m.Dir("", renamed(file, "\ufeff.gi\u200ct")), refusal.Format, ".git"},
		"git for NTFS":    {m.Dir("", renamed(file, "GIT~1")), refusal.Format, "GIT~1"},
		"autocode":        {m.Dir("", m.Dir(".autocodE", file)), refusal.Format, ".autocodE"},
		"autocode, known": {allowedBelow, refusal.Format, ".AutoCode"},
		"link, then dir":  {m.Dir("", m.Entry("a", events.Symlink, ".."), m.Dir("a", file)), refusal.Format, "repeated"},
		"NUL in a link":   {m.Dir("", m.Entry("l", events.Symlink, "a\x00b")), refusal.Format, "NUL"},
		"torn":            {m.Entry("", events.Directory, "f123"), refusal.Format, "middle"},
		"lying size":      {m.Dir("", lying), refusal.Payload, "size of 2"},
		"lying directory": {m.Dir("", lyingDir), refusal.Payload, "size"},
		"lost directory":  {m.Dir("", claim("d", events.Directory, 50)), refusal.Payload, "missing"},
		"lost top":        {claim("", events.Directory, 50), refusal.Payload, "missing"},
		"zero top":        {events.TreeEntry{}, refusal.Payload, "missing"},
		"huge file":       {m.Dir("", m.Dir("a", claim("f", events.File, events.MaxFileSize+1))), refusal.Limit, "a/f"},
		"huge directory":  {m.Dir("", claim("d", events.Directory, events.MaxDocument+1)), refusal.Limit, source.NodeLimit},
		"bomb":            {nest(m.Dir("e"), 100, "a", "b"), refusal.Limit, source.EntriesLimit},
		"heavy bomb":      {nest(claim("f", events.File, events.MaxFileSize), 6, "a", "b"), refusal.Limit, source.SizeLimit},
		"deep":            {nest(file, events.MaxTreeDepth+1, "e"), refusal.Limit, source.DepthLimit},
		"deep, known":     {nest(deep, events.MaxTreeDepth-199, "d"), refusal.Limit, source.DepthLimit},
	} {
		t.Run(name, func(t *testing.T) {
			inventory := source.NewInventory(m)
			for _, valid := range []events.TreeEntry{m.Dir("", file, allowedBelow), deep, nest(deep, events.MaxTreeDepth-200, "x"), nest(file, 6, "a", "b", "c", "d", "e", "f", "g", "h", "i")} {
				check(t, inventory.Add(valid.Ref.SHA256, skip))
			}
			for range 2 {
				if r := refused(t, inventory.Add(c.root.Ref.SHA256, skip), c.reason); !strings.Contains(r.Error(), c.says) {
					t.Errorf("%.500v does not say %q", r, c.says)
				}
			}
		})
	}
}

func TestReadingStoredTrees(t *testing.T) {
	m := sourcetest.New()
	file, same := m.Entry("f", events.File, "x"), m.Dir("same", m.Entry("unread", events.File, t.Name()))
	from := m.Dir("", m.Dir("a", file), renamed(file, "a-b"), renamed(file, "k"), same).Ref.SHA256
	to := m.Dir("", m.Dir("a"), m.Dir("k", file), same).Ref.SHA256
	m.Delete(same.Ref.SHA256)
	changes, err := source.Diff(m, from, to)
	check(t, err)
	equal(t, changes, []source.Change{
		{Path: "a", New: m.Dir("a")}, {Path: "a-b", Old: renamed(file, "a-b")}, {Path: "a/f", Old: file},
		{Path: "k", Old: renamed(file, "k")}, {Path: "k/f", New: file},
	})
	var walked []string
	err = source.Walk(m, from, func(path string, _ events.TreeEntry) error { walked = append(walked, path); return nil })
	equal(t, refused(t, err, refusal.Payload).Paths, []string{"same"})
	equal(t, walked, []string{"a", "a/f", "a-b", "k", "same"})
	for path, want := range map[string]events.TreeEntry{"a/f": file, "a": m.Dir("a", file), "k/f": {}, "z": {}, "a/../k": {}} {
		got, err := source.Lookup(m, from, path)
		check(t, err)
		equal(t, got, want)
	}
}

// FuzzInventory splits its input into nodes, in which a digest that starts with
// the byte N stands for node N. Whatever is accepted must be safe to expand.
func FuzzInventory(f *testing.F) {
	const separator = "\xfe\xfe"
	entry := func(kind events.Kind, node byte, name string) string {
		return string(events.Tree{{Name: name, Kind: kind, Ref: events.Ref{SHA256: events.Digest{node}}}}.Encode())
	}
	f.Add([]byte("text" + separator + entry('f', 0, ".autocode") + entry('l', 0, ".gi") + separator + entry('d', 1, "a") + entry('d', 1, "b")))
	f.Add([]byte(separator + entry('d', 0, ".git") + separator + entry('x', 9, "lost")))
	f.Fuzz(func(t *testing.T, data []byte) {
		m := sourcetest.New()
		inventory, visited := source.NewInventory(m), map[events.Ref]bool{}
		var refs []events.Ref
		for node := range bytes.SplitSeq(data[:min(len(data), 1000)], []byte(separator)) {
			if tree, err := events.DecodeTree(node); err == nil {
				for i, entry := range tree {
					if n := int(entry.Ref.SHA256[0]); n < len(refs) {
						tree[i].Ref = events.Ref{SHA256: refs[n].SHA256, Size: refs[n].Size + entry.Ref.Size}
					}
				}
				node = tree.Encode()
			}
			root, _ := m.Put(node)
			refs = append(refs, root)
			err := inventory.Add(root.SHA256, func(path string, entry events.TreeEntry) error {
				if visited[entry.Ref] {
					t.Fatalf("%q was visited twice", path)
				}
				visited[entry.Ref] = true
				return nil
			})
			equal(t, err == nil, source.NewInventory(m).Add(root.SHA256, skip) == nil)
			if err != nil {
				equal(t, refusal.As(err) != nil, true)
				continue
			}
			check(t, source.Walk(m, root.SHA256, func(path string, entry events.TreeEntry) error {
				lower := "/" + strings.ToLower(path) + "/"
				size, stored := m.Size(entry.Ref.SHA256)
				if !visited[entry.Ref] || stored && size != entry.Ref.Size ||
					strings.Contains(lower, "/../") || strings.Contains(lower, "/.git/") || strings.HasPrefix(lower, "/.autocode/") {
					return fmt.Errorf("accepted %q as %v", path, entry)
				}
				return nil
			}))
		}
	})
}

func BenchmarkRefusingAWideTree(b *testing.B) {
	m := sourcetest.New()
	tree := make(events.Tree, 1000)
	for i := range tree {
		tree[i] = events.TreeEntry{Name: fmt.Sprintf("%03d", i), Kind: events.File, Ref: source.EmptyRef}
	}
	wide := m.Dir("", tree...)
	for i := range tree {
		tree[i] = renamed(wide, tree[i].Name)
	}
	root := m.Dir("", tree...).Ref.SHA256
	for b.Loop() {
		equal(b, source.NewInventory(m).Add(root, skip) != nil, true)
	}
}

func TestGlobsMatchParents(t *testing.T) {
	globs, err := source.NewGlobs([]string{"tests/", "*_test.go", "!keep_test.go"})
	check(t, err)
	for path, want := range map[string]bool{
		"tests/a": true, "x/tests/y/a": true, "tests": false, "a/b_test.go": true, "keep_test.go": false, "tests/keep_test.go": true,
	} {
		if globs.Match(path) != want || (source.Globs{}).Match(path) {
			t.Errorf("Match(%q) is not %v", path, want)
		}
	}
}
