package undo

import (
	"context"
	"maps"
	"slices"

	"github.com/autocode/autocode/engine/internal/tree/git"
	"github.com/autocode/autocode/engine/internal/tree/source"
	"github.com/autocode/autocode/events"
)

// A version is what is at a path. It is zero for nothing, and for a directory that holds something.
type version struct {
	kind events.Kind
	ref  events.Ref
}

func versionOf(entry events.TreeEntry) version {
	entry = source.Leaf(entry)
	return version{entry.Kind, entry.Ref}
}

func (v version) entry() events.TreeEntry { return events.TreeEntry{Kind: v.kind, Ref: v.ref} }
func (v version) isRegular() bool         { return v.kind == events.File || v.kind == events.Executable }

// file is zero for an empty directory too. Those never conflict, and are dealt with last.
func (v version) file() version {
	if v.kind == events.Directory {
		return version{}
	}
	return v
}

// An edit takes a path from one version to another.
type edit struct{ from, to version }

// edits holds, for each path, the edits to make in order.
type edits map[string][]edit

func (e edits) add(changes []source.Change) {
	for _, change := range changes {
		e[change.Path] = append(e[change.Path], edit{versionOf(change.Old), versionOf(change.New)})
	}
}

// joined makes one edit of each two that follow on, and drops those that then change nothing.
func joined(list []edit) (short []edit) {
	for _, next := range list {
		if last := len(short) - 1; last >= 0 && short[last].to == next.from {
			next.from, short = short[last].from, short[:last]
		}
		if next.from != next.to {
			short = append(short, next)
		}
	}
	return short
}

// changeFiles reports whether the edits, taken together, change any file.
func (e edits) changeFiles() bool {
	for _, list := range e {
		if slices.ContainsFunc(joined(list), func(step edit) bool { return step.from.file() != step.to.file() }) {
			return true
		}
	}
	return false
}

// A merger works out what edits make of the captured files.
type merger struct {
	ctx   context.Context
	store source.Payloads
	now   events.Digest
	edits edits
	// stepwise tries a path's edits one by one before it joins them, since the files may stand between two.
	stepwise bool
	// markers lets a file whose lines clash be merged with conflict markers. Marked holds those that were.
	markers bool
	marked  map[string]bool

	// have and want are the file at each path that is edited, now and afterwards.
	have, want map[string]version
	clashes    clashes
}

func (m *merger) mergeFiles() error {
	m.have, m.want, m.clashes, m.marked = map[string]version{}, map[string]version{}, clashes{}, map[string]bool{}
	for path, list := range m.edits {
		entry, err := source.Lookup(m.store, m.now, path)
		if err != nil {
			return err
		}
		have := versionOf(entry).file()
		want, clash := have, ""
		if m.stepwise {
			want, clash, err = m.mergeAll(have, list)
		}
		if err == nil && (!m.stepwise || clash != "") {
			want, clash, err = m.mergeAll(have, joined(list))
		}
		switch {
		case err != nil:
			return err
		case clash == hasMarkers:
			m.marked[path] = true
		case clash != "":
			want, m.clashes[path] = have, clash
		}
		m.have[path], m.want[path] = have, want
	}
	m.followRenames()
	return m.ctx.Err()
}

func (m *merger) mergeAll(ours version, list []edit) (merged version, clash string, err error) {
	for _, step := range list {
		if ours, clash, err = m.merge(step.from.file(), ours, step.to.file()); clash != "" || err != nil {
			break
		}
	}
	return ours, clash, err
}

// either is the merge of values that have no parts. It fails if both sides changed, each in its own way.
func either[T comparable](base, ours, theirs T) (T, bool) {
	if ours == base {
		return theirs, true
	}
	return ours, theirs == base || theirs == ours
}

// maxMerged is the size of the largest file whose lines are merged.
const maxMerged = 64 << 20

// hasMarkers is the clash of a file that was merged with conflict markers.
const hasMarkers = "it has conflict markers"

func (m *merger) merge(base, ours, theirs version) (merged version, clash string, err error) {
	merged, ok := either(base, ours, theirs)
	switch {
	case ok:
		return merged, "", nil
	case base == version{}:
		return ours, "it would be created, and another file is there", nil
	case ours == version{}:
		return ours, "it would be changed, and is gone or not captured", nil
	case theirs == version{}:
		return ours, "it would be deleted, and holds other changes", nil
	case !base.isRegular() || !ours.isRegular() || !theirs.isRegular():
		return ours, "both sides changed a link", nil
	}
	merged.kind, _ = either(base.kind, ours.kind, theirs.kind) // There are only two.
	if merged.ref, ok = either(base.ref, ours.ref, theirs.ref); ok {
		return merged, "", nil
	}
	var texts [3][]byte
	for n, ref := range []events.Ref{base.ref, ours.ref, theirs.ref} {
		if ref.Size > maxMerged {
			return ours, "both sides changed it, and it is too large to merge", nil
		} else if texts[n], err = m.store.Read(ref); err != nil {
			return ours, "", err
		}
	}
	text, clean, err := git.MergeFile(m.ctx, texts[0], texts[1], texts[2])
	if !clean && (!m.markers || text == nil) {
		return ours, "both sides changed the same lines, or it is binary", err
	} else if !clean {
		clash = hasMarkers
	}
	merged.ref, err = m.store.PutVersion(text, ours.ref)
	return merged, clash, err
}

// followRenames moves a file with its other changes, where the edits only move it and nothing else has its content.
func (m *merger) followRenames() {
	created, deleted := map[version][]string{}, map[version][]string{}
	for path, list := range m.edits {
		switch short := joined(list); {
		case len(short) != 1:
		case short[0].from == version{}:
			created[short[0].to] = append(created[short[0].to], path)
		case short[0].to == version{}:
			deleted[short[0].from] = append(deleted[short[0].from], path)
		}
	}
	for content, from := range deleted {
		if to := created[content]; len(from) == 1 && len(to) == 1 && content.ref.Size > 0 && m.clashes[from[0]] != "" && m.have[to[0]] == (version{}) {
			m.want[to[0]], m.want[from[0]] = m.have[from[0]], version{}
			delete(m.clashes, from[0])
		}
	}
}

// tree returns the captured tree with the merged files in it. A file that would give way to a directory, or the reverse, is a clash.
func (m *merger) tree() (events.Digest, error) {
	var files, folders []source.Change
	paths := slices.Sorted(maps.Keys(m.edits))
	for _, path := range paths {
		entry, err := source.Lookup(m.store, m.now, path)
		if err != nil {
			return m.now, err
		}
		short := joined(m.edits[path])
		stays := len(short) > 0 && short[len(short)-1].to.kind == events.Directory
		goes := len(short) > 0 && !stays && short[0].from.kind == events.Directory && versionOf(entry).kind == events.Directory
		if m.want[path] != m.have[path] || goes {
			files = append(files, source.Change{Path: path, New: m.want[path].entry()})
		}
		if stays {
			folders = append(folders, source.Change{Path: path, New: events.TreeEntry{Kind: events.Directory, Ref: source.EmptyRef}})
		}
	}
	tree, err := source.Graft(m.store, m.now, files)
	if err != nil {
		return tree, err
	}
	folders = slices.DeleteFunc(folders, func(folder source.Change) bool { return !source.IsFree(m.store, tree, folder.Path) })
	if tree, err = source.Graft(m.store, tree, folders); err != nil {
		return tree, err
	}
	for _, path := range paths {
		if entry, err := source.Lookup(m.store, tree, path); err != nil {
			return tree, err
		} else if versionOf(entry).file() != m.want[path] {
			m.clashes[path] = "a file and a folder would have the same name"
		}
	}
	_, err = source.WalkDiff(m.store, m.now, tree, func(change source.Change) error {
		if _, edited := m.edits[change.Path]; !edited && change.Old.IsFile() {
			m.clashes[change.Path] = "it is in the way, where a file and a folder would have the same name"
		}
		return nil
	})
	return tree, err
}
