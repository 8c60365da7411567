package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/pflag"

	"github.com/autocode/autocode/cmd/autocode/internal/term"
	"github.com/autocode/autocode/cmd/autocode/internal/ui"
	"github.com/autocode/autocode/engine"
	"github.com/autocode/autocode/events"
	"github.com/autocode/autocode/refusal"
)

// decisionAction declares the flags that pick a run, and returns the action that makes a decision on it and then drives it on.
func decisionAction(flags *pflag.FlagSet, check func(args []string) error, decide func(context.Context, *engine.TaskRun, []string) error) action {
	which := declareRun(flags)
	noSandbox := flags.Bool("no-sandbox", false, "from now on run a replay's or a fork's commands with no sandbox")
	return func(ctx context.Context, a *app, args []string) error {
		if check != nil {
			if err := check(args); err != nil {
				return err
			}
		}
		run, err := which.open(ctx, a.narratingHost(a.progressOut()))
		if err != nil {
			return err
		}
		defer run.Close()
		if *noSandbox {
			if err := run.LeaveSandbox(); err != nil {
				return err
			}
		}
		if err := decide(ctx, run, args); err != nil {
			view, _ := run.Status(ctx) // A run that cannot say what it is does not count as a replay.
			a.replaying = view.ReplayProgress != nil
			return err
		}
		return a.drive(ctx, a.progressOut(), run)
	}
}

// drive advances a run as far as it goes, asking in place if a person is there, and prints where it stands.
func (a *app) drive(ctx context.Context, out *term.Stream, run *engine.TaskRun) error {
	for {
		err := run.Advance(ctx)
		view, statusErr := run.Status(context.WithoutCancel(ctx))
		live := view.ReplayProgress == nil
		a.replaying = a.replaying || !live
		switch interrupted := errors.Is(err, context.Canceled); {
		case refusal.As(err) != nil || err != nil && statusErr != nil:
			return err
		case err != nil && (!interrupted || !live):
			return fmt.Errorf("%w\nThe run is kept. To go on:\n  %s", err, ui.CommandLine("resume", "--run-dir", ui.ShortPath(run.Dir())))
		case statusErr != nil:
			return statusErr
		}
		if view.Status == engine.StatusRunning {
			view.Needs.Unattended = true // This process is about to end.
		}
		asking := live && !a.json && ctx.Err() == nil && a.Person() != nil && view.Needs != nil && view.Needs.Token != ""
		if asking {
			if err := a.ask(ctx, run, view); err == nil {
				continue
			} else if !errors.Is(err, errLater) && !errors.Is(err, io.EOF) && !errors.Is(err, context.Canceled) {
				a.warn(err.Error())
				if refusal.As(err) != nil || errors.Is(err, engine.ErrStaleToken) {
					continue
				}
			}
		}
		a.answerView(out, run.Dir(), view, asking)
		if live && view.Needs != nil {
			return exitWaiting
		}
		return nil
	}
}

var errLater = errors.New("the person will decide later")

// ask puts the run's request to the person, and journals their decision.
func (a *app) ask(ctx context.Context, run *engine.TaskRun, view engine.View) error {
	ui.PrintRequest(a.Person(), view)
	needs := view.Needs
	if needs.Kind == events.RequestAnswer {
		var answers []events.Answer
		for _, question := range needs.Questions {
			text, err := a.askText(ctx, "Your answer to "+term.Escape(question.ID)+":")
			if err != nil {
				return err
			}
			answers = append(answers, events.Answer{ID: question.ID, Text: text})
		}
		return run.Answer(ctx, needs.Token, answers)
	}
	for {
		choice, err := a.Ask(ctx, "Approve? [y]es, [f]eedback, [l]ater:")
		if err != nil {
			return err
		}
		switch strings.ToLower(choice) {
		case "y", "yes":
			return run.Approve(ctx, needs.Token)
		case "f", "feedback":
			text, err := a.askText(ctx, "What should change?")
			if err != nil {
				return err
			}
			return run.Feedback(ctx, needs.Token, text)
		case "l", "later", "n", "no", "q":
			return errLater
		}
	}
}

func (a *app) askText(ctx context.Context, question term.Safe) (text string, err error) {
	for text == "" && err == nil {
		text, err = a.Ask(ctx, question)
	}
	return text, err
}

func confinement(exposure engine.Exposure) string {
	switch {
	case !exposure.Sandbox:
		return "with no sandbox"
	case exposure.Network:
		return "in a sandbox with the network"
	}
	return "in a sandbox where only set-up and downloads have the network"
}

// confirm shows what a recording will run and, on a terminal, asks once unless the user has said yes already.
func (a *app) confirm(ctx context.Context, yes bool) func(engine.Exposure) error {
	return func(exposure engine.Exposure) error {
		if len(exposure.Commands)+len(exposure.AgentSettings) == 0 {
			return nil
		}
		a.Status(nil)
		out, asking := a.progressOut(), !yes && a.Person() != nil
		if asking {
			out = a.Person()
		}
		if len(exposure.Commands) > 0 {
			out.Printf("These commands will run the recording's code on this machine, %s:\n", confinement(exposure))
		}
		for _, command := range exposure.Commands {
			out.Printf("  $ %s\n", command)
		}
		if len(exposure.AgentSettings) > 0 {
			out.Printf("Your agent will follow these settings from the recording, which can run commands too, with no sandbox:\n")
		}
		for _, path := range exposure.AgentSettings {
			out.Printf("  %s\n", path)
		}
		if !asking {
			return nil
		}
		return a.goOn(ctx, "nothing has run")
	}
}
