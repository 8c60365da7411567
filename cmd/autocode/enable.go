package main

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/spf13/pflag"

	"github.com/autocode/autocode/cmd/autocode/internal/term"
	"github.com/autocode/autocode/engine"
)

type enabledAgent struct {
	engine.HookedAgent
	// Skill is the file of the skill, if that was installed.
	Skill string `json:"skill,omitempty"`
}

func enableCommand() command {
	return command{
		name:    "enable",
		summary: "Record every session of your own agent in this repository",
		details: "It adds hooks to each agent's settings and keeps the rest of them. From then on,\n" +
			"start the agent as you always do. History is kept in $XDG_STATE_HOME/autocode.",
		example: "autocode enable --agent claude",
		declare: func(flags *pflag.FlagSet) action {
			var options engine.EnableOptions
			parsedFlag(flags, "agent", "install hooks for `NAME`: "+strings.Join(engine.Agents(), ", ")+" (default: all that are found)", nonBlank, appendTo(&options.Agents))
			skill := flags.Bool("skill", false, "also install a skill that tells the agent about log, show, bisect and undo")
			scope := declareScope(flags, "record every repository")
			return func(ctx context.Context, a *app, _ []string) (err error) {
				if options.Workspace, err = scope(); err != nil {
					return err
				}
				if options.Binary, err = ownPath(); err != nil {
					return err
				}
				hooked, err := engine.Enable(ctx, options, a.quietHost())
				if err != nil {
					return err
				}
				agents := make([]enabledAgent, len(hooked))
				for i, agent := range hooked {
					if agents[i].HookedAgent = agent; *skill {
						if agents[i].Skill, err = engine.InstallSkill(agent.Agent, options.Binary, a.quietHost()); err != nil {
							a.warn(fmt.Sprintf("%s has its hooks, but no skill: %v", agent.Agent, err))
						}
					}
				}
				a.answer(struct {
					Agents    []enabledAgent `json:"agents"`
					Workspace string         `json:"workspace,omitempty"`
				}{agents, options.Workspace}, func(out *term.Stream) {
					for _, agent := range agents {
						out.Printf("%-9s hooks in %s\n", agent.Agent, agent.File)
						if agent.Skill != "" {
							out.Printf("          skill in %s\n", agent.Skill)
						}
						if agent.Advice != "" {
							out.Printf("%s\n", term.Block("          ", agent.Advice))
						}
					}
					out.Printf("Recording %s. Start your agent anew and work as usual. Then:\n  autocode log\n", cmp.Or(options.Workspace, "every repository"))
				})
				return nil
			}
		},
	}
}

// declareScope declares --all and --workspace. The function that it returns gives the workspace, or "" for all.
func declareScope(flags *pflag.FlagSet, allUsage string) func() (string, error) {
	all, given := flags.Bool("all", false, allUsage), workspaceFlag(flags)
	return func() (string, error) {
		if *all && *given != "" {
			return "", usagef("--all and --workspace do not go together")
		} else if *all {
			return "", nil
		}
		return findWorkspace(*given)
	}
}

// ownPath is the path by which hooks call this program. The one on PATH is preferred,
// because a package manager keeps that link while it moves the file at each upgrade.
func ownPath() (string, error) {
	own, err := os.Executable()
	if err != nil {
		return "", fmt.Errorf("find this program's own path: %w", err)
	}
	if onPath, err := exec.LookPath("autocode"); err == nil && filepath.IsAbs(onPath) {
		ownInfo, ownErr := os.Stat(own)
		if info, err := os.Stat(onPath); err == nil && ownErr == nil && os.SameFile(info, ownInfo) {
			return onPath, nil
		}
	}
	return own, nil
}
