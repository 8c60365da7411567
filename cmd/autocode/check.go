package main

import (
	"context"

	"github.com/spf13/pflag"

	"github.com/autocode/autocode/engine"
)

func checkCommand() command {
	return command{
		name: "check", args: "[SESSION]", most: 1,
		summary: "Run checks on the files as they are, and add the round to a session",
		details: "A session whose checks pass can be replayed and verified to fresh proof. Commands\n" +
			"that are not given come from the configuration, and else from the session's last\nround. It exits 4 if a check fails.\n\nSESSION is the name or folder of a session. The default is the newest here.",
		example: "autocode check --check 'go test ./...'",
		declare: func(flags *pflag.FlagSet) action {
			var options engine.CheckOptions
			parsedFlag(flags, "check", "`CMD` must exit 0; repeat the flag for more", nonBlank, appendTo(&options.Checks))
			flags.Func("setup", "run `CMD` before the checks", func(command string) error {
				options.Setup = &command
				return nil
			})
			given := workspaceFlag(flags)
			return func(ctx context.Context, a *app, args []string) (err error) {
				if len(args) > 0 {
					options.Dir, err = findSource(ctx, args[0], *given)
				} else {
					options.Workspace, err = findWorkspace(*given)
				}
				if err != nil {
					return err
				}
				host := a.narratingHost(a.progressOut())
				host.Observer.Event = nil // The events of a session come only once its round is over.
				session, err := engine.Check(ctx, options, host)
				if err != nil {
					return err
				}
				defer session.Close()
				view, err := session.Status(ctx)
				if err != nil {
					return err
				}
				view.Result = "" // The agent's last answer is no news.
				if a.answerView(a.Out, session.Dir(), view, false); !view.Done {
					return exitWaiting
				}
				return nil
			}
		},
	}
}
