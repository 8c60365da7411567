package main

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/autocode/autocode/cmd/autocode/internal/term"
	"github.com/autocode/autocode/engine"
	"github.com/autocode/autocode/refusal"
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
		writeJSON(a.Out, value)
	} else {
		human(a.Out)
	}
}

// answerInPieces prints a JSON answer that may be too large to hold. If fill fails, the line is left unfinished,
// so that no script takes a part for the whole.
func (a *app) answerInPieces(fill func(answer *jsonObject) error) error {
	a.Status(nil)
	answer := newJSONLine(a.Out)
	if err := fill(answer); err != nil {
		return err
	}
	return answer.endLine()
}

func (a *app) warn(text string) {
	a.Err.Printf("%s %s\n", a.Err.Paint(term.Yellow, "warning:"), term.Block("", text))
}

// codedRefusal is a refusal as scripts see it.
type codedRefusal struct {
	Code string `json:"code"`
	*refusal.Refusal
}

func refusalJSON(refused *refusal.Refusal) *codedRefusal {
	if refused == nil {
		return nil
	}
	return &codedRefusal{refusal.Code, refused}
}

func printRefusal(out *term.Stream, refused error) {
	headline, rest, _ := strings.Cut(refused.Error(), "\n")
	out.Printf("%s\n%s\n", out.Paint(term.Red, term.Escape(headline)), term.Block("", rest))
}

// printRefusalOutsideReplay heads a refusal as any other error is headed, since no replay was asked for.
func printRefusalOutsideReplay(out *term.Stream, refused error) {
	heading := "cannot go on"
	if reason := refusal.As(refused).Reason; reason == refusal.Format || reason == refusal.Payload {
		heading = "cannot read the run or recording"
	}
	out.Printf("%s %s\n", out.Paint(term.Red, "autocode:"), term.Block("", strings.ReplaceAll(refused.Error(), refusal.Code+": ", heading+": ")))
}

// commandLine is an autocode command for a person to paste.
func commandLine(words ...string) string {
	return engine.CommandLine(append([]string{"autocode"}, words...)...)
}

// shortPath shortens a path below the current folder.
func shortPath(path string) string {
	if here, err := os.Getwd(); err == nil {
		if relative, err := filepath.Rel(here, path); err == nil && filepath.IsLocal(relative) && !strings.HasPrefix(relative, "-") {
			return relative
		}
	}
	return path
}

// neverNull makes an empty list [] in JSON, where a nil one would be null.
func neverNull[T any](items []T) []T { return append([]T{}, items...) }

// plural is a number with its noun, as in "1 run" and "2 runs".
func plural(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return strconv.Itoa(n) + " " + noun + "s"
}
