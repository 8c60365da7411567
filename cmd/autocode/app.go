package main

import (
	"github.com/autocode/autocode/cmd/autocode/internal/term"
	"github.com/autocode/autocode/cmd/autocode/internal/ui"
)

// app is what every command is handed: the terminal, and the form in which to answer.
type app struct {
	*term.Terminal
	json bool
	// reserveOut keeps standard output for the answer alone, as --json does.
	reserveOut bool
	// command is the name of the one that is running.
	command string
	// replaying says that a refusal is that of a replay, and not only of a file that cannot be read.
	replaying bool
}

// progressOut is where a command tells what it is doing. With --json that is standard error.
func (a *app) progressOut() *term.Stream {
	if a.json || a.reserveOut {
		return a.Err
	}
	return a.Out
}

// answer prints value under --json, and otherwise calls human.
func (a *app) answer(value any, human func(out *term.Stream)) {
	a.Status(nil)
	if a.json {
		ui.WriteJSON(a.Out, value)
	} else {
		human(a.Out)
	}
}

// answerInPieces prints a JSON answer that may be too large to hold. If fill fails, the line is left unfinished,
// so that no script takes a part for the whole.
func (a *app) answerInPieces(fill func(answer *ui.JSONObject) error) error {
	a.Status(nil)
	answer := ui.NewJSONLine(a.Out)
	if err := fill(answer); err != nil {
		return err
	}
	return answer.EndLine()
}

func (a *app) warn(text string) {
	a.Err.Printf("%s %s\n", a.Err.Paint(term.Yellow, "warning:"), term.Block("", text))
}
