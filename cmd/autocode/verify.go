package main

import (
	"context"
	"fmt"

	"github.com/spf13/pflag"

	"github.com/autocode/autocode/cmd/autocode/internal/term"
	"github.com/autocode/autocode/cmd/autocode/internal/ui"
	"github.com/autocode/autocode/engine"
)

func verifyCommand() command {
	return command{
		name: "verify", args: "[SOURCE]", most: 1,
		summary: "Prove a recording's checks here, in a sandbox",
		details: "It replays in a scratch folder, runs the last round of checks, and leaves nothing\n" +
			"behind. It exits 0 only if they pass on the final tree or the commit, and 3 for\nREPLAY_REFUSED. If the change altered tests, they also run as the base had them.\n" +
			"With --commit and no SOURCE, it takes the newest history that ends on that commit's\nfiles, pulled ones included.",
		example: "autocode verify ../login.zip --commit HEAD --markdown",
		replays: true,
		declare: func(flags *pflag.FlagSet) action {
			var options engine.VerifyOptions
			parsedFlag(flags, "commit", "run the checks on `REV` of the current repository, whose files must be the final ones", nonBlank, storeIn(&options.Commit))
			parsedFlag(flags, "base", "take the required checks and the earlier tests from `REV` (default: where the recording began)", nonBlank, storeIn(&options.Base))
			parsedFlag(flags, "check", "also require `CMD` to pass", nonBlank, appendTo(&options.Checks))
			flags.BoolVar(&options.Strict, "strict", false, "fail if the change passes only with its own changes to the tests")
			parsedFlag(flags, "signers", "also ask for a signature by a key in `FILE`, an OpenSSH allowed_signers", nonBlank, storeIn(&options.Signers))
			markdown := flags.Bool("markdown", false, "print a short summary for a pull request")
			supplies := declareVerifying(flags)
			return func(ctx context.Context, a *app, args []string) error {
				if *markdown && a.json {
					return usagef("--markdown and --json cannot both be printed")
				}
				a.reserveOut = *markdown
				options.Supplies, options.Confirm = supplies.Supplies, a.confirm(ctx, supplies.yes)
				source, err := a.sourceToProve(ctx, args, options.Commit, options.Base)
				if err != nil {
					return a.concludeVerification(engine.Verification{}, err, *markdown)
				}
				return a.withHistory(ctx, source, func(history *engine.History) error {
					found, err := engine.Verify(ctx, history, options, a.checkingHost())
					return a.concludeVerification(found, err, *markdown)
				})
			}
		},
	}
}

// sourceToProve returns the SOURCE that was given, or else the history of a commit, or else the newest.
func (a *app) sourceToProve(ctx context.Context, args []string, commit, base string) (string, error) {
	if len(args) > 0 {
		return args[0], nil
	}
	workspace, err := findWorkspace("")
	if err != nil || commit == "" {
		return findRun(ctx, "", "")
	}
	dir, err := engine.FindByCommit(ctx, workspace, commit, base, a.quietHost())
	if err != nil || dir != "" {
		return ui.ShortPath(dir), err
	}
	// Git may have converted its files, and else the refusal says how they differ.
	if dir, err = findRun(ctx, "", ""); err != nil {
		return "", fmt.Errorf("no history here ends on the files of %s; its author runs `autocode push` after their last commit, and you run `autocode pull`", commit)
	}
	return dir, nil
}

// declareVerifying adds the flags that say how the checks run.
func declareVerifying(flags *pflag.FlagSet) *supplyFlags {
	supplies := declareSupplies(flags)
	flags.Lookup("no-sandbox").Usage = "run the recording's code with no sandbox"
	flags.Lookup("sandbox").Usage = "run the recording's code in the sandbox, which is the default"
	return supplies
}

// checkingHost tells of the checks and of trouble, and not of each replayed event.
func (a *app) checkingHost() engine.Host {
	host := a.narratingHost(a.progressOut())
	host.Observer.Event = nil
	return host
}

func (a *app) concludeVerification(found engine.Verification, failure error, markdown bool) error {
	switch {
	case markdown:
		a.Status(nil)
		a.Out.Printf("%s", term.Safe(ui.VerificationMarkdown(found, failure)))
	case failure == nil:
		a.answer(found, func(out *term.Stream) { ui.PrintVerification(out, found) })
	}
	if failure == nil && !found.Proved {
		return exitError
	}
	return failure
}
