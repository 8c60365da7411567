package main

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/pflag"

	"github.com/autocode/autocode/cmd/autocode/internal/term"
	"github.com/autocode/autocode/cmd/autocode/internal/ui"
	"github.com/autocode/autocode/engine"
)

func shareCommand() command {
	return command{
		name: "share", args: "[SOURCE | RANGE]", most: 1, newestByDefault: true,
		summary: "Write one file that is safe to send, and verify it first",
		details: "Any command that takes a SOURCE reads it. Nothing is written if it would hold a\n" +
			"secret, or if checks that passed do not pass away from your workspace.\n" +
			"A RANGE gives one thin file for all the sessions behind those commits.",
		example: "autocode share main..HEAD --out ../feature.zip --check 'make test'\n" +
			"autocode share --out ../login.zip --thin --sign ~/.ssh/id_ed25519\n" +
			"autocode share login --out ../bug.zip --redact --without 'notes/' --no-transcripts",
		declare: func(flags *pflag.FlagSet) action {
			var options engine.ShareOptions
			flags.StringVar(&options.Out, "out", "", "write the new `FILE.zip`")
			flags.BoolVar(&options.Thin, "thin", false, "leave out what the reader has in the commit on which the run began")
			parsedFlag(flags, "base", "make it thin against `REV` instead", nonBlank, storeIn(&options.Base))
			flags.BoolVar(&options.Full, "full", false, "make a RANGE's file whole, for a reader without the repository")
			supplies := declareSharing(flags, &options)
			return func(ctx context.Context, a *app, args []string) error {
				switch {
				case options.Out == "":
					return usagef("share needs --out")
				case options.Full && (options.Thin || options.Base != ""):
					return usagef("--full goes with neither --thin nor --base")
				case len(options.Checks) > 0 && !isRange(args[0]):
					return usagef("--check goes with a RANGE, such as main..HEAD; for a session, run `autocode check` first")
				}
				return a.withHistory(ctx, args[0], func(history *engine.History) error {
					options.Verify.Supplies, options.Verify.Confirm = supplies.Supplies, a.confirm(ctx, supplies.yes || history.IsRun() || history.IsRange())
					return a.share(ctx, history, options, supplies)
				})
			}
		},
	}
}

// declareSharing adds the flags that say what goes into a shared file, and how it is checked.
func declareSharing(flags *pflag.FlagSet, options *engine.ShareOptions) *supplyFlags {
	parsedFlag(flags, "check", "require `CMD` to pass on a RANGE's last commit (default: the configured checks, or else the last ones)", nonBlank, appendTo(&options.Checks))
	flags.BoolVar(&options.Redact, "redact", false, "mask secrets everywhere, in source too")
	parsedFlag(flags, "without", "drop the paths that `GLOB` matches from every tree", nonBlank, appendTo(&options.Without))
	flags.BoolVar(&options.NoTranscripts, "no-transcripts", false, "drop the agents' messages and their tools' output")
	flags.BoolVar(&options.AllowSecrets, "allow-secrets", false, "write it though it holds what looks like a secret")
	parsedFlag(flags, "sign", "sign it with the SSH key in the file `KEY`", nonBlank, storeIn(&options.Sign))
	flags.BoolVar(&options.NoVerify, "no-verify", false, "do not verify the file; a RANGE's --check still runs, to be recorded")
	supplies := declareVerifying(flags)
	flags.Lookup("setup").Usage = "put `CMD` into the file, in place of the recorded set-up"
	return supplies
}

// explainShared adds advice to the error of a file that would hold a secret, and warns of what one that was made holds.
func (a *app) explainShared(shared engine.Shared, options engine.ShareOptions, err error) error {
	if errors.Is(err, engine.ErrSecrets) {
		advice := "Add --allow-secrets if they are harmless, --without PATH to drop a file, or --redact to mask them.\nChecks and a commit may need the files as they are."
		if shared.OnlyInBase {
			advice = "Add --thin: they are all in the commit on which the run began, which its reader has.\nFor a reader without the repository, add --allow-secrets if they are harmless."
		} else if options.Redact {
			advice = "Redaction could not remove this. Add --without PATH or --no-transcripts, or --allow-secrets if it is harmless."
		}
		return fmt.Errorf("%w, so nothing was written:\n  %s\n%s", err, strings.Join(ui.DescribeSecrets(shared.Secrets), "\n  "), advice)
	} else if err != nil {
		return err
	}
	for _, secret := range ui.DescribeSecrets(shared.Secrets) {
		a.warn("the file holds what looks like a secret: " + secret)
	}
	if len(options.Without) > 0 && !options.NoTranscripts {
		a.warn("a transcript may still quote a dropped file; --no-transcripts drops those too")
	}
	return nil
}

// printExtraPaths lists what a reader would not expect to find.
func printExtraPaths(out *term.Stream, shared engine.Shared) {
	if len(shared.ExtraPaths) > 0 {
		out.Printf("It holds files that neither the base nor HEAD has. --without PATH drops one:\n")
	}
	for _, path := range shared.ExtraPaths {
		out.Printf("  %s\n", path)
	}
}

func (a *app) share(ctx context.Context, history *engine.History, options engine.ShareOptions, supplies *supplyFlags) error {
	shared, err := engine.Share(ctx, history, options, a.checkingHost())
	if err := a.explainShared(shared, options, err); err != nil {
		return err
	}
	shared.Secrets = ui.NeverNull(shared.Secrets)
	a.answer(shared, func(out *term.Stream) {
		out.Printf("Wrote %s\n  recording %s\n", options.Out, shared.Digest)
		if shared.Base != "" {
			out.Printf("  needs     commit %s\n", shared.Base)
		}
		if shared.NamesAuthor {
			out.Printf("It holds the Git commit on which the run began, which names its author.\n")
		}
		printExtraPaths(out, shared)
		supplies.Setup, supplies.Sandbox = nil, false
		words := []string{"verify", options.Out}
		if shared.Commit != "" {
			words = append(words, "--commit", fmt.Sprintf("%.12s", shared.Commit))
		}
		command := ui.CommandLine(append(words, supplyArguments(supplies.Supplies)...)...)
		switch {
		case shared.Verified:
			out.Printf("%s its checks pass away from your workspace. To see that for themselves, its reader runs:\n  %s\n", out.Paint(term.Green, "Verified:"), command)
		case shared.NeedsSupplies:
			out.Printf("%s %s:\n  %s\n", out.Paint(term.Yellow, "Not verified:"), shared.NotVerified, command)
		default:
			out.Printf("%s %s.\n", out.Paint(term.Red, "Not verified:"), shared.NotVerified)
		}
	})
	return nil
}
