package work

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/autocode/autocode/engine/internal/read/catalog"
	"github.com/autocode/autocode/engine/internal/read/history"
	"github.com/autocode/autocode/engine/internal/tree/git"
	"github.com/autocode/autocode/engine/internal/tree/patch"
	"github.com/autocode/autocode/engine/internal/tree/source"
	"github.com/autocode/autocode/events"
)

// Patch holds the agents' own changes in some turns, and opens the versions that they name.
type Patch struct {
	stores
	// Changes are sorted by path. A file comes more than once only if someone else changed the same lines between two calls.
	Changes []source.Change
	// first is the earliest call that changed anything.
	first step
}

type step struct {
	turn catalog.Turn
	history.Call
}

// PatchOf joins the changes of the turns' calls, in the order in which they were made. If paths are
// given, only those files and folders count. Where someone else changed a file between two calls, their change is in
// both of its versions, so that reversing the patch leaves it.
func PatchOf(ctx context.Context, turns []catalog.Turn, paths []string) (*Patch, error) {
	p := &Patch{}
	if err := p.Replace(ctx, turns, paths); err != nil {
		return nil, errors.Join(err, p.Close())
	}
	return p, nil
}

// Replace makes it the patch of other turns, and keeps the runs that are open.
func (p *Patch) Replace(ctx context.Context, turns []catalog.Turn, paths []string) (err error) {
	p.Changes, p.made = nil, map[events.Ref][]byte{}
	byPath := map[string][]source.Change{}
	for _, each := range stepsOf(turns) {
		changes, err := p.changesOf(each.turn, each.Call)
		if err != nil || ctx.Err() != nil {
			return cmp.Or(err, ctx.Err())
		} else if len(byPath) == 0 {
			p.first = each
		}
		for _, change := range changes {
			if len(paths) > 0 && !slices.ContainsFunc(paths, func(path string) bool { return path == "." || strings.HasPrefix(change.Path+"/", path+"/") }) {
				continue
			}
			if byPath[change.Path], err = p.extend(ctx, byPath[change.Path], change); err != nil {
				return err
			}
		}
	}
	var single, split []source.Change
	for _, path := range slices.Sorted(maps.Keys(byPath)) {
		if parts := slices.DeleteFunc(byPath[path], func(c source.Change) bool { return sameFile(c.Old, c.New) }); len(parts) == 1 {
			single = append(single, parts...)
		} else {
			split = append(split, parts...)
		}
	}
	single, _, err = patch.FindRenames(p, single)
	p.Changes = slices.Concat(single, split)
	slices.SortStableFunc(p.Changes, func(a, b source.Change) int { return cmp.Compare(a.Path, b.Path) })
	return err
}

// stepsOf lists the calls that changed files, oldest first.
func stepsOf(turns []catalog.Turn) (steps []step) {
	for _, turn := range slices.Backward(turns) {
		order := turn.Order
		for _, call := range turn.Work() {
			// Within a turn, each call's trees follow from those of the call before, whichever ended first.
			if order = max(order, call.Order); len(call.Paths) > 0 {
				call.Order = order
				steps = append(steps, step{turn, call})
			}
		}
	}
	slices.SortStableFunc(steps, func(a, b step) int { return cmp.Compare(a.Order, b.Order) })
	return steps
}

func sameFile(a, b events.TreeEntry) bool {
	return !a.IsFile() && !b.IsFile() || a.Kind == b.Kind && a.Ref == b.Ref
}

// extend adds a change to those of its file, as part of the last one where it can.
func (p *Patch) extend(ctx context.Context, parts []source.Change, next source.Change) ([]source.Change, error) {
	if len(parts) == 0 {
		return append(parts, next), nil
	}
	last := &parts[len(parts)-1]
	if sameFile(last.New, next.Old) {
		last.New = next.New
		return parts, nil
	}
	var texts [3][]byte
	for n, entry := range []events.TreeEntry{last.New, next.Old, last.Old} {
		lines, isText, err := patch.Lines(p, entry)
		if err != nil || !isText || !entry.IsFile() || entry.Kind == events.Symlink {
			return append(parts, next), err
		}
		texts[n] = []byte(strings.Join(lines, ""))
	}
	// This is the file with the other person's change, and without the agent's.
	without, clean, err := git.MergeFile(ctx, texts[0], texts[1], texts[2])
	if err != nil || !clean {
		return append(parts, next), err
	}
	if last.Old.Kind == last.New.Kind {
		last.Old.Kind = next.Old.Kind
	}
	last.Old.Ref, last.New = events.RefTo(without), next.New
	p.made[last.Old.Ref] = without
	return parts, nil
}

// Converted returns those of the changes' paths that Git converts, as [patch.Converted] does.
func (p *Patch) Converted(changes []source.Change) ([]string, error) {
	if len(changes) == 0 {
		return nil, nil
	}
	store, err := p.of(p.first.turn, p.first.Call)
	if err != nil {
		return nil, err
	}
	return patch.Converted(store, p.first.From, changes)
}
