package debug

import (
	"context"
	"errors"
	"path"
	"slices"

	"github.com/autocode/autocode/engine/internal/host/shell"
	"github.com/autocode/autocode/engine/internal/tools/verify"
	"github.com/autocode/autocode/engine/internal/tree/source"
	"github.com/autocode/autocode/events"
)

// laterTests are files of a late tree that the command runs. An earlier tree can be tried with them, as a test
// that was written after a bug can still say when that came in.
type laterTests struct {
	tree  events.Digest
	files []source.Change
	// replace lays them over every tree. Otherwise a tree only gets those that it lacks, and only after it has failed without.
	replace bool
	// written says that the history began without one of them, or without a test that it ends with.
	written bool
}

// testsOf finds the files of a tree that a command names and runs, or that are tests by their names.
func testsOf(s *scratch, command []string, tree events.Digest) (laterTests, error) {
	tests := laterTests{tree: tree}
	lines := append([]string{shell.Join(command)}, command...) // An argument may be a script for a shell.
	for _, line := range lines {
		for _, each := range shell.Commands(line) {
			for _, word := range each.Args {
				name := path.Join(s.created.Workdir, word)
				entry, _ := source.Lookup(s.Store, tree, name) // Most words are no path.
				if entry.IsFile() && !slices.ContainsFunc(tests.files, func(file source.Change) bool { return file.Path == name }) {
					tests.files = append(tests.files, source.Change{Path: name, New: entry})
				}
			}
		}
	}
	_, err := source.WalkDiff(s.Store, s.created.Source, tree, func(change source.Change) error {
		named := slices.ContainsFunc(tests.files, func(file source.Change) bool { return file.Path == change.Path })
		tests.written = tests.written || change.New.IsFile() && (named && !change.Old.IsFile() || verify.IsTest(change.Path))
		return nil
	})
	return tests, err
}

// A variant is a tree to try, with the tests that were put into it.
type variant struct {
	tree  events.Digest
	tests []string
}

// variants returns the trees to try for a point's, in order, until one does not fail.
func (t laterTests) variants(store source.Payloads, tree events.Digest) ([]variant, error) {
	var grafts []source.Change
	var names []string
	for _, file := range t.files {
		had, err := source.Lookup(store, tree, file.Path)
		if err != nil {
			return nil, err
		} else if had.Kind == 0 || t.replace && had.Ref != file.New.Ref {
			grafts, names = append(grafts, file), append(names, file.Path)
		}
	}
	if len(grafts) == 0 {
		return []variant{{tree: tree}}, nil
	}
	grafted, err := source.Graft(store, tree, grafts)
	if t.replace {
		return []variant{{grafted, names}}, err
	}
	return []variant{{tree: tree}, {grafted, names}}, err
}

// pastNewTests looks further if the culprit only wrote tests. They may have been written first, passed for a while and
// been broken since, or they may have brought an older fault to light. If they never pass, the step that wrote them is the answer.
func (b *bisector) pastNewTests(ctx context.Context, found Bisection, last events.Digest) (Bisection, error) {
	changes, err := source.Diff(b.scratch.Store, found.LastGood.Source, found.FirstBad.Source)
	changes = slices.DeleteFunc(changes, func(change source.Change) bool { return !source.OfFile(change) })
	notTest := func(change source.Change) bool { return !change.New.IsFile() || !verify.IsTest(change.Path) }
	if err != nil || len(changes) == 0 || len(found.Tests) > 0 || slices.ContainsFunc(changes, notTest) {
		return found, err
	}
	written, end := b.indexOf(found.FirstBad.Source), b.indexOf(last)
	if good, err := b.firstGood(ctx, slices.Concat(strides(written, end), spread(written, end)), written, end); err != nil {
		return found, err
	} else if good >= 0 {
		if found, err = b.narrow(ctx, good, end); err != nil {
			return found, err
		}
		return b.pastNewTests(ctx, found, last)
	}
	b.tests, b.tried = laterTests{tree: found.FirstBad.Source, files: changes, replace: true}, events.Digest{}
	older, err := b.searchBefore(ctx, found.FirstBad.Source)
	if errors.Is(err, errNoGood) {
		return found, nil
	} else if err != nil {
		return older, err
	}
	return b.pastOutsideEdit(ctx, older)
}
