package evidence

import (
	"slices"

	"github.com/autocode/autocode/controller"
	"github.com/autocode/autocode/engine/internal/tree/source"
	"github.com/autocode/autocode/events"
	"github.com/autocode/autocode/refusal"
)

// RegressionBaseline returns the tree on which regression cases must fail: the
// initial source, with the plan's test paths as they are in current. It hands each new node to put.
func RegressionBaseline(store source.Payloads, put func([]byte) (events.Ref, error), state controller.State, current events.Digest) (events.Digest, error) {
	tests, err := source.NewGlobs(state.Plan.Regression.TestPaths)
	if err != nil {
		return events.Digest{}, refusal.New(refusal.Evidence, "The plan's test paths cannot be read: %v.", err)
	}
	initial := state.Created.Source
	changes, err := source.Diff(store, initial, current)
	if err != nil {
		return events.Digest{}, err
	}
	changes = slices.DeleteFunc(changes, func(change source.Change) bool {
		isFolder := change.Old.Kind == events.Directory && change.New.Kind == 0
		return isFolder || !tests.Match(change.Path)
	})
	return source.GraftKeepingDirectories(store, put, initial, changes)
}
