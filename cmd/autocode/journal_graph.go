package main

import (
	"context"

	"github.com/spf13/pflag"

	"github.com/autocode/autocode/cmd/autocode/internal/term"
	"github.com/autocode/autocode/cmd/autocode/internal/ui"
	"github.com/autocode/autocode/controller"
	"github.com/autocode/autocode/engine"
)

func graphCommand() command {
	return command{
		name: "journal graph", args: "[SOURCE]", most: 1,
		summary:   "Draw the state machine in Mermaid, with the path taken",
		example:   "autocode journal graph ./recording > path.mmd",
		onlyReads: true,
		declare: func(*pflag.FlagSet) action {
			return func(ctx context.Context, a *app, args []string) error {
				var path []controller.Transition
				for _, given := range args {
					if err := a.withHistory(ctx, given, func(history *engine.History) error { path = history.Path(); return nil }); err != nil {
						return err
					}
				}
				diagram := controller.Diagram(path)
				a.answer(struct {
					Mermaid string                  `json:"mermaid"`
					Path    []controller.Transition `json:"path"`
				}{diagram, ui.NeverNull(path)}, func(out *term.Stream) { out.Printf("%s\n", term.Block("", diagram)) })
				return nil
			}
		},
	}
}
