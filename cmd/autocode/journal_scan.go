package main

import (
	"context"

	"github.com/spf13/pflag"

	"github.com/autocode/autocode/cmd/autocode/internal/term"
	"github.com/autocode/autocode/cmd/autocode/internal/ui"
	"github.com/autocode/autocode/engine"
)

func scanCommand() command {
	return command{
		name: "journal scan", args: "[SOURCE]", most: 1, newestByDefault: true,
		summary:   "List what looks secret, earlier trees included",
		details:   "It knows common token shapes, and the secrets of your environment. It exits 1 if\nit finds any, and never prints the secret.",
		example:   "autocode journal scan ./recording",
		onlyReads: true,
		declare: func(*pflag.FlagSet) action {
			return onHistory(func(ctx context.Context, a *app, history *engine.History, _ []string) error {
				matches, err := history.Scan(ctx, a.quietHost())
				if err != nil {
					return err
				}
				a.printMatches(matches, "Nothing looks secret. A secret of an unknown shape would be missed.")
				if len(matches) > 0 {
					return exitError
				}
				return nil
			})
		},
	}
}

func (a *app) printMatches(matches []engine.Match, ifNone string) {
	a.answer(struct {
		Matches []engine.Match `json:"matches"`
	}{ui.NeverNull(matches)}, func(out *term.Stream) {
		for _, match := range matches {
			out.Printf("%s:%d: %s\n", out.Paint(term.Cyan, term.Escape(match.String())), match.Line, match.Text)
		}
		if len(matches) == 0 {
			a.Err.Printf("%s\n", ifNone)
		}
	})
}
