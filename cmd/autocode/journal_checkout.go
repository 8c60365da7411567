package main

import (
	"context"

	"github.com/spf13/pflag"

	"github.com/autocode/autocode/cmd/autocode/internal/term"
	"github.com/autocode/autocode/cmd/autocode/internal/ui"
	"github.com/autocode/autocode/engine"
)

func checkoutCommand() command {
	return command{
		name: "journal checkout", args: "SOURCE AT DIR", least: 3, most: 3,
		summary: "Write the tree at a position into an empty directory",
		example: "autocode journal checkout ./recording build#1 ../first-try",
		declare: func(*pflag.FlagSet) action {
			return atPoint(func(ctx context.Context, a *app, history *engine.History, point engine.Point, rest []string) error {
				if err := history.Checkout(ctx, point, rest[0], a.quietHost().Observer); err != nil {
					return err
				}
				a.answer(struct {
					ui.PointJSON
					Dir string `json:"dir"`
				}{ui.PointToJSON(point), rest[0]}, func(out *term.Stream) { out.Printf("Wrote the tree at %s into %s\n", point, rest[0]) })
				return nil
			})
		},
	}
}
