package main

import (
	"context"

	"github.com/spf13/pflag"

	"github.com/autocode/autocode/cmd/autocode/internal/term"
	"github.com/autocode/autocode/cmd/autocode/internal/ui"
	"github.com/autocode/autocode/engine"
)

func resumeCommand() command {
	return command{
		name: "resume", args: "[NAME]", most: 1,
		summary: "Continue a task after a pause or a crash, or print how to continue a session",
		details: "To change a check of the plan, send the plan back with feedback.\nOn a replay it only continues the replay.",
		example: "autocode resume --role builder.effort=high\nautocode resume --setup 'npm ci'",
		declare: func(flags *pflag.FlagSet) action {
			var correction engine.Correction
			routes := declareRoutes(flags)
			parsedFlag(flags, "check", "`CMD` takes the place of the run's --check commands; repeat the flag for more", nonBlank, appendTo(&correction.Checks))
			parsedFlag(flags, "setup", "`CMD` takes the place of the run's set-up", optionalText, storeIn(&correction.Setup))
			parsedFlag(flags, "max-cost", "let the whole run cost `USD` (default: as much again)", engine.ParseCost, storeIn(&correction.MaxCost))
			task := decisionAction(flags, nil, func(ctx context.Context, run *engine.TaskRun, _ []string) error {
				correction.Roles = routes.changes()
				return run.Resume(ctx, correction)
			})
			return func(ctx context.Context, a *app, args []string) error {
				if len(args) > 0 && flags.Changed("run-dir") {
					return usagef("NAME and --run-dir do not go together")
				} else if len(args) > 0 && (args[0] == "" || flags.Set("run-dir", args[0]) != nil) {
					return usagef("the NAME is empty")
				}
				corrects := len(routes.changes())+len(correction.Checks) > 0 || correction.Setup != nil || correction.MaxCost > 0
				if dir := sessionToResume(ctx, flags); dir != "" && !corrects {
					next, err := engine.ResumeSession(ctx, dir)
					if err == nil {
						a.answer(ui.ContinuationToJSON(next), func(out *term.Stream) { ui.PrintContinuation(out, next) })
					}
					return err
				}
				return task(ctx, a, nil)
			}
		},
	}
}

// sessionToResume returns the folder of the session that the flags pick. It is empty for a task, or if there is an error to tell.
func sessionToResume(ctx context.Context, flags *pflag.FlagSet) (dir string) {
	name, given := flags.Lookup("run-dir").Value.String(), flags.Lookup("workspace").Value.String()
	if name != "" {
		dir, _ = findSource(ctx, name, given)
	} else if workspace, err := findWorkspace(given); err == nil {
		dir, _ = engine.NewestRun(ctx, workspace, engine.Host{})
	}
	if !engine.IsSession(dir) {
		return ""
	}
	return dir
}
