package main

import (
	"context"

	"github.com/spf13/pflag"

	"github.com/autocode/autocode/cmd/autocode/internal/ui"
	"github.com/autocode/autocode/engine"
)

func journalShowCommand() command {
	return command{
		name: "journal show", args: "SOURCE AT", least: 2, most: 2,
		summary:   "Show an event with its prompt, report or output",
		example:   "autocode journal show ./recording build#2",
		onlyReads: true, paged: true,
		declare: func(*pflag.FlagSet) action {
			return atPoint(func(ctx context.Context, a *app, history *engine.History, point engine.Point, _ []string) error {
				parts, err := history.Parts(point)
				if err != nil {
					return err
				}
				if a.json {
					return a.answerInPieces(func(answer *ui.JSONObject) error { return ui.AddParts(ctx, answer, history, point, parts) })
				}
				return ui.PrintParts(ctx, a.Out, history, point, parts)
			})
		},
	}
}
