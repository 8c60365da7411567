package verify

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/autocode/autocode/engine/internal/host/caller"
	"github.com/autocode/autocode/engine/internal/host/config"
	"github.com/autocode/autocode/engine/internal/read/history"
	"github.com/autocode/autocode/engine/internal/supply/replay"
	"github.com/autocode/autocode/engine/internal/tree/git"
	"github.com/autocode/autocode/engine/internal/tree/source"
	"github.com/autocode/autocode/events"
	"github.com/autocode/autocode/refusal"
)

// A proof is a verification under way.
type proof struct {
	Verification
	history *history.History
	options Options
	host    caller.Host

	repository repository
	// excluded matches what the run left out by its own choice.
	excluded source.Globs
	// settings are those of the base's configuration.
	settings config.Settings
	// last is the recording's last round, or nil. Required is set if the required checks need a round of their own.
	last, required *replay.LastRound
	// onCommit says that the last round runs on the commit, and so not in the replay.
	onCommit bool
	// tree is what is to be proved, and base what it is compared with.
	tree, base events.Digest
	// hashed has the final tree's files by their ids, once they have been compared with the commit.
	hashed git.Hashes
}

// plan makes the refusals that need no command, and works out what will run.
func (p *proof) plan(ctx context.Context) (err error) {
	h := p.history
	if p.excluded, err = source.NewGlobs(h.Created().Policy.Exclude); err != nil {
		return err
	}
	if err := p.findCommits(ctx); err != nil {
		return err
	}
	if p.last, err = p.options.LastRoundOf(h); err != nil {
		return err
	}
	if p.Commit != "" {
		if err := p.compareWithCommit(ctx); err != nil {
			return err
		}
		view, err := h.View()
		if err != nil {
			return err
		}
		p.onCommit = whyNotChecked(view, h.LastRound()) == ""
	}
	if p.last == nil {
		return nil
	}
	p.Setup, p.Path = p.last.Setup(), p.last.Conditions.Path
	for _, variable := range p.last.Conditions.Variables {
		p.Variables = append(p.Variables, variable.Name+"="+strings.Join(variable.Paths, ":"))
	}
	p.planRequired()
	return nil
}

// planRequired gives the required checks a round of their own, unless the recording's round begins with just them.
// Otherwise its folder, its variables or an earlier check of its own could make them pass.
func (p *proof) planRequired() {
	for _, command := range slices.Concat(p.settings.Checks, p.options.Checks) {
		if !slices.Contains(p.Required, command) {
			p.Required = append(p.Required, command)
		}
	}
	round := *p.last
	if p.settings.Setup != nil && p.options.Setup == nil {
		round = round.WithSetup(*p.settings.Setup)
	}
	recorded := p.last.Checks()
	same := slices.Equal(recorded[:min(len(recorded), len(p.Required))], p.Required) && slices.Equal(round.Setup(), p.last.Setup()) && round.Plain()
	if len(p.Required) > 0 && !same {
		round = round.WithChecks(p.Required)
		p.required = &round
	}
}

// confirm shows the commands that will run, and not those of earlier rounds.
func (p *proof) confirm(exposure replay.Exposure) error {
	if p.options.Confirm == nil {
		return nil
	}
	exposure.Commands = nil
	for _, round := range p.rounds() {
		for _, command := range round.Commands() {
			if !slices.Contains(exposure.Commands, command) {
				exposure.Commands = append(exposure.Commands, command)
			}
		}
	}
	return p.options.Confirm(exposure)
}

func (p *proof) rounds() (rounds []replay.LastRound) {
	for _, round := range []*replay.LastRound{p.last, p.required} {
		if round != nil {
			rounds = append(rounds, *round)
		}
	}
	return rounds
}

// conclude is given the replay once that has ended.
func (p *proof) conclude(ctx context.Context, ended *replay.Supplier, view history.View) (err error) {
	defer func() { p.Setup = ended.Prepared() }()
	p.Sandbox, p.Isolation = view.ReplayProgress.Sandbox, view.ReplayProgress.Isolation
	if p.NotProved = whyNotChecked(view, p.history.LastRound()); p.NotProved == "" && !p.onCommit && !view.CompletionCurrent {
		p.NotProved = "the checks do not cover the final tree: " + view.NotCurrent
	}
	if !p.onCommit {
		p.Checks = slices.Clone(view.Checks)
	}
	if p.NotProved != "" {
		return nil
	}
	if err := p.storeTrees(ctx, ended.Store()); err != nil {
		return err
	}
	tests, err := findTests(ended.Store(), p.base, p.tree, p.rounds(), p.settings.Protect)
	if err != nil {
		return err
	}
	var overlays []overlay
	if !p.options.SkipBaseTests {
		if p.TestChanges, overlays, err = tests.compare(p.base, p.tree); err != nil {
			return err
		}
	}
	if err := p.runChecks(ctx, ended, tests); err != nil || p.NotProved != "" || p.options.SkipBaseTests {
		return err
	}
	err = p.runBaseTests(ctx, ended, overlays)
	if p.BaseTests == TestsFail && p.options.Strict {
		p.NotProved = OnlyWithOwnTests
	}
	return err
}

// runChecks runs what the replay has not: the recording's round on the commit, and the required checks.
func (p *proof) runChecks(ctx context.Context, ended *replay.Supplier, tests *testFinder) (err error) {
	summary := ended.LastSummary()
	if p.onCommit {
		if summary, err = ended.Try(ctx, *p.last, p.tree); err != nil {
			return err
		}
		p.Checks = summary.Results()
		if err := ended.Reproduced(ctx, *p.last, summary); err != nil {
			return p.explainOnCommit(err)
		}
	}
	changes, err := p.changedBySetup(ended.Store(), *p.last, summary)
	for _, change := range changes {
		p.SetupChanged = append(p.SetupChanged, change.Path)
	}
	if err != nil || len(p.Required) == 0 {
		return err
	}
	if p.required != nil {
		caller.Tell(p.host.Observer.Notice, "The required checks:")
		if summary, err = ended.Try(ctx, *p.required, p.tree); err != nil {
			return err
		}
		p.Checks = append(p.Checks, summary.Results()...)
		if changes, err = p.changedBySetup(ended.Store(), *p.required, summary); err != nil {
			return err
		}
	}
	if failed := failures(summary); len(failed) > 0 {
		p.NotProved, p.FailsRequired = "a required check fails: "+failed[0].Command, true
		return nil
	}
	if p.settings.Setup != nil || p.options.Setup != nil {
		return nil
	}
	// The set-up is the author's. It may choose neither what a required check means, nor the code that it sees.
	for _, change := range changes {
		if edit, err := tests.restore(change, p.tree); err != nil {
			return err
		} else if edit != nil || change.Old.IsFile() && !lockFile().MatchString(change.Path) {
			p.NotProved, p.FailsRequired = "the recording's set-up changes what a required check runs: "+change.Path, true
			break
		}
	}
	return nil
}

// lockFile matches the files that another version of a package manager may write otherwise.
var lockFile = pattern(`(\.lockb?|-lock\.json|-lock\.yaml|-shrinkwrap\.json|(^|/)go(\.work)?\.sum)$`)

// changedBySetup lists the files that differ between the tree to prove and the one that a round's first check saw.
func (p *proof) changedBySetup(store source.Payloads, round replay.LastRound, summary events.Summary) ([]source.Change, error) {
	if len(summary.Receipts) == 0 || summary.Receipts[0].Kind != events.CheckCommand || len(round.Setup()) == 0 {
		return nil, nil
	}
	return p.changedFiles(store, p.tree, summary.Receipts[0].Source)
}

// changedFiles compares a tree with a later capture of the workspace, which lacks what the run excluded.
func (p *proof) changedFiles(store source.Payloads, tree, captured events.Digest) ([]source.Change, error) {
	changes, err := source.Diff(store, tree, captured)
	return slices.DeleteFunc(changes, func(change source.Change) bool { return !source.OfFile(change) || p.excluded.Match(change.Path) }), err
}

// explainOnCommit adds to a check's refusal how the commit differs from what was recorded.
func (p *proof) explainOnCommit(err error) error {
	if refused := refusal.As(err); refused != nil {
		first, rest, _ := strings.Cut(refused.Message, "\n")
		refused.Message = fmt.Sprintf("%s It ran on commit %.12s, as a fresh clone shows it.", first, p.Commit)
		if refused.Paths = p.OnlyRecorded[:min(len(p.OnlyRecorded), history.MaxPaths)]; len(refused.Paths) > 0 {
			refused.Message += "\nThe paths above were recorded and not committed."
		} else {
			refused.Paths = nil
		}
		refused.Message = strings.TrimSuffix(refused.Message+"\n"+rest, "\n")
	}
	return err
}

func failures(summary events.Summary) []events.Result {
	return slices.DeleteFunc(summary.Results(), events.Result.Holds)
}

// inRepository returns a path of the workspace as the repository spells it.
func (p *proof) inRepository(name string) string { return path.Join(p.repository.below, name) }
