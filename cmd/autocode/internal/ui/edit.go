package ui

import (
	"fmt"
	"io"
	"strings"

	"github.com/autocode/autocode/cmd/autocode/internal/term"
	"github.com/autocode/autocode/engine"
)

// EditJSON is the answer of a command that changes files.
type EditJSON struct {
	Changes  []ChangeJSON `json:"changes"`
	Applied  bool         `json:"applied"`
	Position string       `json:"position"`
	Target   string       `json:"target"`
	Spared   []string     `json:"spared"`
	Exact    bool         `json:"exact"`
}

// EditToJSON gives an edit its JSON form.
func EditToJSON(edit engine.Edit) EditJSON {
	answer := EditJSON{[]ChangeJSON{}, edit.Applied, edit.Position, edit.Target, NeverNull(edit.Spared), !edit.Inexact}
	for _, file := range edit.Changes {
		answer.Changes = append(answer.Changes, ChangeJSON{PathToJSON(file.Path), ChangeKind(file.Change), file.Added, file.Removed, file.Binary, file.Patch})
	}
	return answer
}

// PrintEdit lists what a command changes, and what it keeps.
func PrintEdit(out *term.Stream, command string, edit engine.Edit) {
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
		out.Printf("  %s %s  %s\n", verbs[ChangeKind(file.Change)], file.Path, out.Paint(term.Dim, term.Safe(lines)))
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
	patches := PatchLines(out)
	defer patches.Close()
	for _, file := range edit.Changes {
		_, _ = io.WriteString(patches, file.Patch) // The stream keeps its failure.
	}
}
