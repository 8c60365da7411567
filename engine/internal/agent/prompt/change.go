package prompt

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/autocode/autocode/engine/internal/tree/patch"
	"github.com/autocode/autocode/engine/internal/tree/source"
	"github.com/autocode/autocode/events"
)

const (
	// changeQuoted is how much patch a prompt holds, and pathsListed how many paths it lists.
	changeQuoted = 96 << 10
	pathsListed  = 2000
	// leastQuoted is the shortest part of a file's patch that is worth quoting.
	leastQuoted = 2 << 10
)

// A change is the difference between two trees, as a reviewer is shown it.
type change struct {
	// Paths has a line for each file, and Patch as much of the difference as there is room for.
	Paths, Patch string
}

// A rank says how soon a file gets room for its patch.
type rank int

const (
	ownSource rank = iota
	committedSource
	deleted
	generated
)

type changedFile struct {
	source.Change
	rank rank
	// patch is the part that is quoted, and cut says that there is more.
	patch []byte
	cut   bool
}

// describe returns the change between two trees, or nil if there is none. A file that is
// as it is in the tree committed, which may be zero, comes after the others: it may have come with a merge.
func describe(store source.Payloads, from, to, committed events.Digest, room int) (*change, error) {
	changes, err := source.Diff(store, from, to)
	if err != nil {
		return nil, err
	}
	var files []changedFile
	for _, each := range changes {
		if !isFile(each.Old) && !isFile(each.New) {
			continue
		}
		file := changedFile{Change: each, rank: rankOf(each), cut: true}
		if file.rank == ownSource && !committed.IsZero() {
			if entry, err := source.Lookup(store, committed, file.Path); err == nil && entry.Ref == file.New.Ref {
				file.rank = committedSource
			}
		}
		files = append(files, file)
	}
	if len(files) == 0 {
		return nil, nil
	}
	slices.SortStableFunc(files, func(a, b changedFile) int { return cmp.Compare(a.rank, b.rank) })
	listed := files[:min(len(files), pathsListed)]
	for rest := listed; len(rest) > 0 && room > 0; {
		n := 1
		for n < len(rest) && rest[n].rank == rest[0].rank {
			n++
		}
		if room, err = share(store, rest[:n], room); err != nil {
			return nil, err
		}
		rest = rest[n:]
	}
	return render(listed, files[len(listed):]), nil
}

func isFile(entry events.TreeEntry) bool { return entry.Kind != 0 && entry.Kind != events.Directory }

func rankOf(change source.Change) rank {
	name, folders := path.Base(change.Path), "/"+path.Dir(change.Path)+"/"
	endings := []string{".lock", ".lockb", ".lockfile", "-lock.json", ".lock.json", "-lock.yaml", ".lock.hcl", "npm-shrinkwrap.json", "Package.resolved",
		"go.sum", "go.work.sum", ".min.js", ".min.css", ".map", ".snap", ".svg", ".pb.go", "_pb2.py", "_generated.go"}
	switch {
	case slices.ContainsFunc(endings, func(ending string) bool { return strings.HasSuffix(name, ending) }),
		slices.ContainsFunc([]string{"/vendor/", "/node_modules/", "/dist/"}, func(folder string) bool { return strings.Contains(folders, folder) }):
		return generated
	case !isFile(change.New):
		return deleted
	}
	return ownSource
}

// share quotes the short patches whole, and divides what is left evenly among the long ones. It returns the room that remains.
func share(store source.Payloads, files []changedFile, room int) (int, error) {
	bySize := make([]*changedFile, len(files))
	for n := range files {
		file, start := &files[n], &excerpt{limit: room}
		_, err := patch.Preview(start, store, file.Path, file.Old, file.New)
		if file.patch, file.cut, bySize[n] = start.text, errors.Is(err, errFull), file; err != nil && !file.cut {
			return 0, err
		}
	}
	slices.SortStableFunc(bySize, func(a, b *changedFile) int { return cmp.Compare(len(a.patch), len(b.patch)) })
	for n, file := range bySize {
		if part := min(room, max(leastQuoted, room/(len(files)-n))); len(file.patch) > part || file.cut {
			kept := file.patch[:min(part, len(file.patch))]
			if file.patch, file.cut = kept[:bytes.LastIndexByte(kept, '\n')+1], true; part < leastQuoted {
				file.patch = nil
			}
		}
		room -= len(file.patch)
	}
	return room, nil
}

func render(listed, unlisted []changedFile) *change {
	var paths, patches strings.Builder
	for _, file := range listed {
		verb, name := "changed", file.Path
		if !isFile(file.Old) {
			verb = "added"
		} else if !isFile(file.New) {
			verb = "deleted"
		}
		if quoted := strconv.Quote(name); quoted != `"`+name+`"` {
			name = quoted
		}
		paths.WriteString(verb + " " + name)
		patches.Write(file.patch)
		if file.rank == committedSource {
			paths.WriteString(" (as committed)")
		}
		if file.cut && len(file.patch) > 0 {
			paths.WriteString(" (cut short below)")
			patches.WriteString("[cut short; read the file for the rest]\n")
		} else if file.cut {
			paths.WriteString(" (not quoted)")
		}
		paths.WriteByte('\n')
	}
	if len(unlisted) > 0 {
		fmt.Fprintf(&paths, "and %d more, from %q on\n", len(unlisted), unlisted[0].Path)
	}
	return &change{Paths: paths.String(), Patch: strings.ToValidUTF8(patches.String(), "\uFFFD")}
}

// An excerpt keeps the start of what is written to it.
type excerpt struct {
	limit int
	text  []byte
}

var errFull = errors.New("the excerpt is full")

func (e *excerpt) Write(data []byte) (int, error) {
	kept := min(len(data), e.limit-len(e.text))
	if e.text = append(e.text, data[:kept]...); kept < len(data) {
		return kept, errFull
	}
	return kept, nil
}
