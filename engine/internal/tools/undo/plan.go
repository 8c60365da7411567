package undo

import (
	"context"
	"errors"
	"io"
	"maps"
	"slices"

	"github.com/autocode/autocode/engine/internal/read/history"
	"github.com/autocode/autocode/engine/internal/supply/session"
	"github.com/autocode/autocode/engine/internal/tree/safety"
	"github.com/autocode/autocode/engine/internal/tree/source"
	"github.com/autocode/autocode/engine/internal/tree/spool"
	"github.com/autocode/autocode/events"
)

// A plan is all that an operation will do to the files.
type plan struct {
	before, after events.Digest
	changes       []source.Change
	// spared are the files that stay, because the recording may merely lack them.
	spared []string
	// conflicts are the files that get conflict markers, or that are left as they are, because their changes clash.
	conflicts clashes
	// ignored are the changes to ignored files. Stale are those among them whose copy is older than the file was.
	ignored     []safety.Change
	stale, lost []string
	overwritten []Overwritten
}

func (p plan) changesAnything() bool { return len(p.changes)+len(p.ignored) > 0 }

// selects reports whether a path is, or lies below, one of some paths. With none, all are selected.
func selects(paths []string, path string) bool {
	return len(paths) == 0 || slices.ContainsFunc(paths, func(top string) bool { return within(path, top) })
}

// makePlan captures the files and merges the target's edits into them. Paths narrow it.
// The editor's store then holds all of both trees, and nothing on disk is in the way.
func makePlan(ctx context.Context, editor *session.Editor, files *disk, t *target, paths []string, markers bool) (p plan, err error) {
	like := ""
	if t.history.IsRun() {
		like = t.history.Dir
	}
	if p.before, err = editor.Capture(ctx, like); err != nil {
		return p, err
	}
	store := history.Layer(t.history.Store(), editor.Store())
	if !t.restores.IsZero() {
		if err := t.addRestoring(store, p.before, paths); err != nil {
			return p, err
		}
	}
	maps.DeleteFunc(t.edits, func(path string, _ []edit) bool { return !selects(paths, path) })
	maps.DeleteFunc(t.doubtful, func(path string, _ bool) bool { return !selects(paths, path) })
	files.permissions = editor.Keeper().Permissions()
	if err := p.planIgnored(t, editor.Keeper(), files, paths); err != nil {
		return p, err
	}
	p.finishIgnored(t.finishes, files)
	if p.before, err = adopt(editor.Store(), store, files, p.before, t.edits); err != nil {
		return p, err
	}
	m := &merger{ctx: ctx, store: store, now: p.before, edits: t.edits, stepwise: t.stepwise, markers: markers}
	if err := m.mergeFiles(); err != nil {
		return p, err
	}
	p.conflicts = clashes{}
	for _, path := range slices.Sorted(maps.Keys(t.edits)) {
		clashing := m.clashes[path] != "" || m.marked[path]
		if first := t.edits[path][0].from.file(); t.doubtful[path] && clashing || t.carried[path] && (m.have[path] != first || first == version{}) {
			m.want[path] = m.have[path]
			delete(m.clashes, path)
			continue
		} else if m.marked[path] {
			p.conflicts[path] = hasMarkers
		}
		if list := t.edits[path]; m.have[path] == (version{}) || list[len(list)-1].to.file() != (version{}) || m.want[path] != (version{}) && m.clashes[path] == "" {
			continue
		}
		if spare, err := t.spares(path); err != nil {
			return p, err
		} else if spare || p.isOnlyCopy(t, path, m.have[path].ref) {
			m.want[path], p.spared = m.have[path], append(p.spared, path)
			delete(m.clashes, path)
		}
	}
	if markers {
		maps.Copy(p.conflicts, m.clashes)
		clear(m.clashes)
	}
	unmerged := len(m.clashes)
	if p.after, err = m.tree(); err != nil {
		return p, err
	}
	if p.changes, err = source.Diff(store, p.before, p.after); err != nil {
		return p, err
	}
	found := files.obstacles(p.changes)
	if maps.Copy(found, m.clashes); len(found) > 0 {
		return p, found.conflict(len(found) == unmerged)
	}
	for _, change := range p.changes {
		if err := errors.Join(ctx.Err(), keep(editor.Store(), store, change.New, change.Old)); err != nil {
			return p, err
		}
	}
	return p, nil
}

// adopt adds to the captured tree each edited file that the capture left out, if the recording holds its very content.
// A run may have captured more than a session does.
func adopt(own, store source.Payloads, files *disk, now events.Digest, all edits) (events.Digest, error) {
	var adopted []source.Change
	for path, list := range all {
		if entry, err := source.Lookup(store, now, path); err != nil {
			return now, err
		} else if entry.Kind != 0 {
			continue
		}
		found, err := files.read(path)
		if err != nil || found == (version{}) || !slices.ContainsFunc(list, func(step edit) bool { return found == step.from || found == step.to }) {
			continue // If it is in the way, that is said later.
		}
		if err := keep(own, store, found.entry(), events.TreeEntry{}); err != nil {
			return now, err
		}
		adopted = append(adopted, source.Change{Path: path, New: found.entry()})
	}
	return source.Graft(store, now, adopted)
}

// keep copies a file's content into a store, and so verifies it before anything is written.
func keep(into, from source.Payloads, file, previous events.TreeEntry) error {
	if !file.IsFile() {
		return nil
	}
	content, err := from.Open(file.Ref)
	if err != nil {
		return err
	}
	defer content.Close()
	if _, stored := into.Size(file.Ref.SHA256); stored {
		_, err = io.Copy(io.Discard, content)
		return err
	}
	if file.Ref.Size <= maxMerged {
		data, err := io.ReadAll(content)
		if err == nil {
			_, err = into.PutVersion(data, previous.Ref)
		}
		return err
	}
	_, err = spool.Store(into, func(w io.Writer) error {
		_, err := io.Copy(w, content)
		return err
	})
	return err
}
