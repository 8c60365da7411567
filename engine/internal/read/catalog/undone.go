package catalog

import (
	"cmp"
	"slices"

	"github.com/autocode/autocode/engine/internal/read/history"
	"github.com/autocode/autocode/events"
)

// TakesBack reports whether a turn is AutoCode's own, and took the files back or forth. An apply brings new work, so it counts as an agent's.
func (t Turn) TakesBack() bool { return !history.TargetOf(t.Notes.Operation).IsZero() }

// original is the position by which an undo names the turn: the one that it had in its own session.
func (t Turn) original() history.Position {
	return cmp.Or(history.ParsePosition(t.Notes.Position), t.Position())
}

// LogOf returns one history's dispatches as [Catalog.Log] would. What is undone goes by the undos among them, which only a range has.
func LogOf(dispatches []history.Turn) []Turn {
	var turns, operations []Turn
	for _, turn := range slices.Backward(history.JoinTurns(dispatches)) {
		if turns = append(turns, Turn{Turn: turn}); turn.Notes.Operation.Kind != "" {
			operations = append(operations, Turn{Turn: turn})
		}
	}
	markUndone(turns, operations)
	return turns
}

// markUndone says which turns and calls are undone at present, given AutoCode's own turns, newest first.
func markUndone(turns, operations []Turn) {
	type target struct {
		worktree string
		imported bool
		history.Position
	}
	// An undo takes back only what came before it, and a turn can go on afterwards.
	reversed := map[target]events.Order{}
	// An undo that was made here names an imported turn by the position that it has here.
	reversedHere := map[history.Position]events.Order{}
	var rewinds []Turn
	mark := func(turn *Turn) {
		imported, original := turn.Origin != "", turn.original()
		reversedAt := func(here, original history.Position) events.Order {
			if imported {
				return max(reversedHere[here], reversed[target{turn.Worktree, true, original}])
			}
			return reversed[target{turn.Worktree, false, original}]
		}
		whole, stands := reversedAt(turn.Position(), original), false
		for _, rewind := range rewinds {
			from := history.TargetOf(rewind.Notes.Operation)
			later := from.Run == original.Run && events.DispatchID(from.At).Occurrence() <= events.DispatchID(original.At).Occurrence()
			if later && rewind.Order > turn.Order && imported == (rewind.Origin != "") {
				whole = max(whole, rewind.Order)
			}
		}
		for _, call := range turn.Work() {
			if at := max(whole, reversedAt(turn.PositionOf(call), cmp.Or(call.Original, turn.PositionOf(call)))); at > 0 && (at > call.Order || turn.Notes.Operation.Kind != "") {
				if turn.UndoneCalls == nil {
					turn.UndoneCalls = map[string]bool{}
				}
				turn.UndoneCalls[call.At] = true
			} else if len(call.Paths) > 0 {
				stands = true
			}
		}
		turn.Undone = !stands && (whole > 0 || len(turn.Paths) > 0 && len(turn.UndoneCalls) > 0)
	}
	for _, turn := range operations {
		operation := turn.Notes.Operation
		if mark(&turn); turn.TakesBack() && !turn.Undone && turn.Trouble == "" && operation.Kind != events.OperationRestore && !operation.Partial {
			key := target{turn.Worktree, turn.Origin != "", history.TargetOf(operation)}
			if !key.imported {
				reversedHere[key.Position] = max(reversedHere[key.Position], turn.Order)
			}
			if reversed[key] = max(reversed[key], turn.Order); operation.Kind == events.OperationRewind {
				rewinds = append(rewinds, turn)
			}
		}
	}
	for n := range turns {
		mark(&turns[n])
	}
}
