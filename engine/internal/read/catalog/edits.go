package catalog

import (
	"context"
	"path/filepath"
	"slices"

	"github.com/autocode/autocode/engine/internal/host/sealed"
	"github.com/autocode/autocode/engine/internal/read/credit"
	"github.com/autocode/autocode/engine/internal/read/history"
	"github.com/autocode/autocode/engine/internal/tree/source"
	"github.com/autocode/autocode/events"
)

// editsFile, in a run's folder, is a cache of its [edits].
const editsFile = "summary-edits"

// edits holds what each of a run's calls changed, by the two trees of the call.
type edits map[string][]credit.Edit

func editsKey(call history.Call) string { return call.From.Short() + call.To.Short() }

// editsOf describes the calls of one run's turns. It opens the run only for those that it has not seen before.
func editsOf(ctx context.Context, dir string, turns []Turn) (edits, error) {
	var cached edits
	var saved *history.History
	sealed.LoadCache(filepath.Join(dir, editsFile), &cached)
	found := edits{}
	for _, turn := range turns {
		for _, call := range turn.Work() {
			key := editsKey(call)
			if found[key] = cached[key]; found[key] != nil || len(call.Paths) == 0 {
				continue
			}
			var err error
			if saved == nil {
				if saved, err = history.Open(dir); err != nil {
					return nil, err
				}
				defer saved.Close()
			}
			if found[key], err = editsBetween(ctx, saved, call.From, call.To, call.Paths); err != nil {
				return nil, err
			}
		}
	}
	if saved != nil {
		_ = sealed.SaveCache(filepath.Join(dir, editsFile), found) // A store that cannot be written is only slower to read.
	}
	return found, nil
}

// editsBetween describes how two of a history's trees differ in some paths, which are sorted, or in all if there are none.
func editsBetween(ctx context.Context, h *history.History, from, to events.Digest, paths []string) (found []credit.Edit, err error) {
	format := events.ObjectFormatSHA1
	if baseline := h.Created().Git; baseline != nil {
		format = baseline.ObjectFormat
	}
	_, err = source.WalkDiff(h.Store(), from, to, func(change source.Change) error {
		if _, wanted := slices.BinarySearch(paths, change.Path); !source.OfFile(change) || !wanted && len(paths) > 0 || ctx.Err() != nil {
			return ctx.Err()
		}
		edit, err := credit.OfChange(h.Store(), format, change)
		found = append(found, edit)
		return err
	})
	return found, err
}
