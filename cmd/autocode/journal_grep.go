package main

import (
	"context"

	"github.com/spf13/pflag"

	"github.com/autocode/autocode/engine"
)

func grepCommand() command {
	return command{
		name: "journal grep", args: "SOURCE TEXT", least: 2, most: 2,
		summary:   "Search every event and payload for exact text",
		details:   "Each version of a file is searched once, at the event that first holds it, and\ngives at most 20 matches. It exits 1 if nothing matches.",
		example:   "autocode journal grep ./recording internal.example.com",
		onlyReads: true,
		declare: func(*pflag.FlagSet) action {
			return onHistory(func(ctx context.Context, a *app, history *engine.History, rest []string) error {
				matches, err := history.Grep(ctx, rest[0])
				if err != nil {
					return err
				}
				a.printMatches(matches, "Nothing matches.")
				if len(matches) == 0 {
					return exitError
				}
				return nil
			})
		},
	}
}
