package main

import (
	"context"
	"errors"
	"io"
	"os"
	"slices"
	"strings"
	"syscall"

	"github.com/spf13/pflag"

	"github.com/autocode/autocode/cmd/autocode/internal/term"
	"github.com/autocode/autocode/cmd/autocode/internal/ui"
)

// An action carries a command out, once its flags are parsed.
type action func(ctx context.Context, a *app, args []string) error

type command struct {
	// name has two words for a journal command.
	name string
	// args is the synopsis of the arguments, of which there are least to most. A most of -1 is any number.
	args        string
	least, most int
	summary     string
	details     string
	example     string
	// declare adds the command's flags, and returns the action that reads them.
	declare func(flags *pflag.FlagSet) action
	// handles lists the signals that the command deals with itself.
	handles []os.Signal
	// newestByDefault says that the first argument is a SOURCE which may be left out, and then is the newest run or session.
	newestByDefault bool
	// replays says that the command replays a history, so that its refusals are headed REPLAY_REFUSED.
	replays bool
	// onlyReads says that the command changes nothing on disk, so that a signal may end it wherever it is.
	onlyReads bool
	// paged says that a person reads its output in their pager, unless it goes on printing under --watch or --follow.
	paged bool
}

type group struct {
	title    string
	commands []command
}

func groups() []group {
	return []group{
		{"Every day", []command{enableCommand(), turnLogCommand(), showCommand(), diffCommand(), undoCommand(), rewindCommand(), redoCommand(), restoreCommand(), blameCommand(), checkCommand(), statsCommand()}},
		{"Find what went wrong", []command{bisectCommand(), debugCommand(), reportCommand(), forkCommand(), applyCommand(), compareCommand()}},
		{"Share and prove", []command{shareCommand(), pushCommand(), pullCommand(), importCommand(), verifyCommand(), replayCommand(), testCommand()}},
		{"Drive a task", []command{
			runCommand(), statusCommand(), approveCommand(), answerCommand(), feedbackCommand(), followUpCommand(),
			resumeCommand(), recordCommand(), markCommand(),
		}},
		{"Read a journal", []command{
			journalLogCommand(), journalShowCommand(), journalVerifyCommand(), lsCommand(), catCommand(), journalDiffCommand(),
			checkoutCommand(), scanCommand(), grepCommand(), graphCommand(),
		}},
		{"Set up and tidy", []command{demoCommand(), doctorCommand(), runsCommand(), pruneCommand(), disableCommand(), hookCommand(), completionCommand(), versionCommand(), helpCommand()}},
	}
}

func commands() (all []command) {
	for _, group := range groups() {
		all = append(all, group.commands...)
	}
	return all
}

// flags returns the command's flags, with the two that every command has, and its action.
func (c command) flags(json *bool) (*pflag.FlagSet, action) {
	flags := pflag.NewFlagSet(c.name, pflag.ContinueOnError)
	flags.SetOutput(io.Discard)
	flags.SortFlags = false
	act := c.declare(flags)
	flags.BoolVar(json, "json", *json, "print JSON, and an error as the last line on stderr")
	flags.BoolP("help", "h", false, "show this help")
	return flags, act
}

// execute finds the command that args name, parses its flags and carries it out.
func (a *app) execute(args []string) error {
	// A command line that does not parse is still answered in JSON, if it seems to ask for that.
	seemsJSON := slices.Contains(args[:slices.Index(append(slices.Clone(args), "--"), "--")], "--json")
	a.json = seemsJSON
	leadingJSON := len(args) > 0 && args[0] == "--json"
	if leadingJSON {
		args = args[1:]
	}
	switch {
	case len(args) == 0 || slices.Equal(args, []string{"journal"}):
		if !a.json {
			a.Err.Printf("%s\n", term.Safe(overview(strings.Join(args, ""), false)))
		}
		return usagef("name a command")
	case args[0] == "--version":
		args[0] = "version"
	case isHelp(args[0]):
		args[0] = "help"
	case args[0] == "journal" && isHelp(args[1]):
		args = []string{"help", "journal"}
	}
	c, args, err := findCommand(args)
	if err != nil {
		return err
	}
	// From here on the parser decides, because a --json may be a flag's value, or belong to a recorded command.
	a.command, a.replaying, a.json = c.name, c.replays, leadingJSON
	flags, act := c.flags(&a.json)
	if err := flags.Parse(args); err != nil {
		a.json = seemsJSON
		return usageError{explainFlag(err, flags)}
	}
	if help, _ := flags.GetBool("help"); help {
		a.answerHelp(c.help(a.Out.Width()))
		return nil
	}
	if args = flags.Args(); strings.HasPrefix(c.args, "SOURCE AT") {
		args = splitPosition(args)
	}
	if given := len(args); given < c.least {
		return usagef("%s needs %s", c.name, c.args)
	} else if c.most >= 0 && given > c.most {
		return usagef("%s has no use for %q; put text of several words in quotes", c.name, args[c.most])
	}
	if c.paged && !a.json && !flags.Changed("watch") && !flags.Changed("follow") {
		a.Page()
	}
	stopping := []os.Signal{os.Interrupt, syscall.SIGTERM, syscall.SIGHUP}
	ctx := untilSignal(slices.DeleteFunc(stopping, func(s os.Signal) bool { return slices.Contains(c.handles, s) })...)
	work := func() error {
		if c.newestByDefault && (len(args) == 0 || flags.ArgsLenAtDash() == 0 && c.most < 0) {
			newest, err := findRun(ctx, "", "")
			if err != nil {
				return err
			}
			args = slices.Insert(args, 0, newest)
		}
		return act(ctx, a, args)
	}
	if c.onlyReads {
		return untilInterrupted(ctx, work)
	}
	return work()
}

func isHelp(arg string) bool { return arg == "--help" || arg == "-h" }

// findCommand returns the command that args begin with, and the rest of them.
func findCommand(args []string) (command, []string, error) {
	words := 1
	if args[0] == "journal" && len(args) > 1 {
		words = 2
	}
	name := strings.Join(args[:words], " ")
	var names []string
	for _, c := range commands() {
		if c.name == name {
			return c, args[words:], nil
		}
		names = append(names, c.name)
	}
	if slices.Contains(names, "journal "+name) {
		return command{}, nil, usagef("unknown command %q; did you mean `journal %[1]s`?", name)
	}
	return command{}, nil, usagef("unknown command %q%s", name, ui.Suggestion(name, names))
}

// explainFlag adds advice to the error for an unknown flag.
func explainFlag(err error, flags *pflag.FlagSet) error {
	unknown, ok := errors.AsType[*pflag.NotExistError](err)
	if !ok {
		return err
	}
	var names []string
	flags.VisitAll(func(flag *pflag.Flag) { names = append(names, "--"+flag.Name) })
	if near := ui.Suggestion("--"+unknown.GetSpecifiedName(), names); near != "" && unknown.GetSpecifiedShortnames() == "" {
		return errors.New(err.Error() + near)
	}
	// Only what cannot be the name of a flag, such as a sentence, may have been meant as an argument.
	if typed := unknown.GetSpecifiedName() + unknown.GetSpecifiedShortnames(); strings.ContainsAny(typed, " \t\n") {
		return errors.New(err.Error() + "; put -- before an argument that starts with a dash")
	}
	return err
}
