package main

import (
	"context"

	"github.com/autocode/autocode/engine"
)

// withHistory opens a SOURCE. A recording is verified whole, so that no command passes over a damaged
// one. A saved run is verified as it is read, since its owner must still look into it and export can mend it.
func (a *app) withHistory(ctx context.Context, path string, use func(*engine.History) error) error {
	history, err := engine.OpenHistory(path)
	if err != nil {
		return err
	}
	defer history.Close()
	if !history.IsRun() {
		if err := history.VerifyPayloads(ctx, a.quietHost().Observer); err != nil {
			return err
		}
		a.Status(nil)
	}
	return use(history)
}

// onHistory is the action of a command whose first argument is a SOURCE.
func onHistory(act func(ctx context.Context, a *app, history *engine.History, rest []string) error) action {
	return func(ctx context.Context, a *app, args []string) error {
		return a.withHistory(ctx, args[0], func(history *engine.History) error { return act(ctx, a, history, args[1:]) })
	}
}

// atPoint is the action of a command whose first arguments are SOURCE and AT.
func atPoint(act func(ctx context.Context, a *app, history *engine.History, point engine.Point, rest []string) error) action {
	return func(ctx context.Context, a *app, args []string) error {
		return a.withHistory(ctx, args[0], func(history *engine.History) error {
			point, err := history.Locate(args[1])
			if err != nil {
				return err
			}
			return act(ctx, a, history, point, args[2:])
		})
	}
}
