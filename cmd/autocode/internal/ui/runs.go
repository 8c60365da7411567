package ui

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/autocode/autocode/cmd/autocode/internal/term"
	"github.com/autocode/autocode/engine"
)

// PrintRuns prints a row for each run.
func PrintRuns(out *term.Stream, runs []engine.RunInfo) {
	var names, statuses int
	status := func(run engine.RunInfo) string { return cmp.Or(StatusWord(run.Status, run.Agent != ""), "DAMAGED") }
	for _, run := range runs {
		names, statuses = max(names, len(run.Name)), max(statuses, len(status(run)))
	}
	for _, run := range runs {
		head := fmt.Sprintf("%-*s  %s  %-*s %9s", names, run.Name, run.Created.Local().Format("2006-01-02 15:04"), statuses, status(run), term.Size(run.Size))
		brief, _, _ := strings.Cut(strings.TrimSpace(cmp.Or(run.Problem, run.Brief)), "\n")
		if run.From != "" {
			brief = "from " + run.From + ": " + brief
		}
		// A brief that has no room beside the row goes below it.
		if room := out.Width() - len(head) - 2; room >= min(len(brief), 24) {
			out.Printf("%s  %s\n", head, term.Fit(brief, room))
		} else {
			out.Printf("%s\n  %s\n", head, out.Paint(term.Dim, term.Fit(brief, out.Width()-2)))
		}
	}
}
