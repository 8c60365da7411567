package main

import (
	"context"
	"errors"
	"io"
	"strings"

	"github.com/spf13/pflag"

	"github.com/autocode/autocode/cmd/autocode/internal/term"
	"github.com/autocode/autocode/cmd/autocode/internal/ui"
	"github.com/autocode/autocode/engine"
)

// editAction declares the flags of the commands that change the user's files, and returns the action
// that shows what edit would change, asks, and says how to take it back.
func editAction(flags *pflag.FlagSet, edit func(context.Context, *app, []string, engine.EditOptions) (engine.Edit, error)) action {
	return editActionThen(flags, &engine.Continuation{}, edit)
}

// editActionThen also says how the conversation goes on, if edit has filled in next.
func editActionThen(flags *pflag.FlagSet, next *engine.Continuation, edit func(context.Context, *app, []string, engine.EditOptions) (engine.Edit, error)) action {
	var options engine.EditOptions
	flags.BoolVarP(&options.DryRun, "dry-run", "n", false, "show what would change, and change nothing")
	flags.BoolVarP(&options.Patches, "patch", "p", false, "show the changed lines too")
	yes := flags.BoolP("yes", "y", false, "do not ask")
	given := workspaceFlag(flags)
	return func(ctx context.Context, a *app, args []string) (err error) {
		if options.Workspace, err = findWorkspace(*given); err != nil {
			return err
		}
		shown := false
		if !*yes && a.Person() != nil {
			options.AskDoubtful = func(paths []string) (bool, error) { return a.askDoubtful(ctx, paths) }
			options.Confirm = func(planned engine.Edit) error {
				a.Status(nil)
				shown = true
				ui.PrintEdit(a.Person(), a.command, planned)
				return a.goOn(ctx, "nothing was changed")
			}
		}
		done, err := edit(ctx, a, args, options)
		if err != nil {
			return err
		}
		a.answer(struct {
			ui.EditJSON
			ui.ContinuationJSON
		}{ui.EditToJSON(done), ui.ContinuationToJSON(*next)}, func(out *term.Stream) {
			if !shown {
				ui.PrintEdit(out, a.command, done)
			}
			switch {
			case len(done.Changes) == 0 && !done.Applied:
				out.Printf("No file needs to change.\n")
			case options.DryRun:
				out.Printf("This was a dry run, and nothing was changed.\n")
			case a.command == "undo" || a.command == "restore" || a.command == "rewind":
				out.Printf("Changed %s. To take that back:\n  autocode redo\n", ui.Plural(len(done.Changes), "file"))
			default:
				out.Printf("Changed %s. To take that back:\n  %s\n", ui.Plural(len(done.Changes), "file"), ui.CommandLine("undo", done.Position.String()))
			}
			ui.PrintContinuation(out, *next)
		})
		if len(done.Conflicts) > 0 {
			return exitError
		}
		return nil
	}
}

// goOn asks the person, and returns an error that ends with the outcome unless they say yes.
func (a *app) goOn(ctx context.Context, outcome string) error {
	yes, err := a.agrees(ctx, "Go on? [y/N]")
	if err == nil && !yes {
		return errors.New("stopped at your word; " + outcome)
	}
	return err
}

func pathsInWorkspace(workspace string, typed []string) (paths []string, err error) {
	for _, each := range typed {
		if each == "" {
			return nil, usagef("a PATH is empty")
		}
		path, err := pathInWorkspace(workspace, each)
		if err != nil {
			return nil, err
		}
		paths = append(paths, path)
	}
	return paths, nil
}

// askDoubtful asks about the changes that may be someone else's.
func (a *app) askDoubtful(ctx context.Context, paths []string) (bool, error) {
	a.Status(nil)
	a.Person().Printf("These changed while a long or unfinished call ran, so they may be your own work:\n")
	for _, path := range paths {
		a.Person().Printf("  %s\n", path)
	}
	return a.agrees(ctx, "Take them back too? [y/N]")
}

func (a *app) agrees(ctx context.Context, question term.Safe) (bool, error) {
	answer, err := a.Ask(ctx, question)
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return strings.EqualFold(answer, "y") || strings.EqualFold(answer, "yes"), err
}
