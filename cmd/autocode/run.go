package main

import (
	"context"
	"strconv"

	"github.com/spf13/pflag"

	"github.com/autocode/autocode/engine"
)

func runCommand() command {
	return command{
		name: "run", args: "BRIEF", most: 1,
		summary: "Start a task, and advance until it ends or needs a person",
		details: "On a terminal it asks its questions in place. Elsewhere it exits 4 and prints\n" +
			"the next command. The flags' defaults can be set in .autocode/config.toml.",
		example: `autocode run "Add a --verbose flag" --provider claude --check 'go test ./...'`,
		declare: func(flags *pflag.FlagSet) action {
			briefFile := flags.String("brief-file", "", "read the brief from `FILE`, or from stdin if that is -")
			task := declareTask(flags)
			routes := declareRoutes(flags)
			declareAgentPolicy(flags, &task.Settings)
			return func(ctx context.Context, a *app, args []string) (err error) {
				if *briefFile == "-" {
					*briefFile = "/dev/stdin"
				}
				switch {
				case (*briefFile == "") == (len(args) == 0):
					return usagef("run needs either a BRIEF or --brief-file")
				case *briefFile != "":
					if task.Brief, err = engine.ReadBrief(*briefFile); err != nil {
						return err
					}
				default:
					if task.Brief, err = nonBlank(args[0]); err != nil {
						return usagef("the brief is empty")
					}
				}
				task.Settings.Provider, task.Settings.Model, task.Settings.Roles = routes.provider, routes.model, routes.roles
				run, err := engine.Start(ctx, *task, a.narratingHost(a.progressOut()))
				if err != nil {
					return err
				}
				defer run.Close()
				return a.drive(ctx, a.progressOut(), run)
			}
		},
	}
}

// declareTask declares the flags that `run` and `record` share.
func declareTask(flags *pflag.FlagSet) *engine.Task {
	task := &engine.Task{}
	s := &task.Settings
	flags.StringVar(&s.Name, "name", "", "the run's `NAME` (default: the date and time)")
	flags.StringVar(&task.Workspace, "workspace", "", workspaceUsage)
	parsedFlag(flags, "check", "`CMD` must exit 0 after each build; repeat the flag for more", nonBlank, appendTo(&s.Checks))
	parsedFlag(flags, "setup", "run `CMD` before each round of checks", optionalText, storeIn(&s.Setup))
	parsedFlag(flags, "check-timeout", "the `DURATION` that one check may take (default 15m)", parseDuration, storeIn(&s.CheckTimeout))
	parsedFlag(flags, "include", "also record files that match `GLOB`, as in .gitignore", nonBlank, appendTo(&s.Include))
	parsedFlag(flags, "exclude", "do not record files that match `GLOB`", nonBlank, appendTo(&s.Exclude))
	return task
}

func declareAgentPolicy(flags *pflag.FlagSet, s *engine.Settings) {
	parsedFlag(flags, "workflow", "pin the workflow to `NAME`: build, bugfix, direct, review or discuss", engine.ParseWorkflow, storeIn(&s.Workflow))
	parsedFlag(flags, "max-builds", "pause after `N` builds of one milestone (default 5)", parseAtLeast(1), storeIn(&s.MaxBuilds))
	parsedFlag(flags, "max-plan-reviews", "bring the plan to a person after `N` reviews (default 2)", parseAtLeast(1), storeIn(&s.MaxPlanReviews))
	parsedFlag(flags, "max-cost", "pause once the agents report a cost of `USD`", engine.ParseCost, storeIn(&s.MaxCost))
	parsedFlag(flags, "timeout", "the `DURATION` that one dispatch may take (default 1h)", parseDuration, storeIn(&s.Timeout))
	parsedFlag(flags, "protect", "fail a build that changes a file matching `GLOB` (not exportable)", nonBlank, appendTo(&s.Protect))
	parsedFlag(flags, "protect-check", "add `CMD` as a check that no plan can drop (not exportable)", nonBlank, appendTo(&s.ProtectChecks))
	parsedFlag(flags, "visual-ref", "hand the design file or link `REF` to the agents (not exportable)", nonBlank, appendTo(&s.VisualRefs))
	flags.BoolFunc("progressive", "ask for approval again before each further milestone", func(text string) error {
		on, err := strconv.ParseBool(text)
		s.Progressive = &on
		return err
	})
}
