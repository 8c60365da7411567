package ui

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/autocode/autocode/cmd/autocode/internal/term"
	"github.com/autocode/autocode/engine"
	"github.com/autocode/autocode/events"
)

// EditJSON is the answer of a command that changes files.
type EditJSON struct {
	Changes     []ChangeJSON      `json:"changes"`
	Applied     bool              `json:"applied"`
	Position    engine.Position   `json:"position"`
	Target      engine.Position   `json:"target"`
	Spared      []string          `json:"spared"`
	Exact       bool              `json:"exact"`
	Doubtful    []string          `json:"doubtful,omitempty"`
	Conflicts   []string          `json:"conflicts,omitempty"`
	Lost        []string          `json:"lost,omitempty"`
	Overwritten []string          `json:"overwritten,omitempty"`
	PassedOver  []engine.Position `json:"passed_over,omitempty"`
	GitBack     string            `json:"git_back,omitempty"`
}

// EditToJSON gives an edit its JSON form.
func EditToJSON(edit engine.Edit) EditJSON {
	answer := EditJSON{[]ChangeJSON{}, edit.Applied, edit.Position, edit.Target, NeverNull(edit.Spared), !edit.Inexact, edit.Doubtful, edit.Conflicts, edit.Lost, nil, edit.PassedOver, ""}
	if edit.GitBack != nil {
		answer.GitBack = engine.CommandLine(edit.GitBack...)
	}
	for _, file := range edit.Overwritten {
		answer.Overwritten = append(answer.Overwritten, file.Path)
	}
	for _, file := range edit.Changes {
		answer.Changes = append(answer.Changes, ChangeJSON{PathToJSON(file.Path), ChangeKind(file.Change), "", file.Added, file.Removed, file.Binary, file.Patch})
	}
	return answer
}

// PrintEdit lists what a command changes, and what it keeps.
func PrintEdit(out *term.Stream, command string, edit engine.Edit) {
	for _, position := range edit.PassedOver {
		out.Printf("%s is passed over, since its changes are gone already.\n", position)
	}
	if edit.Finishes {
		command = "finish the " + command + " of"
	} else if command == "redo" {
		command = "take back"
	}
	out.Printf("%s %s\n", command, out.Paint(term.Yellow, term.Escape(edit.Target.String())))
	if prompt := strings.Join(strings.Fields(edit.Prompt), " "); prompt != "" {
		out.Printf("  > %s\n", term.Fit(prompt, out.Width()-4))
	}
	verbs := map[string]term.Safe{"added": out.Paint(term.Green, "create"), "deleted": out.Paint(term.Red, "delete"), "changed": "change"}
	for _, file := range edit.Changes {
		lines := fmt.Sprintf("+%d -%d", file.Added, file.Removed)
		switch {
		case file.Stale:
			lines = "ignored, from a copy that is older than its last change"
		case file.Ignored:
			lines = "ignored, from its safety copy"
		case file.Binary:
			lines = "binary"
		}
		out.Printf("  %s %s  %s\n", verbs[ChangeKind(file.Change)], file.Path, out.Paint(term.Dim, term.Safe(lines)))
	}
	for _, path := range edit.Spared {
		why := term.Safe("no other copy of it may exist")
		if slices.Contains(edit.Doubtful, path) {
			why = "this change may be someone else's; --all takes it back too"
		}
		out.Printf("  keep   %s  %s\n", path, out.Paint(term.Dim, why))
	}
	for n, path := range edit.Conflicts {
		out.Printf("  %s %s  %s\n", out.Paint(term.Red, "conflict"), path, edit.Reasons[n])
	}
	for _, path := range edit.Lost {
		out.Printf("  %s   %s  %s\n", out.Paint(term.Red, "lost"), path, out.Paint(term.Dim, "it is ignored, and there is no copy"))
	}
	for _, file := range edit.Overwritten {
		out.Printf("The ignored file %s was overwritten, and stays so. To bring it back:\n  %s\n", file.Path, engine.CommandLine(file.Restore...))
	}
	for _, commit := range edit.Commits {
		out.Printf("  %s\n", out.Paint(term.Dim, term.Fit(fmt.Sprintf("Git keeps the commit %.7s %s", commit.ID, commit.Subject), out.Width()-2)))
	}
	if edit.HeadWas != edit.HeadNow && edit.HeadWas.Head != "" {
		out.Printf("HEAD moved from %s to %s, and is not moved back.\n", checkoutName(edit.HeadWas), checkoutName(edit.HeadNow))
		if edit.GitBack != nil {
			out.Printf("To do that:\n  %s\n", engine.CommandLine(edit.GitBack...))
		}
	}
	if edit.Inexact {
		out.Printf("%s\n", out.Paint(term.Yellow, "Some of these changes may be another call's, or your own: the recording cannot tell."))
	}
	patches := PatchLines(out)
	defer patches.Close()
	for _, file := range edit.Changes {
		_, _ = io.WriteString(patches, file.Patch) // The stream keeps its failure.
	}
}

func checkoutName(at events.Checkout) string {
	return strings.TrimSpace(fmt.Sprintf("%s %.7s", at.Branch, at.Head))
}
