package main

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/pflag"

	"github.com/autocode/autocode/cmd/autocode/internal/term"
	"github.com/autocode/autocode/engine"
)

func blameCommand() command {
	return command{
		name: "blame", args: "PATH", least: 1, most: 1,
		summary: "Show which call of which agent wrote each line of a file",
		details: "A line that no call wrote is `outside`, or `earlier` if it was there when recording\n" +
			"began. A checkout, a stash or an undo takes no credit for the lines that it puts back.",
		example:   "autocode blame src/login.go",
		onlyReads: true,
		declare: func(flags *pflag.FlagSet) action {
			given := workspaceFlag(flags)
			return func(ctx context.Context, a *app, args []string) error {
				workspace, err := findWorkspace(*given)
				if err != nil {
					return err
				}
				path, err := pathInWorkspace(workspace, args[0])
				if err != nil {
					return err
				}
				lines, err := engine.Blame(ctx, workspace, path, a.quietHost())
				if err != nil {
					return err
				}
				a.answer(struct {
					Lines []engine.BlamedLine `json:"lines"`
				}{lines}, func(out *term.Stream) { printBlame(out, lines) })
				return nil
			}
		},
	}
}

// printBlame gives each line its position, and then each turn its prompt, which would leave a line no room.
func printBlame(out *term.Stream, lines []engine.BlamedLine) {
	who := func(line engine.BlamedLine) string { return cmp.Or(line.Position, string(line.By)) }
	width := 0
	for _, line := range lines {
		width = max(width, len(who(line)))
	}
	var turns []engine.BlamedLine
	listed := map[string]bool{"": true}
	for _, line := range lines {
		style := term.Dim
		if line.By == engine.ByAgent {
			style = term.Yellow
		}
		head := fmt.Sprintf("%-*s %*d)", width, who(line), len(strconv.Itoa(len(lines))), line.Line)
		out.Printf("%s %s\n", out.Paint(style, term.Escape(head)), strings.ReplaceAll(line.Text, "\t", "    "))
		if step := strings.LastIndexAny(line.Position, ".#"); step >= 0 && line.Position[step] == '.' {
			line.Position = line.Position[:step]
		}
		if !listed[line.Position] {
			listed[line.Position], turns = true, append(turns, line)
		}
	}
	slices.SortStableFunc(turns, func(a, b engine.BlamedLine) int { return a.At.Compare(b.At) })
	for _, turn := range turns {
		out.Printf("\n%s  %s\n", out.Paint(term.Yellow, term.Escape(turn.Position)), out.Paint(term.Dim, term.Escape(turn.At.Local().Format("2006-01-02 15:04")+"  "+turn.Agent)))
		out.Printf("  > %s\n", term.Fit(strings.Join(strings.Fields(turn.Prompt), " "), out.Width()-4))
	}
}
