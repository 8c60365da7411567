package main

import (
	"context"
	"strings"

	"github.com/spf13/pflag"

	"github.com/autocode/autocode/cmd/autocode/internal/term"
	"github.com/autocode/autocode/cmd/autocode/internal/ui"
	"github.com/autocode/autocode/engine"
)

func pushCommand() command {
	return command{
		name: "push", args: "[RANGE]", most: 1,
		summary: "Send a branch's history to the team's Git remote",
		details: "It does as `share`, shows what will go, asks, and puts the file under one ref in\n" +
			"refs/autocode/. Anyone who can fetch from the remote can read it. No branch moves.\n" +
			"The default is this branch since the remote's default branch.",
		example: "autocode push --check 'make test'\nautocode push main..HEAD --no-transcripts --dry-run",
		declare: func(flags *pflag.FlagSet) action {
			var options engine.PushOptions
			parsedFlag(flags, "remote", "push to the remote `NAME` (default: the one that Git would push to)", nonBlank, storeIn(&options.Remote))
			flags.BoolVarP(&options.DryRun, "dry-run", "n", false, "show what would go, and send nothing")
			supplies := declareSharing(flags, &options.Share)
			flags.Lookup("yes").Usage = "do not ask"
			given := workspaceFlag(flags)
			return func(ctx context.Context, a *app, args []string) (err error) {
				asking := !supplies.yes && !options.DryRun
				if len(args) > 0 && !engine.IsRange(args[0]) {
					return usagef("%q is no RANGE, such as main..HEAD; to name a remote, use --remote", args[0])
				} else if asking && a.Person() == nil {
					return usagef("push sends prompts and transcripts to the remote, and there is no terminal to ask on; see what would go with --dry-run, and send it with --yes")
				}
				if options.Workspace, err = findWorkspace(*given); err != nil {
					return err
				}
				options.Range = strings.Join(args, "")
				options.Share.Verify.Supplies, options.Share.Verify.Confirm = supplies.Supplies, a.confirm(ctx, true)
				options.Confirm = func(planned engine.Pushed) error { return a.confirmPush(ctx, planned, options.Share, asking) }
				return a.push(ctx, options)
			}
		},
	}
}

func (a *app) push(ctx context.Context, options engine.PushOptions) error {
	pushed, err := engine.Push(ctx, options, a.checkingHost())
	if err != nil {
		return a.explainShared(pushed.Shared, options.Share, err)
	}
	pushed.Secrets = ui.NeverNull(pushed.Secrets)
	a.answer(pushed, func(out *term.Stream) {
		if !pushed.Sent {
			out.Printf("This was a dry run, and nothing was sent.\n")
			return
		}
		out.Printf("Pushed %s\n  recording %s\nOthers get it with `autocode pull`. To take it back:\n  %s\n",
			pushed.Ref, pushed.Digest, engine.CommandLine("git", "push", pushed.Remote, "--delete", pushed.Ref))
	})
	return nil
}

// confirmPush shows all that will go.
func (a *app) confirmPush(ctx context.Context, planned engine.Pushed, options engine.ShareOptions, asking bool) error {
	a.Status(nil)
	if err := a.explainShared(planned.Shared, options, nil); err != nil {
		return err
	}
	out := a.progressOut()
	if asking {
		out = a.Person()
	}
	out.Printf("To %s, where anyone who can fetch can read it: %s of %s, %s.\n", planned.Remote, ui.Plural(len(planned.Turns), "turn"), planned.Range, term.Size(planned.Size))
	for _, turn := range planned.Turns {
		position := term.Escape(turn.Position.String())
		out.Printf("  %s  %s\n", out.Paint(term.Yellow, position), term.Fit(strings.Join(strings.Fields(turn.Prompt), " "), out.Width()-len(position)-4))
	}
	if options.NoTranscripts {
		out.Printf("It holds their prompts, their commands and each version of the files.\n")
	} else {
		out.Printf("It holds their prompts and each version of the files. It also holds the agents' messages and\ntheir tools' output, which --no-transcripts drops.\n")
	}
	printExtraPaths(out, planned.Shared)
	if planned.Verified {
		out.Printf("%s its checks pass away from your workspace.\n", out.Paint(term.Green, "Verified:"))
	} else {
		out.Printf("%s %s.\n", out.Paint(term.Red, "Not verified:"), planned.NotVerified)
	}
	if !asking {
		return nil
	}
	return a.goOn(ctx, "nothing was sent")
}
