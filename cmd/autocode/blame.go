package main

import (
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"strconv"
	"strings"

	"github.com/spf13/pflag"

	"github.com/autocode/autocode/cmd/autocode/internal/term"
	"github.com/autocode/autocode/cmd/autocode/internal/ui"
	"github.com/autocode/autocode/engine"
)

func blameCommand() command {
	return command{
		name: "blame", args: "PATH[:LINE]", least: 1, most: 1,
		summary: "Show which call of which agent wrote each line of a file",
		details: "A line that no call wrote is `outside`, or `earlier` if it was there when recording\n" +
			"began. A line keeps its author through Git, renames, moves and changes of white space.\n" +
			"A ? marks one that someone else may have written while the call ran.",
		example:   "autocode blame src/login.go",
		onlyReads: true, paged: true,
		declare: func(flags *pflag.FlagSet) action {
			var only lineRange
			flags.FuncP("lines", "L", "only the lines `FROM,TO`", only.set)
			given := workspaceFlag(flags)
			return func(ctx context.Context, a *app, args []string) error {
				workspace, err := findWorkspace(*given)
				if err != nil {
					return err
				}
				typed := args[0]
				if _, absent := os.Lstat(typed); absent != nil {
					if colon := strings.LastIndexByte(typed, ':'); colon > 0 && only.set(typed[colon+1:]) == nil {
						typed = typed[:colon]
					}
				}
				path, err := pathInWorkspace(workspace, typed)
				if err != nil {
					return err
				}
				lines, err := engine.Blame(ctx, workspace, path, a.quietHost())
				if err != nil {
					return err
				}
				if only.from > len(lines) {
					return fmt.Errorf("%s has only %s", path, ui.Plural(len(lines), "line"))
				} else if only.from > 0 {
					lines = lines[only.from-1 : min(only.to, len(lines))]
				}
				a.answer(struct {
					Lines []engine.BlamedLine `json:"lines"`
				}{lines}, func(out *term.Stream) { ui.PrintBlame(out, lines) })
				return nil
			}
		},
	}
}

// A lineRange counts from 1, and includes both ends. It is zero for all lines.
type lineRange struct{ from, to int }

// set reads LINE, FROM,TO, FROM,+COUNT, or FROM, for the rest of the file.
func (r *lineRange) set(text string) error {
	first, last, ranged := strings.Cut(text, ",")
	from, _ := strconv.Atoi(first)
	to, _ := strconv.Atoi(last)
	switch {
	case !ranged:
		to = from
	case last == "":
		to = math.MaxInt
	case strings.HasPrefix(last, "+"):
		to += from - 1
	}
	if from < 1 || to < from {
		return errors.New("it must be FROM,TO, with lines counted from 1")
	}
	*r = lineRange{from, to}
	return nil
}
