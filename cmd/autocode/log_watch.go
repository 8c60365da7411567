package main

import (
	"context"
	"reflect"
	"slices"
	"time"

	"github.com/autocode/autocode/cmd/autocode/internal/ui"
	"github.com/autocode/autocode/engine"
)

// watchedCall is a line of `log --watch --json`.
type watchedCall struct {
	engine.Call
	Turn   engine.Position `json:"turn"`
	Agent  string          `json:"agent"`
	Prompt string          `json:"prompt"`
}

// A watcher prints each call once, when it has ended.
type watcher struct {
	*app
	path    func(file string) bool
	narrow  bool
	printed map[engine.Position]bool
	// read holds each open turn as it was when its calls were last read, which means opening its run.
	read map[engine.Position]engine.Turn
	// heading is the turn whose prompt was printed last.
	heading engine.Position
}

// watchLog prints the calls of the turns that `log` would, oldest first, and then those that end, until it is interrupted.
func (a *app) watchLog(ctx context.Context, workspace string, options engine.LogOptions) error {
	// A turn can still be under way when this many newer ones have begun.
	const watchedTurns = 100
	w := watcher{app: a, path: among([]string{options.Path}), narrow: options.Path != "", printed: map[engine.Position]bool{}, read: map[engine.Position]engine.Turn{}}
	past, host, warned := options.Limit, a.quietHost(), map[string]bool{}
	host.Observer.Warning = func(text string) {
		if !warned[text] {
			warned[text] = true
			a.warn(text)
		}
	}
	if options.Limit > 0 {
		options.Limit = max(options.Limit, watchedTurns)
	}
	for ; a.Out.Failure() == nil && ctx.Err() == nil; past, options.Limit = 0, watchedTurns {
		runs, _ := engine.Runs(ctx, workspace, host) // Reading the log meets the same error.
		turns, err := readLog(ctx, workspace, options, host)
		for n, turn := range slices.Backward(turns) {
			if err == nil {
				err = w.printNew(ctx, turn, past > 0 && n >= past)
			}
		}
		if err != nil && ctx.Err() == nil {
			return err
		}
		awaitChange(ctx, workspace, runs, host)
	}
	return nil
}

// awaitChange waits until the list of runs, which is much quicker to read than their turns, is no longer the one before.
// It gives up after a while, since a range also changes with its commits.
func awaitChange(ctx context.Context, workspace string, before []engine.RunInfo, host engine.Host) {
	const pause, longest = 300 * time.Millisecond, 10 * time.Second
	for range longest / pause {
		select {
		case <-ctx.Done():
			return
		case <-time.After(pause):
		}
		if runs, _ := engine.Runs(ctx, workspace, host); !reflect.DeepEqual(runs, before) {
			return
		}
	}
}

// printNew prints the turn's calls that have ended since it last looked or, for an old turn, only takes note of them.
func (w *watcher) printNew(ctx context.Context, turn engine.Turn, old bool) error {
	if !slices.ContainsFunc(turn.Calls, func(call engine.Call) bool { return !w.printed[call.Position] }) || reflect.DeepEqual(turn, w.read[turn.Position]) {
		return nil
	} else if turn.Open {
		w.read[turn.Position] = turn
	}
	calls, err := turn.EndedCalls(ctx)
	for _, call := range calls {
		skip := old || w.printed[call.Position] || w.narrow && !slices.ContainsFunc(call.Paths, w.path)
		switch w.printed[call.Position] = true; {
		case skip:
		case w.json:
			ui.WriteJSON(w.Out, watchedCall{call, turn.Position, turn.Agent, turn.Prompt})
		default:
			ui.PrintWatchedCall(w.Out, turn, call, w.heading != turn.Position)
			w.heading = turn.Position
		}
	}
	return err
}
