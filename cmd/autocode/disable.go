package main

import (
	"cmp"
	"context"
	"strings"

	"github.com/spf13/pflag"

	"github.com/autocode/autocode/cmd/autocode/internal/term"
	"github.com/autocode/autocode/cmd/autocode/internal/ui"
	"github.com/autocode/autocode/engine"
)

func disableCommand() command {
	return command{
		name:    "disable",
		summary: "Stop recording sessions in this repository",
		details: "With no repository left it takes the hooks and the skill out. History stays until `autocode prune --all`.",
		example: "autocode disable",
		declare: func(flags *pflag.FlagSet) action {
			scope := declareScope(flags, "stop recording every repository")
			return func(_ context.Context, a *app, _ []string) error {
				workspace, err := scope()
				if err != nil {
					return err
				}
				unhooked, err := engine.Disable(workspace, a.quietHost())
				if err != nil {
					return err
				}
				a.answer(struct {
					Unhooked []string `json:"unhooked"`
				}{ui.NeverNull(unhooked)}, func(out *term.Stream) {
					out.Printf("Recording is off for %s. History stays.\n", cmp.Or(workspace, "every repository"))
					if len(unhooked) > 0 {
						out.Printf("Took the hooks out of %s.\n", strings.Join(unhooked, ", "))
					}
				})
				return nil
			}
		},
	}
}
