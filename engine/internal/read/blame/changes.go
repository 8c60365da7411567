package blame

import (
	"cmp"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"time"

	"github.com/autocode/autocode/engine/internal/read/catalog"
	"github.com/autocode/autocode/engine/internal/read/history"
	"github.com/autocode/autocode/engine/internal/tree/source"
	"github.com/autocode/autocode/events"
)

// A change is what one call did to the file. A zero version is a file that is absent.
type change struct {
	time     time.Time
	from, to events.Ref
	author   *Author
	// renamedFrom is a file with the same content that the call deleted as it created this one.
	renamedFrom string
}

// firstVersion returns the file as it was when recording began in this worktree, and whether it ever did.
func (t *tracer) firstVersion(path string) (version events.Ref, recorded bool, err error) {
	for _, turn := range slices.Backward(t.turns) {
		if turn.Here {
			err = withStore(turn.Dir, func(store source.Payloads) (err error) {
				version, err = t.read(store, turn.From, path)
				return err
			})
			return version, true, err
		}
	}
	return version, false, nil
}

func withStore(dir string, use func(source.Payloads) error) error {
	saved, err := history.Open(dir)
	if err != nil {
		return err
	}
	defer saved.Close()
	return use(saved.Store())
}

// read returns the version of a path in a tree. A version that is no text of a size to compare counts as absent.
func (t *tracer) read(store source.Payloads, tree events.Digest, path string) (events.Ref, error) {
	entry, err := source.Lookup(store, tree, path)
	if err != nil || !entry.IsFile() || entry.Ref.Size > maxSize {
		return events.Ref{}, err
	}
	if _, known := t.versions[entry.Ref]; !known {
		content, err := store.Read(entry.Ref)
		if err != nil {
			return events.Ref{}, err
		}
		t.addVersion(content)
	}
	return entry.Ref, t.ctx.Err()
}

// changesOf lists the changes of a path in the order in which they were made. It opens each run once.
func (t *tracer) changesOf(path string, until time.Time) (changes []change, err error) {
	byRun := map[string][]*catalog.Turn{}
	for n, turn := range slices.Backward(t.turns) {
		if slices.Contains(turn.Paths, path) {
			byRun[turn.Dir] = append(byRun[turn.Dir], &t.turns[n])
		}
	}
	for _, dir := range slices.Sorted(maps.Keys(byRun)) {
		err := withStore(dir, func(store source.Payloads) error {
			for _, turn := range byRun[dir] {
				for _, call := range callsOf(turn, path) {
					if call.Time = cmp.Or(call.Time, turn.At); !until.IsZero() && !call.Time.Before(until) {
						continue
					}
					made, err := t.changeOf(store, call, path)
					if err != nil {
						return err
					}
					made.author = &Author{Agent, turn, call.At}
					changes = append(changes, made)
				}
			}
			return nil
		})
		if err != nil {
			return nil, fmt.Errorf("read %s: %w", filepath.Base(dir), err)
		}
	}
	slices.SortStableFunc(changes, func(a, b change) int { return a.time.Compare(b.time) })
	return changes, nil
}

// callsOf returns a turn's calls that changed a path. Without hooks, what changed after the last step is the agent's too.
func callsOf(turn *catalog.Turn, path string) (calls []history.Call) {
	rest := history.Call{At: string(turn.Dispatch), From: turn.From, To: turn.To}
	for _, call := range turn.Calls {
		if rest.From, rest.Time = call.To, call.Time; slices.Contains(call.Paths, path) {
			calls = append(calls, call)
		}
	}
	if !turn.Notes.Hooked && rest.From != rest.To {
		calls = append(calls, rest)
	}
	return calls
}

func (t *tracer) changeOf(store source.Payloads, call history.Call, path string) (made change, err error) {
	made.time = call.Time
	if made.from, err = t.read(store, call.From, path); err != nil {
		return made, err
	}
	if made.to, err = t.read(store, call.To, path); err != nil || !made.from.IsZero() || made.to.IsZero() {
		return made, err
	}
	others, err := source.Diff(store, call.From, call.To)
	if at := slices.IndexFunc(others, func(other source.Change) bool { return other.Old.Ref == made.to && !other.New.IsFile() }); at >= 0 {
		made.renamedFrom, made.from = others[at].Path, made.to
	}
	return made, err
}
