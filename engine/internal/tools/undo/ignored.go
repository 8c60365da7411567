package undo

import (
	"bytes"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/autocode/autocode/engine/internal/read/history"
	"github.com/autocode/autocode/engine/internal/supply/turnlog"
	"github.com/autocode/autocode/engine/internal/tree/safety"
	"github.com/autocode/autocode/events"
)

// A localChange is something that a call did and no tree shows.
type localChange struct {
	turnlog.Local
	call history.Position
}

func appendLocal(list []localChange, call history.Position, local []turnlog.Local) []localChange {
	for _, each := range slices.Backward(local) {
		list = append(list, localChange{each, call})
	}
	return list
}

// Overwritten is an ignored file that was overwritten, and of which there is a copy.
type Overwritten struct {
	Path string `json:"path"`
	// Restore is the command that brings the copy back.
	Restore []string `json:"restore"`
}

// planIgnored works out what becomes of the ignored files among some paths, or all. An undo re-creates one that was
// deleted. Only a restore of its path, or going back from AutoCode's own change, replaces one that is there.
func (p *plan) planIgnored(t *target, keeper safety.Keeper, files *disk, paths []string) error {
	// The earliest change of a path has the copy of what it was before them all.
	earliest, latest := map[string]localChange{}, map[string]localChange{}
	for _, each := range t.local {
		if path := string(each.Ignored.Path); path != "" && selects(paths, path) && (t.restores.IsZero() || len(paths) > 0) {
			if _, known := latest[path]; !known {
				latest[path] = each
			}
			earliest[path] = each
		}
	}
	for _, path := range slices.Sorted(maps.Keys(earliest)) {
		was, last := earliest[path].Ignored, latest[path].Ignored
		now, err := files.read(path)
		there, _ := files.lstat(strings.TrimSuffix(path, "/"))
		_, whole := keeper.Read(was.Old)
		_, edited := t.edits[path]
		change := safety.Change{Path: was.Path, Old: now.ref, New: was.Old, Deleted: was.Old.IsZero(), Mode: was.Mode}
		database, isLog := strings.CutSuffix(path, safety.LogSuffix)
		switch {
		case err != nil:
			return err
		case isLog && !t.own && there == nil && !p.bringsBack(earliest[database], earliest[path]):
			p.lost = append(p.lost, path)
		case edited || was.Built || now.ref == was.Old && (there != nil) == whole && (whole || t.own):
		case t.own && now.ref == last.New && (whole || was.Old.IsZero()), whole && (there == nil && last.Deleted || !t.restores.IsZero()):
			if there != nil && (!now.isRegular() || now.ref.Size > maxMerged) {
				return fmt.Errorf("what is at %s now cannot be copied first; move it away, and run the command again", path)
			}
			if p.ignored = append(p.ignored, change); was.Stale {
				p.stale = append(p.stale, path)
			}
		case whole:
			p.overwritten = append(p.overwritten, Overwritten{path, []string{"autocode", "restore", "--before", earliest[path].call.String(), filepath.Join(files.Name(), path)}})
		case !t.own:
			p.lost = append(p.lost, path)
		}
	}
	return nil
}

// bringsBack reports whether the plan sets a database to the very version that went together with its log.
func (p *plan) bringsBack(database, log localChange) bool {
	return database.call == log.call && database.Ignored.Deleted && !database.Ignored.Stale && !log.Ignored.Stale &&
		slices.ContainsFunc(p.ignored, func(change safety.Change) bool { return change.Path == database.Ignored.Path })
}

// finishIgnored plans those changes of an interrupted operation that it has not made yet.
func (p *plan) finishIgnored(recorded []turnlog.Local, files *disk) {
	for _, each := range recorded {
		if now, err := files.read(string(each.Ignored.Path)); err == nil && each.Ignored.Path != "" && now.ref == each.Ignored.Old {
			p.ignored = append(p.ignored, each.Ignored)
		}
	}
}

// isOnlyCopy reports whether a file that an undo would delete was moved in from where no tree has it, and is not put back there.
// It may have been renamed since.
func (p *plan) isOnlyCopy(t *target, path string, content events.Ref) bool {
	arrived := t.edits[path][len(t.edits[path])-1].from
	isSource := func(each localChange) bool {
		return string(each.Moved) == path || slices.ContainsFunc(t.edits[string(each.Moved)], func(step edit) bool { return step.to.ref == arrived.ref })
	}
	return t.restores.IsZero() && slices.ContainsFunc(t.local, isSource) &&
		!slices.ContainsFunc(p.ignored, func(change safety.Change) bool { return change.New == content })
}

// keepReplaced copies each ignored file that is about to be replaced or deleted.
func (d *disk) keepReplaced(keeper safety.Keeper, changes []safety.Change) error {
	for _, change := range changes {
		if change.Old.IsZero() {
			continue
		}
		content, err := d.ReadFile(string(change.Path))
		if err == nil {
			_, err = keeper.Put(content, true)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// writeIgnored makes the changes, from the keeper's copies.
func (d *disk) writeIgnored(keeper safety.Keeper, changes []safety.Change, session string) (err error) {
	for _, change := range changes {
		path := string(change.Path)
		if change.Deleted {
			if err = d.unchanged(path); err == nil {
				err = d.remove(path)
			}
		} else if content, whole := keeper.Read(change.New); whole {
			err = d.place(path, session, func(draft string) error { return d.create(draft, path, bytes.NewReader(content), change.Mode, true) })
		} else {
			err = fmt.Errorf("the safety copy of %s is gone", path)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
