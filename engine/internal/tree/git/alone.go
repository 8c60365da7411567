package git

import (
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/autocode/autocode/engine/internal/host/shell"
	"github.com/autocode/autocode/engine/internal/tree/git/gitdir"
	"github.com/autocode/autocode/engine/internal/tree/patch"
	"github.com/autocode/autocode/engine/internal/tree/source"
	"github.com/autocode/autocode/events"
)

// Interval is what happened in a worktree between two captures.
type Interval struct {
	Dir   string
	Store source.Payloads
	// Changes are the differences between the two trees, of which Tree is the later.
	Changes  []source.Change
	Tree     events.Digest
	Was, Now gitdir.State
	// Commands are the calls of Git that were running.
	Commands []shell.Command
}

// Alone returns those parts of the changes that Git alone explains: what a checkout, pull, merge, rebase,
// cherry-pick, stash or pop would have made of each file. Where it cannot tell the parts of one file apart, it is all Git's.
func (in Interval) Alone(ctx context.Context) (byGit []source.Change, err error) {
	r := repository{ctx, in.Dir}
	edits, submodules := map[string][]edit{}, map[string]bool{}
	for _, each := range r.moves(in.Was, in.Now, in.Commands) {
		r.addEdits(each, edits, submodules)
	}
	inNested := slices.ContainsFunc(in.Commands, shell.Command.BringsFiles)
	if len(edits)+len(submodules) == 0 && !inNested {
		return nil, ctx.Err()
	}
	var touched []source.Change
	for _, change := range in.Changes {
		if len(edits[change.Path]) > 0 {
			touched = append(touched, source.Change{Path: change.Path, Old: change.New})
		}
	}
	converted, err := patch.Converted(in.Store, in.Tree, touched)
	if err != nil {
		return nil, err
	}
	slices.Sort(converted)
	f := &forecast{ctx: ctx, store: in.Store, blobs: blobReader{dir: in.Dir}}
	defer f.blobs.close()
	for _, change := range in.Changes {
		_, isConverted := slices.BinarySearch(converted, change.Path)
		switch {
		case !source.OfFile(change):
		case isConverted || in.inOtherRepository(change.Path, submodules, inNested):
			byGit = append(byGit, change)
		case len(edits[change.Path]) > 0:
			if change.New, err = f.entry(change, edits[change.Path]); err != nil {
				return nil, err
			} else if change.New.Kind != change.Old.Kind || change.New.Ref != change.Old.Ref {
				byGit = append(byGit, change)
			}
		}
	}
	return byGit, ctx.Err()
}

// inOtherRepository reports whether a path lies in a submodule that has moved or, if any will do, in a nested
// repository. Known remembers the answer for each folder.
func (in Interval) inOtherRepository(path string, known map[string]bool, anyWillDo bool) bool {
	for dir, _ := source.Split(path); dir != ""; dir, _ = source.Split(dir) {
		if _, asked := known[dir]; !asked {
			known[dir] = anyWillDo && IsRepository(filepath.Join(in.Dir, dir))
		}
		if known[dir] {
			return true
		}
	}
	return false
}

// An edit is a move's change to one path.
type edit struct {
	move
	from, to listed
}

func (r repository) addEdits(m move, edits map[string][]edit, submodules map[string]bool) {
	if m.from == m.to {
		return
	}
	var empty events.CommitID
	if m.from == "" || m.to == "" {
		empty = events.CommitID(r.ask("hash-object", "-t", "tree", os.DevNull))
	}
	listing, _ := unfiltered(r.ctx, r.dir, "diff-tree", "-r", "-z", "--no-renames", string(cmp.Or(m.from, empty)), string(cmp.Or(m.to, empty)), "--").Output()
	for fields := strings.Split(string(listing), "\x00"); len(fields) >= 2; fields = fields[2:] {
		about, path := strings.Fields(strings.TrimPrefix(fields[0], ":")), fields[1]
		if len(about) < 4 {
			continue
		} else if about[0] == gitlink || about[1] == gitlink {
			submodules[path] = true
		}
		edits[path] = append(edits[path], edit{m, listed{about[0], about[2], path}, listed{about[1], about[3], path}})
	}
}

// A forecast applies Git's edits to one file after another.
type forecast struct {
	ctx   context.Context
	store source.Payloads
	blobs blobReader
}

// A file is zero if there is none.
type file struct {
	kind    events.Kind
	content string
}

// maxForecast is the size of the largest file whose lines are told apart.
const maxForecast = 8 << 20

// entry returns what Git alone would have left at a change's path.
func (f *forecast) entry(change source.Change, edits []edit) (events.TreeEntry, error) {
	if max(change.Old.Ref.Size, change.New.Ref.Size) > maxForecast {
		return change.New, nil
	}
	before, beforeErr := f.stored(change.Old)
	actual, err := f.stored(change.New)
	if err := errors.Join(beforeErr, err); err != nil {
		return change.New, err
	}
	expected := before
	for _, each := range edits {
		from, fromErr := f.blob(each.from, cmp.Or(before.content, actual.content))
		to, toErr := f.blob(each.to, cmp.Or(actual.content, before.content))
		if fromErr != nil || toErr != nil { // It is too large, or a partial clone lacks it.
			return change.New, f.ctx.Err()
		}
		// If applying the edit would still change the file, then Git has not applied it.
		if each.optional {
			if again, clean := f.merge(from, actual, to); clean && again != actual {
				continue
			}
		}
		merged, clean := f.merge(from, expected, to)
		switch marked := strings.Contains("\n"+actual.content, "\n<<<<<<< "); {
		case clean:
			expected = merged
		case each.overwrites && !marked:
		case merged == file{} || each.removes || marked:
			expected = actual
		default:
			expected = merged
		}
	}
	switch expected {
	case actual:
		return change.New, nil
	case file{}:
		return events.TreeEntry{}, nil
	}
	ref, err := f.store.PutVersion([]byte(expected.content), change.Old.Ref)
	return events.TreeEntry{Kind: expected.kind, Ref: ref}, err
}

func (f *forecast) stored(entry events.TreeEntry) (file, error) {
	if !entry.IsFile() {
		return file{}, nil
	}
	content, err := f.store.Read(entry.Ref)
	return file{entry.Kind, string(content)}, err
}

// blob reads one of Git's files, with the line ends that a working copy of it has.
func (f *forecast) blob(entry listed, working string) (file, error) {
	if kinds[entry.mode] == 0 {
		return file{}, nil
	}
	var content strings.Builder
	ref, err := f.blobs.read(f.ctx, entry.id, func(blob io.Reader) error {
		_, err := io.Copy(&content, io.LimitReader(blob, maxForecast))
		return err
	})
	if ref.Size > maxForecast {
		err = errors.New("it is too large")
	}
	text := content.String()
	if ends := strings.Count(working, "\r\n"); ends > 0 && ends == strings.Count(working, "\n") && !strings.ContainsAny(text, "\r\x00") {
		text = strings.ReplaceAll(text, "\n", "\r\n")
	}
	return file{kinds[entry.mode], text}, err
}

// merge is a three-way merge. After a conflict the file has markers, or is zero if it is not text on all sides.
func (f *forecast) merge(base, ours, theirs file) (merged file, clean bool) {
	switch {
	case ours == base:
		return theirs, true
	case theirs == base || theirs == ours:
		return ours, true
	case ours.kind == 0 || theirs.kind == 0 || ours.kind == events.Symlink || theirs.kind == events.Symlink:
		return file{}, false
	}
	if merged.kind = ours.kind; ours.kind == base.kind {
		merged.kind = theirs.kind
	}
	text, clean, _ := MergeFile(f.ctx, []byte(base.content), []byte(ours.content), []byte(theirs.content))
	if merged.content = string(text); !clean && text == nil {
		return file{}, false
	}
	return merged, clean
}
