package main

import (
	"context"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/autocode/autocode/cmd/autocode/internal/term"
	"github.com/autocode/autocode/engine"
)

func doctorCommand() command {
	return command{
		name:    "doctor",
		summary: "Report what is installed, configured and usable",
		details: "It calls no model, so it cannot tell whether an agent is logged in.\nIt exits 1 if something is broken.",
		example: "autocode doctor",
		declare: func(flags *pflag.FlagSet) action {
			given := workspaceFlag(flags)
			return func(ctx context.Context, a *app, _ []string) error {
				workspace, err := findWorkspace(*given)
				if err != nil {
					return err
				}
				found := engine.Doctor(ctx, workspace, a.host(engine.Observer{}))
				healthy := !slices.ContainsFunc(found, func(d engine.Diagnosis) bool { return d.Health == engine.HealthBroken })
				a.answer(struct {
					OK        bool               `json:"ok"`
					Diagnoses []engine.Diagnosis `json:"diagnoses"`
				}{healthy, found}, func(out *term.Stream) {
					styles := map[engine.Health]term.Style{engine.HealthOK: term.Green, engine.HealthAbsent: term.Dim, engine.HealthWarning: term.Yellow, engine.HealthBroken: term.Red}
					for _, d := range joinRoles(found) {
						out.Printf("%s %-19s %s\n", out.Paint(styles[d.Health], term.Safe(d.Health + "     ")[:7]), d.Subject, d.Detail)
					}
				})
				if !healthy {
					return exitError
				}
				return nil
			}
		},
	}
}

// joinRoles gives a task's roles one row where they are all alike, since only `autocode run` has any.
func joinRoles(found []engine.Diagnosis) []engine.Diagnosis {
	isRole := func(d engine.Diagnosis) bool { return d.Subject == "roles" || strings.HasPrefix(d.Subject, "role ") }
	first := slices.IndexFunc(found, isRole)
	if first < 0 || slices.ContainsFunc(found, func(d engine.Diagnosis) bool {
		return isRole(d) && (d.Health != found[first].Health || d.Detail != found[first].Detail)
	}) {
		return found
	}
	found = slices.Clone(found)
	found[first].Subject = "autocode run"
	return slices.DeleteFunc(found, isRole)
}
