package replay

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/autocode/autocode/engine/internal/checks"
	"github.com/autocode/autocode/engine/internal/checks/dependencies"
	"github.com/autocode/autocode/engine/internal/host/caller"
	"github.com/autocode/autocode/engine/internal/read/evidence"
	"github.com/autocode/autocode/engine/internal/run/rundir"
	"github.com/autocode/autocode/engine/internal/secret"
	"github.com/autocode/autocode/engine/internal/tree/source"
	"github.com/autocode/autocode/events"
	"github.com/autocode/autocode/refusal"
)

// refuseCheck ends the replay at a check that did not do as it was recorded, and says what may get past it.
func (s *Supplier) refuseCheck(ctx context.Context, summary events.Summary, recorded events.Result, fresh events.Receipt) (events.Data, error) {
	if _, err := s.replica.Reset(ctx, summary.Source); err != nil {
		return nil, err
	}
	ref, err := s.run.SaveSummary(summary)
	if err != nil {
		return nil, err
	}
	refused, err := s.explainCheck(ctx, summary, recorded, fresh)
	if err != nil {
		return nil, err
	}
	if !s.isProofAfter(s.run.State().Seq) {
		refused.Message += "\nThis is not the last round. With --final-checks only that one runs again, which is all that the final tree's proof needs."
		refused.Flags = append(refused.Flags, "--final-checks")
	}
	return s.refuse(refused, ref)
}

// explainCheck returns the refusal for such a check.
func (s *Supplier) explainCheck(ctx context.Context, summary events.Summary, recorded events.Result, fresh events.Receipt) (*refusal.Refusal, error) {
	output, err := evidence.Tail(s.run.Pack(), fresh.Output, checks.OutputTail)
	if err != nil {
		return nil, err
	}
	refused := refusal.New(refusal.Check, "A check that failed when it was recorded passes now.").
		Between(recorded.String(), fresh.Result.String()).WithHint("To look around:\n  %s", s.debugCommand())
	if refused.Output = output; !fresh.Holds() {
		refused.Message = "A check that passed when it was recorded fails now."
		if !recorded.Holds() {
			refused.Message = "A check that failed when it was recorded fails in another way now."
		}
		if fresh.NotStarted() {
			refused.Message += " The shell could not start a command: is a tool not installed?"
		}
		clues, err := evidence.Tail(s.run.Pack(), fresh.Output, 64<<10)
		if err != nil {
			return nil, err
		}
		clues = fresh.Command + "\n" + clues
		refused.Message += s.whatDidNotTravel(summary, clues)
		refused.Hint = "Supply what is missing with --setup, --copy-in or --pass-env. " + refused.Hint
		setup, built := s.setupFor(ctx, summary, clues)
		if len(built) > 0 {
			refused.Message += fmt.Sprintf("\nA recorded call seems to have built %s, which Git ignores. The set-up below runs it again.", strings.Join(built, ", "))
		}
		refused.Flags = s.supplies(summary, fresh, clues, setup, built)
	}
	return refused, nil
}

// leftOut names what the original workspace held at this round besides its tree, first whatever the clues mention.
func (s *Supplier) leftOut(summary events.Summary, clues string) (mentioned, others []string) {
	names := summary.Conditions.LeftOut
	if !s.run.State().Rules.CleanRounds {
		names = s.original().LeftOut
	}
	for _, name := range names {
		supplied := slices.ContainsFunc(s.run.Facts.CopyIn, func(copied rundir.Copy) bool { return copied.Path == name }) ||
			!s.fresh.OwnSetup && slices.ContainsFunc(summary.Conditions.Installs, func(install events.Install) bool {
				return slices.Contains(install.Folders, strings.TrimSuffix(name, "/"))
			})
		switch {
		case supplied:
		case mentions(clues, name):
			mentioned = append(mentioned, name)
		default:
			others = append(others, name)
		}
	}
	return mentioned, others
}

// whatDidNotTravel lists the usual causes of a check that differs elsewhere.
func (s *Supplier) whatDidNotTravel(summary events.Summary, clues string) (causes string) {
	const shown = 12
	add := func(what string, names []string) {
		if len(names) > shown {
			names = append(slices.Clone(names[:shown]), "and more")
		}
		if len(names) > 0 {
			causes += fmt.Sprintf("\n%s: %s.", what, strings.Join(names, ", "))
		}
	}
	add("The recording left out", slices.Concat(s.leftOut(summary, clues)))
	if !s.run.State().Rules.CleanRounds { // Such a round does not say what the agent had made.
		add("It holds nothing that its .gitignore ignores", s.ignorePatterns())
	}
	if system := s.original().System; system != "" && system != caller.System {
		causes += fmt.Sprintf("\nIt was recorded on %s, and this is %s.", system, caller.System)
	}
	add("The checks ran without these secrets of your environment", s.withheld())
	return causes + s.run.Runner().Explain()
}

func (s *Supplier) withheld() []string {
	_, removed := secret.Scrub(s.run.Host.Environ(), s.run.Facts.PassEnv)
	return removed
}

// ignorePatterns returns the patterns of the tree's top .gitignore.
func (s *Supplier) ignorePatterns() (patterns []string) {
	entry, _ := source.Lookup(s.run.Pack(), s.run.State().Source, ".gitignore")
	if entry.Kind != events.File {
		return nil
	}
	text, _ := s.run.Pack().Read(entry.Ref) // This only adds to an explanation.
	for line := range strings.Lines(string(text)) {
		if line = strings.TrimSpace(line); line != "" && line[0] != '#' && line[0] != '!' {
			patterns = append(patterns, line)
		}
	}
	return patterns
}

// setupFor returns a set-up that may give a failed check what it lacks, or nothing, and the left-out paths that it would build.
func (s *Supplier) setupFor(ctx context.Context, summary events.Summary, clues string) (setup string, built []string) {
	state := s.run.State()
	named, installs := state.Created.Policy.Setup, dependencies.Join(summary.Conditions.Installs, state.Created.Workdir)
	needed, others := s.leftOut(summary, clues)
	if len(needed) == 0 {
		needed = others
	}
	commands, built := s.builders(ctx, summary, needed)
	if commands = slices.DeleteFunc(commands, func(command string) bool { return strings.Contains(named, command) }); len(commands) > 0 {
		if commands = distinct(append([]string{cmp.Or(named, installs)}, commands...)); len(commands) > 1 {
			return "(" + strings.Join(commands, ") && (") + ")", built
		}
		return commands[0], built
	}
	switch {
	case named != "" || !s.fresh.OwnSetup && installs != "":
		return "", nil
	// A round that notes what is installed leaves a guess only for what Poetry keeps outside the workspace.
	case installs == "" && (!state.Rules.CleanRounds || mentions(clues, "poetry")):
		return dependencies.Suggest(dependencies.Workspace{Root: s.home(), Store: s.run.Pack(), Source: state.Source, Workdir: state.Created.Workdir}), nil
	}
	return installs, nil
}

// supplies returns the flags that would give a failed check what it seems to lack, besides what the set-up builds.
func (s *Supplier) supplies(summary events.Summary, fresh events.Receipt, clues, setup string, built []string) (flags []string) {
	if setup != "" {
		flags = append(flags, "--setup", setup)
	}
	// What a stranger's check prints must not choose what the user hands over.
	for _, name := range distinct(append(s.withheld(), s.run.Runner().Unlisted()...)) {
		recorded := slices.ContainsFunc(summary.Conditions.Variables, func(variable events.Variable) bool { return variable.Name == name })
		if mentions(clues, name) && !recorded && !s.run.Facts.Sandbox.Foreign {
			flags = append(flags, "--pass-env", name)
		}
	}
	flags = append(flags, s.run.Runner().Flags(clues)...)
	needed, others := s.leftOut(summary, clues)
	if len(flags)+len(needed) == 0 && !fresh.NotStarted() && !fresh.TimedOut { // The check does not say what it missed.
		needed = others
	}
	needed = slices.DeleteFunc(needed, func(name string) bool { return slices.Contains(built, name) })
	for _, copied := range s.copies(s.home(), needed, clues) {
		flags = append(flags, "--copy-in", copied.File+"="+copied.Path)
	}
	return flags
}
