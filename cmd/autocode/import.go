package main

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/pflag"

	"github.com/autocode/autocode/cmd/autocode/internal/term"
	"github.com/autocode/autocode/cmd/autocode/internal/ui"
	"github.com/autocode/autocode/engine"
)

func importCommand() command {
	return command{
		name: "import", args: "SOURCE", least: 1, most: 1,
		summary: "Add a shared file, or another machine's store, to this history",
		details: "`log`, `show` and `blame` then include its turns, marked with where they came from.\n" +
			"None of its commands is run, and importing twice is the same as once.",
		example: "autocode import ../feature.zip\nautocode import /mnt/old-laptop/store",
		declare: func(flags *pflag.FlagSet) action {
			var options engine.ImportOptions
			given := declareImporting(flags, &options)
			return func(ctx context.Context, a *app, args []string) (err error) {
				if args[0] == "" {
					return usagef("the SOURCE is empty")
				} else if options.Workspace, err = findWorkspace(*given); err != nil {
					return err
				}
				return a.answerArrivals(engine.Import(ctx, args[0], options, a.quietHost()))
			}
		},
	}
}

func declareImporting(flags *pflag.FlagSet, options *engine.ImportOptions) (workspace *string) {
	parsedFlag(flags, "signers", "take only what a key in `FILE`, an OpenSSH allowed_signers, has signed", nonBlank, storeIn(&options.Signers))
	return workspaceFlag(flags)
}

func (a *app) answerArrivals(arrivals engine.Arrivals, err error) error {
	for _, skipped := range arrivals.Skipped {
		a.warn(fmt.Sprintf("skipped %s: %s", skipped.Source, skipped.Why))
	}
	if err != nil {
		return err
	}
	a.answer(arrivals, func(out *term.Stream) {
		for _, each := range arrivals.Imported {
			head := term.Escape(fmt.Sprintf("%s  %s from %s", each.Name, ui.Plural(each.Turns, "turn"), each.From))
			out.Printf("Imported %s\n  > %s\n", head, term.Fit(strings.Join(strings.Fields(each.Brief), " "), out.Width()-4))
		}
		if len(arrivals.Imported) == 0 {
			out.Printf("There is nothing new to import.\n")
		}
	})
	return nil
}
