package main

import (
	"context"

	"github.com/spf13/pflag"

	"github.com/autocode/autocode/cmd/autocode/internal/term"
	"github.com/autocode/autocode/cmd/autocode/internal/ui"
	"github.com/autocode/autocode/engine"
)

func blameCommand() command {
	return command{
		name: "blame", args: "PATH", least: 1, most: 1,
		summary: "Show which call of which agent wrote each line of a file",
		details: "A line that no call wrote is `outside`, or `earlier` if it was there when recording\n" +
			"began. A checkout, a stash or an undo takes no credit for the lines that it puts back.",
		example:   "autocode blame src/login.go",
		onlyReads: true,
		declare: func(flags *pflag.FlagSet) action {
			given := workspaceFlag(flags)
			return func(ctx context.Context, a *app, args []string) error {
				workspace, err := findWorkspace(*given)
				if err != nil {
					return err
				}
				path, err := pathInWorkspace(workspace, args[0])
				if err != nil {
					return err
				}
				lines, err := engine.Blame(ctx, workspace, path, a.quietHost())
				if err != nil {
					return err
				}
				a.answer(struct {
					Lines []engine.BlamedLine `json:"lines"`
				}{lines}, func(out *term.Stream) { ui.PrintBlame(out, lines) })
				return nil
			}
		},
	}
}
