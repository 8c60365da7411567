package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"github.com/autocode/autocode/cmd/autocode/internal/term"
	"github.com/autocode/autocode/cmd/autocode/internal/ui"
	"github.com/autocode/autocode/engine"
)

// turnsShown is how many turns `log` prints for a person, unless told otherwise.
const turnsShown = 20

func turnLogCommand() command {
	return command{
		name: "log", args: "[RANGE] [PATH]", most: 2,
		summary: "Show what agents did here, newest turn first",
		details: "It covers every session in the repository's worktrees, and this workspace's task runs.\n" +
			"With PATH, it shows the turns that changed that file or folder. With a RANGE such as\n" +
			"main..HEAD, it shows the turns that are the history of those commits.",
		example:   "autocode log src/login.go --since 7d\nautocode log main..HEAD",
		onlyReads: true, paged: true,
		declare: func(flags *pflag.FlagSet) action {
			var options engine.LogOptions
			flags.StringVar(&options.Grep, "grep", "", "only turns with `TEXT` in the prompt, the answer or a call")
			flags.StringVar(&options.Agent, "agent", "", "only turns of the agent `NAME`")
			flags.StringVar(&options.Branch, "branch", "", "only turns taken on the branch `NAME`")
			parsedFlag(flags, "since", "only turns since `WHEN`: a duration such as 2h or 7d, or a date", parseSince, storeIn(&options.Since))
			parsedFlag(flags, "limit", "at most `N` turns, or with 0 all (default 20, and with --json all)", parseAtLeast(0), storeIn(&options.Limit))
			allCalls := flags.Bool("calls", false, "also list the calls that changed nothing")
			watch := flags.BoolP("watch", "w", false, "list calls, oldest first, and go on printing them as they end")
			given := workspaceFlag(flags)
			return func(ctx context.Context, a *app, args []string) error {
				workspace, err := findWorkspace(*given)
				if err != nil {
					return err
				}
				if len(args) > 0 && isRange(args[0]) && flags.ArgsLenAtDash() != 0 {
					options.Range, args = args[0], args[1:]
				}
				if len(args) > 1 {
					return usagef("log has no use for %q; give at most a RANGE and one PATH", args[1])
				} else if len(args) > 0 {
					if options.Path, err = pathInWorkspace(workspace, args[0]); err != nil {
						return err
					}
				}
				if (!a.json && options.Range == "" || *watch) && !flags.Changed("limit") {
					options.Limit = turnsShown
				}
				if *watch {
					return a.watchLog(ctx, workspace, options)
				}
				detail := ui.ChangingCalls
				if *allCalls {
					detail = ui.AllCalls
				}
				turns, err := readLog(ctx, workspace, options, a.quietHost())
				if err != nil {
					return err
				}
				if len(turns) == 0 && len(args) > 0 && flags.ArgsLenAtDash() < 0 && namesTurns(ctx, workspace, args[0]) {
					return usagef("log takes a RANGE such as main..HEAD, or a PATH; `autocode show` takes a commit or position such as %s", args[0])
				}
				a.answer(struct {
					Turns []engine.Turn `json:"turns"`
				}{ui.NeverNull(turns)}, func(out *term.Stream) {
					for _, turn := range turns {
						ui.PrintTurn(out, turn, workspace, detail)
					}
					switch narrowed := options.Path+options.Grep+options.Agent+options.Branch != "" || !options.Since.IsZero(); {
					case len(turns) == 0 && narrowed:
						out.Printf("No turn matches.\n")
					case len(turns) == 0 && options.Range != "":
						out.Printf(noTurnBehind, options.Range)
					case len(turns) == 0:
						out.Printf(nothingRecorded)
					case len(turns) == options.Limit:
						out.Printf("There may be older turns; --limit 0 shows them all.\n")
					}
				})
				return nil
			}
		},
	}
}

// readLog is [engine.Log] for a path that may be a pattern.
func readLog(ctx context.Context, workspace string, options engine.LogOptions, host engine.Host) ([]engine.Turn, error) {
	if !isPattern(options.Path) {
		return engine.Log(ctx, workspace, options, host)
	}
	wanted, limit := among([]string{options.Path}), options.Limit
	options.Path, options.Limit = "", 0
	turns, err := engine.Log(ctx, workspace, options, host)
	if turns = slices.DeleteFunc(turns, func(turn engine.Turn) bool { return !slices.ContainsFunc(turn.Paths, wanted) }); limit > 0 {
		turns = turns[:min(len(turns), limit)]
	}
	return turns, err
}

// namesTurns reports whether what was typed is no file, but a commit or a position.
func namesTurns(ctx context.Context, workspace, typed string) bool {
	_, absent := os.Lstat(typed)
	return absent != nil && (strings.Contains(typed, "turn#") || engine.IsCommit(ctx, workspace, typed))
}

func parseSince(text string) (time.Time, error) {
	for _, layout := range []string{time.DateOnly, time.RFC3339} {
		if since, err := time.ParseInLocation(layout, text, time.Local); err == nil {
			return since, nil
		}
	}
	age, err := parseAge(text)
	if err != nil {
		return time.Time{}, errors.New("it must be a duration such as 2h or 7d, or a date such as 2026-01-31")
	}
	return time.Now().Add(-age), nil
}

// pathInWorkspace turns a path as the user typed it, which need not exist, into one that is relative to the workspace.
func pathInWorkspace(workspace, typed string) (string, error) {
	real := func(path string) string { // The last name is kept, since it may be a link that was recorded as one.
		path, _ = filepath.Abs(path)
		if dir, err := filepath.EvalSymlinks(filepath.Dir(path)); err == nil {
			return filepath.Join(dir, filepath.Base(path))
		}
		return path
	}
	top := filepath.Dir(real(filepath.Join(workspace, "any")))
	for _, path := range []string{typed, filepath.Join(workspace, typed)} {
		if relative, err := filepath.Rel(top, real(path)); err == nil && filepath.IsLocal(relative) {
			return filepath.ToSlash(relative), nil
		} else if !filepath.IsLocal(typed) {
			break
		}
	}
	return "", fmt.Errorf("%s is outside the workspace %s", typed, workspace)
}
