package main

import (
	"context"

	"github.com/spf13/pflag"

	"github.com/autocode/autocode/engine"
)

func resumeCommand() command {
	return command{
		name:    "resume",
		summary: "Continue after a pause or a crash",
		details: "To change a check of the plan, send the plan back with feedback.\nOn a replay it only continues the replay.",
		example: "autocode resume --role builder.effort=high\nautocode resume --setup 'npm ci'",
		declare: func(flags *pflag.FlagSet) action {
			var correction engine.Correction
			routes := declareRoutes(flags)
			parsedFlag(flags, "check", "`CMD` takes the place of the run's --check commands; repeat the flag for more", nonBlank, appendTo(&correction.Checks))
			parsedFlag(flags, "setup", "`CMD` takes the place of the run's set-up", optionalText, storeIn(&correction.Setup))
			parsedFlag(flags, "max-cost", "let the whole run cost `USD` (default: as much again)", engine.ParseCost, storeIn(&correction.MaxCost))
			return decisionAction(flags, nil, func(ctx context.Context, run *engine.TaskRun, _ []string) error {
				correction.Roles = routes.changes()
				return run.Resume(ctx, correction)
			})
		},
	}
}
