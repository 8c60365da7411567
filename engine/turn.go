package engine

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/autocode/autocode/engine/internal/read/catalog"
	"github.com/autocode/autocode/engine/internal/read/history"
	"github.com/autocode/autocode/events"
)

// NewestTurn returns the newest turn of this worktree that is wanted or, if the worktree has had no turn, of another one.
func NewestTurn(ctx context.Context, workspace string, wanted func(Turn) bool, host Host) (_ Turn, found bool, err error) {
	turn, turns, err := findTurn(ctx, workspace, func(turn Turn) bool { return turn.inner.Here && wanted(turn) }, host)
	if turn != nil {
		return *turn, true, err
	}
	if at := slices.IndexFunc(turns, wanted); at >= 0 && !slices.ContainsFunc(turns, func(turn Turn) bool { return turn.inner.Here }) {
		return turns[at], true, err
	}
	return Turn{}, false, err
}

// findTurn looks among the latest turns first. If it finds none, it returns all that there are.
func findTurn(ctx context.Context, workspace string, wanted func(Turn) bool, host Host) (found *Turn, turns []Turn, err error) {
	const latest = 20
	for _, limit := range []int{latest, 0} {
		if turns, err = Log(ctx, workspace, LogOptions{Limit: limit}, host); err != nil {
			return nil, nil, err
		} else if at := slices.IndexFunc(turns, wanted); at >= 0 {
			return &turns[at], nil, nil
		} else if len(turns) < latest {
			break
		}
		host.Observer.Warning = nil // It has been told of the damage that matters most.
	}
	return nil, turns, nil
}

// TurnAt returns the turn at a position. For the position of a call, the turn has only that call and its paths.
func TurnAt(ctx context.Context, workspace string, position Position, host Host) (Turn, error) {
	if position.Run == "" {
		dir, err := FindRun(ctx, workspace, "", host)
		if err != nil {
			return Turn{}, err
		}
		position.Run = filepath.Base(dir)
	}
	dispatch, _, isCall := strings.Cut(position.At, ".")
	turn, _, err := findTurn(ctx, workspace, func(turn Turn) bool {
		return turn.Position.Run == position.Run && (turn.Position.At == dispatch || slices.Contains(turn.inner.Continued, events.DispatchID(dispatch)))
	}, host)
	if err == nil && turn == nil {
		if _, err = FindRun(ctx, workspace, position.Run, host); err == nil {
			err = fmt.Errorf("%s is no turn or call; `autocode log` shows their positions", position)
		}
	}
	if err != nil {
		return Turn{}, err
	} else if !isCall {
		return *turn, nil
	}
	only := *turn.inner
	at := slices.IndexFunc(only.Calls, func(call history.Call) bool { return call.At == position.At })
	if at < 0 && history.NamesOutsideChange(position.At) {
		return Turn{}, fmt.Errorf("%s names a change that no agent made; `autocode journal show %s` prints it", position, CommandLine(position.String()))
	} else if at < 0 {
		return Turn{}, fmt.Errorf("%s is no call; `autocode show %s` lists those of its turn", position, CommandLine(turn.Position.String()))
	}
	only.Calls, only.Paths, only.Rest = only.Calls[at:at+1], only.Calls[at].Paths, history.Call{}
	return turnOf(only), nil
}

// Operation says what AutoCode itself did in the turn. It is zero for an agent's.
func (t Turn) Operation() events.Operation { return t.inner.Notes.Operation }

// TakesBack reports whether the turn is an undo, a redo or a restore.
func (t Turn) TakesBack() bool { return t.inner.TakesBack() }

// EndedCalls leaves out the calls that are still running. For a turn that is under way, it reads them afresh.
func (t Turn) EndedCalls(ctx context.Context) ([]Call, error) {
	if !t.Open {
		return t.Calls, nil
	}
	saved, err := history.Open(t.RunDir)
	if err != nil {
		return nil, err
	}
	defer saved.Close()
	dispatches, err := saved.Turns(ctx, t.inner.Dispatch.Occurrence()-1) // At least so many came before it.
	if err != nil {
		return nil, err
	}
	now := catalog.Turn{Name: t.Position.Run}
	for _, turn := range history.JoinTurns(dispatches) {
		if turn.Dispatch == t.inner.Dispatch {
			now.Turn = turn
		}
	}
	running, err := runningCalls(saved)
	return slices.DeleteFunc(turnOf(now).Calls, func(call Call) bool { return now.Open && running[call.Position.At] }), err
}

// runningCalls holds the At of each call of the last dispatch whose hooks have reported a beginning and no end.
func runningCalls(saved *history.History) (map[string]bool, error) {
	timeline, err := saved.Timeline()
	if err != nil {
		return nil, err
	}
	last := timeline[len(timeline)-1]
	parts, err := saved.Parts(history.Point{Seq: last.Seq, Dispatch: last.Dispatch})
	if err != nil {
		return nil, err
	}
	unended := []bool{false} // Calls count from 1.
	err = saved.Transcript(parts.Transcript, func(entry events.Entry) error {
		if entry.Kind == events.EntryTool {
			unended = append(unended, !entry.Began.IsZero() && entry.Ended.IsZero())
		}
		return nil
	})
	running := map[string]bool{}
	for _, point := range timeline {
		if point.Dispatch == last.Dispatch && point.Call < len(unended) && unended[point.Call] {
			running[point.String()] = true
		}
	}
	return running, err
}
