package main

import (
	"context"
	"errors"
	"strings"

	"github.com/spf13/pflag"

	"github.com/autocode/autocode/cmd/autocode/internal/term"
	"github.com/autocode/autocode/cmd/autocode/internal/ui"
	"github.com/autocode/autocode/engine"
	"github.com/autocode/autocode/events"
)

const finalChecksUsage = "take earlier rounds of checks as recorded, and run only the last again"

var errNoFinalChecks error = usageError{errors.New("--recorded-checks runs no check, so it does not go with --final-checks")}

func replayCommand() command {
	return command{
		name: "replay", args: "[SOURCE]", most: 1, newestByDefault: true,
		summary: "Export a recording, or replay one with no model call",
		details: "Fresh checks run the recording's code, in a sandbox unless you made the recording.\nThe exit status is 0 if the recorded outcome was reproduced, and 3 for\n" +
			"REPLAY_REFUSED.",
		example: "autocode replay .autocode/runs/login --export ../login-recording\n" +
			"autocode replay ../login-recording --into ../again/.autocode/runs/replay",
		replays: true,
		declare: func(flags *pflag.FlagSet) action {
			var options engine.ReplayOptions
			export := flags.String("export", "", "write a recording into the new `DIR`")
			flags.StringVar(&options.Into, "into", "", "replay into `RUN`, which is WORKSPACE/.autocode/runs/NAME in a new workspace")
			flags.BoolVar(&options.RecordedChecks, "recorded-checks", false, "simulate: run nothing, and so prove nothing")
			flags.BoolVar(&options.FinalChecks, "final-checks", false, finalChecksUsage)
			flags.Func("expect", "refuse a recording whose SHA-256 is not `DIGEST`, and do not ask", func(text string) error {
				options.Expect = &events.Digest{}
				return options.Expect.UnmarshalText([]byte(strings.ToLower(text)))
			})
			supplies := declareSupplies(flags)
			return func(ctx context.Context, a *app, args []string) error {
				if (*export == "") == (options.Into == "") {
					return usagef("replay needs either --export or --into")
				}
				if options.RecordedChecks && options.FinalChecks {
					return errNoFinalChecks
				}
				for _, name := range []string{"recorded-checks", "final-checks", "expect", "setup", "copy-in", "pass-env", "allow", "sandbox", "no-sandbox", "network"} {
					if *export != "" && flags.Changed(name) {
						return usagef("--%s goes with --into, and not with --export", name)
					}
				}
				return a.withHistory(ctx, args[0], func(history *engine.History) error {
					if *export != "" {
						return a.export(ctx, history, *export)
					}
					options.Supplies, options.Confirm = supplies.Supplies, a.confirm(ctx, supplies.yes || options.Expect != nil)
					run, err := engine.Replay(ctx, history, options, a.narratingHost(a.progressOut()))
					if err != nil {
						return err
					}
					defer run.Close()
					return a.drive(ctx, a.progressOut(), run)
				})
			}
		},
	}
}

func (a *app) export(ctx context.Context, history *engine.History, dir string) error {
	result, err := history.Export(ctx, dir, a.quietHost())
	if err != nil {
		return err
	}
	for _, secret := range ui.DescribeSecrets(result.Secrets) {
		a.warn("the recording holds what looks like a secret: " + secret)
	}
	result.Secrets = ui.NeverNull(result.Secrets)
	a.answer(struct {
		Mode string `json:"mode"`
		engine.Export
	}{"export", result}, func(out *term.Stream) {
		out.Printf("Exported %s to %s\n  recording %s\n", ui.Plural(len(history.Events()), "event"), dir, result.Digest)
	})
	out := a.progressOut()
	if result.NamesAuthor {
		out.Printf("It holds the Git commit on which the run began, which names its author.\n")
	}
	out.Printf("It holds every version of the source, unmasked. Inspect it before sharing:\n  %s\n", ui.CommandLine("journal", "scan", dir))
	return nil
}
