package main

import (
	"context"
	"errors"

	"github.com/spf13/pflag"

	"github.com/autocode/autocode/cmd/autocode/internal/term"
	"github.com/autocode/autocode/cmd/autocode/internal/ui"
	"github.com/autocode/autocode/engine"
)

func verifyCommand() command {
	return command{
		name: "verify", args: "[SOURCE]", most: 1, newestByDefault: true,
		summary: "Prove a recording's checks here, in a sandbox",
		details: "It replays in a scratch folder, runs the last round of checks, and leaves nothing\n" +
			"behind. It exits 0 only if they pass on the final tree, and 3 for REPLAY_REFUSED.",
		example: "autocode verify ../login.zip --commit HEAD --markdown",
		replays: true,
		declare: func(flags *pflag.FlagSet) action {
			var options engine.VerifyOptions
			parsedFlag(flags, "commit", "also ask that the final tree is that of `REV`, in the current repository", nonBlank, storeIn(&options.Commit))
			parsedFlag(flags, "signers", "also ask for a signature by a key in `FILE`, an OpenSSH allowed_signers", nonBlank, storeIn(&options.Signers))
			markdown := flags.Bool("markdown", false, "print a short summary for a pull request")
			supplies := declareVerifying(flags, &options)
			return func(ctx context.Context, a *app, args []string) error {
				switch {
				case options.NoSandbox && supplies.Sandbox:
					return errTwoSandboxFlags
				case *markdown && a.json:
					return usagef("--markdown and --json cannot both be printed")
				}
				a.reserveOut = *markdown
				options.Supplies, options.Confirm = supplies.Supplies, a.confirm(ctx, supplies.yes)
				return a.withHistory(ctx, args[0], func(history *engine.History) error {
					found, err := engine.Verify(ctx, history, options, a.checkingHost())
					return a.concludeVerification(found, err, *markdown)
				})
			}
		},
	}
}

var errTwoSandboxFlags = usageError{errors.New("--sandbox and --no-sandbox contradict each other")}

// declareVerifying adds the flags that say how the checks run.
func declareVerifying(flags *pflag.FlagSet, options *engine.VerifyOptions) *supplyFlags {
	flags.BoolVar(&options.NoSandbox, "no-sandbox", false, "run the recording's code with no sandbox")
	supplies := declareSupplies(flags)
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
