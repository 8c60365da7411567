package checks

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/autocode/autocode/engine/internal/tree/source"
	"github.com/autocode/autocode/events"
)

// protected fails while a change that an agent made to a protected file stands.
func (r Round) protected(check events.Check, after events.Digest) (events.Receipt, error) {
	r.Checking(check)
	receipt := events.Receipt{Result: events.Result{Check: check}, Source: after}
	originals, err := r.originals(after)
	if err != nil {
		return receipt, err
	}
	var output strings.Builder
	for _, path := range slices.Sorted(maps.Keys(originals)) {
		was := originals[path]
		advice := "put it back exactly as it was"
		if was.Kind == 0 {
			advice = "it did not exist, so delete it"
		}
		// Both ends of the round count, so that no check can put a file back unseen, or change one.
		for _, end := range []struct {
			tree events.Digest
			when string
		}{{r.State.Source, ""}, {after, " while the checks ran"}} {
			now, err := source.Lookup(r.Store, end.tree, path)
			if err != nil {
				return receipt, err
			}
			if now = fileOnly(now); now.Kind != was.Kind || now.Ref != was.Ref {
				receipt.ExitCode = 1
				fmt.Fprintf(&output, "%s is protected and was changed%s: %s\n", path, end.when, advice)
				break
			}
		}
	}
	if receipt.Output, err = r.Store.Put([]byte(output.String())); err != nil {
		return receipt, err
	}
	r.Checked(receipt)
	return receipt, nil
}

// originals returns each protected path that the run changed, as it was before. Checks run
// the Builder's code, so their changes count too, except for new by-products. A person's later
// edit of the path makes it theirs again.
func (r Round) originals(after events.Digest) (map[string]events.TreeEntry, error) {
	globs, err := source.NewGlobs(r.State.Created.Policy.Protect)
	if err != nil {
		return nil, err
	}
	originals := map[string]events.TreeEntry{}
	tree, unchecked := r.State.Created.Source, false
	for _, event := range append(slices.Clip(r.History), events.Event{Data: &events.ChecksFinished{SourceAfter: after}}) {
		from, kind := tree, event.Data.Type()
		tree = event.SourceAfter(tree)
		changes, err := source.Diff(r.Store, from, tree)
		if err != nil {
			return nil, err
		}
		for _, change := range changes {
			_, known := originals[change.Path]
			switch was := fileOnly(change.Old); {
			case kind == events.TypeSourceEdited && !unchecked:
				delete(originals, change.Path)
			case !known && kind != events.TypeSourceEdited && globs.Match(change.Path) && (kind != events.TypeChecksFinished || was.Kind != 0):
				originals[change.Path] = was
			}
		}
		// An edit that comes straight after a dispatch may be what a round that was cut short wrote.
		unchecked = kind == events.TypeDispatchFinished || unchecked && kind == events.TypeSourceEdited
	}
	return originals, nil
}

// fileOnly treats a directory as absent, since only files are protected.
func fileOnly(entry events.TreeEntry) events.TreeEntry {
	if entry.Kind == events.Directory {
		return events.TreeEntry{}
	}
	return entry
}
