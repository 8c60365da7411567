package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/pflag"

	"github.com/autocode/autocode/cmd/autocode/internal/ui"
	"github.com/autocode/autocode/engine"
)

func showCommand() command {
	return command{
		name: "show", args: "[POSITION | COMMIT]", most: 1,
		summary: "Show a turn, a call or the turns behind a commit, with the patch",
		details: "The default is the newest turn in this worktree. A call is shown with its output.\n" +
			"A commit's turns are found by its lines, so a rebase or a squash loses none.",
		example:   "autocode show\nautocode show claude-3fa9c2d1:turn#2.3\nautocode show HEAD",
		onlyReads: true, paged: true,
		declare: func(flags *pflag.FlagSet) action {
			given := workspaceFlag(flags)
			return func(ctx context.Context, a *app, args []string) error {
				workspace, err := findWorkspace(*given)
				if err != nil {
					return err
				}
				turns, err := a.chooseTurns(ctx, workspace, args, func(engine.Turn) bool { return true })
				if err != nil {
					return err
				}
				if a.json {
					return a.answerInPieces(func(answer *ui.JSONObject) error { return addShownTurns(ctx, answer, turns) })
				}
				if len(turns) == 0 && len(args) > 0 {
					a.Out.Printf(noTurnBehind, args[0])
				} else if len(turns) == 0 {
					a.Out.Printf(nothingRecorded)
				}
				return eachWork(ctx, turns, func(turn engine.Turn, work *engine.Work) error {
					return a.showTurn(ctx, turn, work, workspace, len(args) > 0 && namesCall(args[0]))
				})
			}
		},
	}
}

const nothingRecorded = "Nothing is recorded here yet. `autocode doctor` shows whether recording is on.\n"

const noTurnBehind = "No recorded turn has work in %s. `autocode pull` fetches what others have pushed.\n"

// chooseTurns returns the turns that an argument names. With no argument it returns the newest that is wanted, if there is one.
func (a *app) chooseTurns(ctx context.Context, workspace string, args []string, wanted func(engine.Turn) bool) ([]engine.Turn, error) {
	if len(args) == 0 {
		turn, found, err := engine.NewestTurn(ctx, workspace, wanted, a.quietHost())
		if !found {
			return nil, err
		}
		return []engine.Turn{turn}, err
	}
	position := engine.ParsePosition(args[0])
	switch {
	case engine.IsRange(args[0]) && (position.Run == "" || !strings.Contains(position.At, "#")):
		return engine.Log(ctx, workspace, engine.LogOptions{Range: args[0]}, a.quietHost())
	case engine.IsCommit(ctx, workspace, args[0]):
		return engine.Log(ctx, workspace, engine.LogOptions{Commit: args[0]}, a.quietHost())
	case position.Run == "" && !strings.Contains(position.At, "#"):
		return nil, fmt.Errorf("%q is neither a commit nor the position of a turn or call; `autocode log` shows those", args[0])
	}
	turn, err := engine.TurnAt(ctx, workspace, position, a.quietHost())
	return []engine.Turn{turn}, err
}

func namesCall(typed string) bool {
	_, number, isPosition := strings.Cut(engine.ParsePosition(typed).At, "#")
	return isPosition && strings.Contains(number, ".")
}

func withWork(ctx context.Context, turns []engine.Turn, paths []string, use func(*engine.Work) error) error {
	work, err := engine.WorkOf(ctx, turns, paths...)
	if err != nil {
		return err
	}
	return errors.Join(use(work), work.Close())
}

// eachWork gives use one turn after another, with its work.
func eachWork(ctx context.Context, turns []engine.Turn, use func(engine.Turn, *engine.Work) error) error {
	return withWork(ctx, nil, nil, func(work *engine.Work) error {
		for _, turn := range turns {
			if err := work.Replace(ctx, turn); err != nil {
				return err
			}
			if err := use(turn, work); err != nil {
				return err
			}
		}
		return nil
	})
}

func (a *app) showTurn(ctx context.Context, turn engine.Turn, work *engine.Work, workspace string, oneCall bool) error {
	if ui.PrintTurn(a.Out, turn, workspace, ui.WholeTurn); oneCall {
		if err := a.showCall(ctx, turn.RunDir, turn.Calls[0]); err != nil {
			return err
		}
	}
	_, err := ui.PreviewChanges(ctx, a.Out, work)
	return err
}

// showCall prints a call in full, with its output.
func (a *app) showCall(ctx context.Context, dir string, shown engine.Call) error {
	history, err := engine.OpenHistory(dir)
	if err != nil {
		return err
	}
	defer history.Close()
	point, err := history.Locate(shown.Position.At)
	if err != nil {
		return err
	}
	parts, err := history.Parts(point)
	if err != nil || parts.Call == nil {
		return err
	}
	call := *parts.Call
	// An edit that failed, or whose file is not captured, has no patch to say what it was.
	if input := ui.CallInput(call); input != "" && len(shown.Paths) == 0 {
		// A call that writes a new secret to .env was recorded before that secret was known.
		censor, err := history.Censor(ctx, a.quietHost())
		if err != nil {
			return err
		}
		call.Command += censor.Secrets(input)
	}
	if point.Label == call.Tool+" "+call.Command && !call.Failed && ui.CallOutput(call) == "" {
		return nil // Its label and its patch say it all.
	}
	defer a.Out.Printf("\n")
	return ui.PrintEntry(a.Out, call)
}

func addShownTurns(ctx context.Context, answer *ui.JSONObject, turns []engine.Turn) error {
	return answer.List("turns", func(add ui.AddObject) error {
		return eachWork(ctx, turns, func(turn engine.Turn, work *engine.Work) error {
			return add(func(shown *ui.JSONObject) error {
				return errors.Join(shown.Fields(turn), shown.Text("patch", func(out io.Writer) error {
					_, err := ui.WritePreview(ctx, out, work)
					return err
				}))
			})
		})
	})
}
