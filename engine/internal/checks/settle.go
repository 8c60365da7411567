package checks

import (
	"context"
	"slices"
	"strings"

	"github.com/autocode/autocode/engine/internal/tree/source"
	"github.com/autocode/autocode/events"
)

// maxUnsettled keeps an event short, however many files a check rewrites.
const maxUnsettled = 20

// completes reports whether a pass may be the proof of the whole run.
func (r Round) completes(p pass) bool {
	return len(p.receipts) > 0 && p.holds() && r.State.LastMilestone()
}

// secondPass runs the commands again, on a tree that the workspace holds.
func (r Round) secondPass(ctx context.Context, first pass, tree events.Digest) (pass, error) {
	changes, err := r.changes(first.receipts[0].Source, first, tree)
	if err != nil {
		return pass{}, err
	}
	reason := r.Secrets().Mask("the checks passed, and run again because these files changed meanwhile: " + strings.Join(somePaths(changes), ", "))
	r.Warn("%s", reason)
	return r.pass(ctx, tree, "autocode: "+reason+"\n")
}

// settle judges a second pass, which must hold and change nothing of the tree but by-products.
func (r Round) settle(summary *events.Summary, first, second pass, tree events.Digest) error {
	if r.State.Rules.SecondPass {
		summary.Receipts, summary.Repeated = second.receipts, true
	}
	if !second.holds() {
		changes, err := r.changes(first.receipts[0].Source, first, tree)
		summary.Unsettled = somePaths(changes)
		return err
	}
	changes, err := r.changes(tree, second)
	if err != nil {
		return err
	}
	var own []source.Change
	for _, change := range changes {
		if len(own) == maxUnsettled {
			break
		} else if byProduct, err := r.byProduct(change); err != nil {
			return err
		} else if !byProduct {
			own = append(own, change)
		}
	}
	summary.Unsettled = somePaths(own)
	return nil
}

// changes lists each path in which a tree differs from one that a pass saw or left, or from one of the others.
func (r Round) changes(tree events.Digest, p pass, others ...events.Digest) (all []source.Change, err error) {
	for _, receipt := range p.receipts {
		others = append(others, receipt.Source)
	}
	for _, other := range slices.Compact(append(others, p.left)) {
		changes, err := source.Diff(r.Store, tree, other)
		if err != nil {
			return nil, err
		}
		all = append(all, changes...)
	}
	slices.SortFunc(all, func(a, b source.Change) int { return strings.Compare(a.Path, b.Path) })
	return slices.CompactFunc(all, func(a, b source.Change) bool { return a.Path == b.Path }), nil
}

// byProduct reports whether a changed file came into being during one of the run's rounds, this one included.
func (r Round) byProduct(change source.Change) (bool, error) {
	if !change.Old.IsFile() {
		return true, nil
	}
	// The file was made by the step that followed the latest tree without it.
	var tree events.Digest
	made, absent := false, false
	for _, event := range r.History {
		if next := event.SourceAfter(tree); next != tree {
			entry, err := source.Lookup(r.Store, next, change.Path)
			if err != nil {
				return false, err
			}
			if absent {
				made = event.Data.Type() == events.TypeChecksFinished
			}
			tree, absent = next, !entry.IsFile()
		}
	}
	return made || absent, nil
}

func somePaths(changes []source.Change) (paths []string) {
	for _, change := range changes[:min(len(changes), maxUnsettled)] {
		paths = append(paths, strings.ToValidUTF8(change.Path, "\uFFFD"))
	}
	return paths
}
