package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/pflag"

	"github.com/autocode/autocode/cmd/autocode/internal/term"
	"github.com/autocode/autocode/engine"
)

// editAction declares the flags of the commands that change the user's files, and returns the action
// that shows what edit would change, asks, and says how to take it back.
func editAction(flags *pflag.FlagSet, edit func(context.Context, *app, []string, engine.EditOptions) (engine.Edit, error)) action {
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
			options.Confirm = func(planned engine.Edit) error {
				a.Status(nil)
				shown = true
				printEdit(a.Person(), a.command, planned)
				return a.goOn(ctx, "nothing was changed")
			}
		}
		done, err := edit(ctx, a, args, options)
		if err != nil {
			return err
		}
		a.answer(editToJSON(done), func(out *term.Stream) {
			if !shown {
				printEdit(out, a.command, done)
			}
			switch {
			case len(done.Changes) == 0 && !done.Applied:
				out.Printf("No file needs to change.\n")
			case options.DryRun:
				out.Printf("This was a dry run, and nothing was changed.\n")
			case a.command == "undo" || a.command == "restore":
				out.Printf("Changed %s. To take that back:\n  autocode redo\n", plural(len(done.Changes), "file"))
			default:
				out.Printf("Changed %s. To take that back:\n  %s\n", plural(len(done.Changes), "file"), commandLine("undo", done.Position))
			}
		})
		return nil
	}
}

// goOn asks the person, and returns an error that ends with the outcome unless they say yes.
func (a *app) goOn(ctx context.Context, outcome string) error {
	answer, err := a.Ask(ctx, "Go on? [y/N]")
	if err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	if answer = strings.ToLower(answer); answer != "y" && answer != "yes" {
		return errors.New("stopped at your word; " + outcome)
	}
	return nil
}

type editJSON struct {
	Changes  []changeJSON `json:"changes"`
	Applied  bool         `json:"applied"`
	Position string       `json:"position"`
	Target   string       `json:"target"`
	Spared   []string     `json:"spared"`
	Exact    bool         `json:"exact"`
}

func editToJSON(edit engine.Edit) editJSON {
	answer := editJSON{[]changeJSON{}, edit.Applied, edit.Position, edit.Target, neverNull(edit.Spared), !edit.Inexact}
	for _, file := range edit.Changes {
		answer.Changes = append(answer.Changes, changeJSON{pathToJSON(file.Path), changeKind(file.Change), file.Added, file.Removed, file.Binary, file.Patch})
	}
	return answer
}

func printEdit(out *term.Stream, command string, edit engine.Edit) {
	if edit.Finishes {
		command = "finish the " + command + " of"
	} else if command == "redo" {
		command = "take back"
	}
	out.Printf("%s %s\n", command, out.Paint(term.Yellow, term.Escape(edit.Target)))
	if prompt := strings.Join(strings.Fields(edit.Prompt), " "); prompt != "" {
		out.Printf("  > %s\n", term.Fit(prompt, out.Width()-4))
	}
	verbs := map[string]term.Safe{"added": out.Paint(term.Green, "create"), "deleted": out.Paint(term.Red, "delete"), "changed": "change"}
	for _, file := range edit.Changes {
		lines := fmt.Sprintf("+%d -%d", file.Added, file.Removed)
		if file.Binary {
			lines = "binary"
		}
		out.Printf("  %s %s  %s\n", verbs[changeKind(file.Change)], file.Path, out.Paint(term.Dim, term.Safe(lines)))
	}
	for _, path := range edit.Spared {
		out.Printf("  keep   %s  %s\n", path, out.Paint(term.Dim, "it may have been there, but not captured"))
	}
	for _, commit := range edit.Commits {
		out.Printf("  %s\n", out.Paint(term.Dim, term.Fit(fmt.Sprintf("Git keeps the commit %.7s %s", commit.ID, commit.Subject), out.Width()-2)))
	}
	if edit.Inexact {
		out.Printf("%s\n", out.Paint(term.Yellow, "Some of these changes may be another call's, or your own: the recording cannot tell."))
	}
	patches := patchLines(out)
	defer patches.Close()
	for _, file := range edit.Changes {
		_, _ = io.WriteString(patches, file.Patch) // The stream keeps its failure.
	}
}
