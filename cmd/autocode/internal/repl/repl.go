package repl

import (
	"context"
	"errors"
	"io"
	"os"
	"os/signal"
	"strings"

	"github.com/autocode/autocode/cmd/autocode/internal/term"
	"github.com/autocode/autocode/engine"
)

// Prompt reads a person's or a script's commands for one debugger.
type Prompt struct {
	*term.Terminal
	JSON     bool
	History  *engine.History
	Debugger *engine.Debugger
	// Confirm is asked before the recording's own commands run.
	Confirm func(ctx context.Context, commands []string) error
	// quitting is set by the command quit.
	quitting bool
}

// Run reads and carries out commands until the input ends. Ctrl-C ends one command, or a script.
func (s *Prompt) Run(ctx context.Context) error {
	read, interactive := s.ReadLine, s.Person() != nil && s.Out.IsTerminal() && !s.JSON
	if interactive {
		editor := s.NewEditor(s.complete)
		read = func(ctx context.Context) (string, error) {
			return editor.ReadLine(ctx, "(autocode "+term.Fit(s.Debugger.Point().String(), 40)+") ")
		}
		// Between a command and the next prompt, Ctrl-C has nothing to end.
		ignored := make(chan os.Signal, 1)
		signal.Notify(ignored, os.Interrupt)
		defer signal.Stop(ignored)
	} else {
		var stop context.CancelFunc
		ctx, stop = signal.NotifyContext(ctx, os.Interrupt)
		defer stop()
	}
	if !s.JSON {
		s.Out.Printf("Workspace: %s\n%s\n", s.Debugger.Workspace(), term.Fit(s.History.Describe(s.Debugger.Point()), s.Out.Width()))
	}
	for !s.quitting && s.Out.Failure() == nil {
		line, err := read(ctx)
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return err
		}
		commandCtx, stop := signal.NotifyContext(ctx, os.Interrupt)
		s.perform(commandCtx, line)
		stop()
	}
	return nil
}

// complete returns the whole lines that begin with what has been typed.
func (s *Prompt) complete(typed string) (lines []string) {
	name, _, hasArgument := strings.Cut(typed, " ")
	var all []string
	for _, verb := range verbs() {
		if !hasArgument {
			all = append(all, verb.name)
		} else if verb.name == name && verb.options != nil {
			for _, option := range verb.options(s) {
				all = append(all, name+" "+string(term.Escape(option)))
			}
		}
	}
	for _, line := range all {
		if strings.HasPrefix(line, typed) {
			lines = append(lines, line)
		}
	}
	return lines
}
