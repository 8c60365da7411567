package main

import (
	"context"
	"errors"
	"io"
	"os"
	"os/signal"
	"strings"

	"github.com/spf13/pflag"

	"github.com/autocode/autocode/cmd/autocode/internal/term"
	"github.com/autocode/autocode/engine"
)

func debugCommand() command {
	return command{
		name: "debug", args: "[SOURCE]", most: 1, newestByDefault: true,
		summary: "Step through a run, forwards and backwards",
		details: "It works in a scratch workspace, and runs none of the recording's commands unless\n" +
			"told to. It reads commands from the terminal or from stdin; `help` lists them.",
		example: "autocode debug ./recording\nprintf 'break fail\\ncontinue\\ndiff\\n' | autocode debug ./recording",
		handles: []os.Signal{os.Interrupt},
		replays: true,
		declare: func(flags *pflag.FlagSet) action {
			supplies := declareSupplies(flags)
			return onHistory(func(ctx context.Context, a *app, history *engine.History, _ []string) error {
				opening, stop := signal.NotifyContext(ctx, os.Interrupt)
				debugger, err := engine.Debug(opening, history, supplies.Supplies, a.quietHost())
				stop()
				if err != nil {
					return err
				}
				a.Status(nil)
				s := &debugSession{app: a, history: history, debugger: debugger, supplies: supplies}
				return errors.Join(s.readCommands(ctx), debugger.Close())
			})
		},
	}
}

// readCommands reads and carries out commands until the input ends. Ctrl-C ends one command, or a script.
func (s *debugSession) readCommands(ctx context.Context) error {
	read, interactive := s.ReadLine, s.Person() != nil && s.Out.IsTerminal() && !s.json
	if interactive {
		editor := s.NewEditor(s.complete)
		read = func(ctx context.Context) (string, error) {
			return editor.ReadLine(ctx, "(autocode "+term.Fit(s.debugger.Point().String(), 40)+") ")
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
	if !s.json {
		s.Out.Printf("Workspace: %s\n%s\n", s.debugger.Workspace(), term.Fit(s.history.Describe(s.debugger.Point()), s.Out.Width()))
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
func (s *debugSession) complete(typed string) (lines []string) {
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
