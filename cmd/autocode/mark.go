package main

import (
	"context"
	"strings"

	"github.com/spf13/pflag"

	"github.com/autocode/autocode/cmd/autocode/internal/term"
	"github.com/autocode/autocode/engine"
)

func markCommand() command {
	return command{
		name: "mark", args: "[LABEL]", most: -1,
		summary: "Capture a tool step now, from inside a recording",
		details: "Call it from an agent's hook. It prints nothing, and outside a recording it does\nnothing, so the hook can stay installed.",
		example: `autocode mark "after the migration"`,
		declare: func(flags *pflag.FlagSet) action {
			flags.SetInterspersed(false) // A label may be a command line, and exit 2 from a hook blocks some agents.
			return func(ctx context.Context, a *app, args []string) error {
				marked, err := engine.Mark(ctx, strings.Join(args, " "), a.host(engine.Observer{}))
				if err != nil {
					return err
				}
				a.answer(struct {
					Marked bool `json:"marked"`
				}{marked}, func(*term.Stream) {})
				return nil
			}
		},
	}
}
