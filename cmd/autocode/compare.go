package main

import (
	"context"

	"github.com/spf13/pflag"

	"github.com/autocode/autocode/cmd/autocode/internal/term"
	"github.com/autocode/autocode/cmd/autocode/internal/ui"
	"github.com/autocode/autocode/engine"
)

func compareCommand() command {
	return command{
		name: "compare", args: "SOURCE SOURCE", least: 2, most: 2,
		summary:   "Show where two runs part, and how their final trees differ",
		details:   "Times, origin, set-up, prompts and output do not count. It exits 1 if they differ.",
		example:   "autocode compare ./recording ../retry/.autocode/runs/fork",
		onlyReads: true,
		declare: func(*pflag.FlagSet) action {
			return func(ctx context.Context, a *app, args []string) error {
				return a.withHistory(ctx, args[0], func(left *engine.History) error {
					return a.withHistory(ctx, args[1], func(right *engine.History) error { return a.compare(left, right) })
				})
			}
		},
	}
}

func (a *app) compare(left, right *engine.History) error {
	result, err := engine.Compare(left, right)
	if err != nil {
		return err
	}
	paths := []string{}
	for _, change := range result.Changes {
		paths = append(paths, change.Path)
	}
	a.answer(struct {
		engine.Comparison
		Paths []string `json:"paths"`
	}{result, paths}, func(out *term.Stream) {
		if result.Same {
			out.Printf("The runs are the same, in all %s.\n", ui.Plural(len(left.Events()), "event"))
			return
		}
		place := engine.Place{Seq: result.Seq, Dispatch: result.Dispatch}
		out.Printf("The runs part at %s, in the %s:\n  first   %.600s\n  second  %.600s\n", place, result.Field, result.Left, result.Right)
		if len(paths) == 0 {
			out.Printf("Their final trees are the same.\n")
			return
		}
		out.Printf("From the first run's final tree to the second's:\n")
		for _, change := range result.Changes {
			out.Printf("  %-8s %s\n", ui.ChangeKind(change), change.Path)
		}
	})
	if !result.Same {
		return exitError
	}
	return nil
}
