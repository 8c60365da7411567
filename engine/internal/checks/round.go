package checks

import (
	"context"
	"errors"
	"slices"

	"github.com/autocode/autocode/controller"
	"github.com/autocode/autocode/engine/internal/run/rundir"
	"github.com/autocode/autocode/engine/internal/sandbox/process"
	"github.com/autocode/autocode/engine/internal/secret"
	"github.com/autocode/autocode/engine/internal/tree/source"
	"github.com/autocode/autocode/engine/internal/tree/worktree"
	"github.com/autocode/autocode/events"
)

// Round is one round of checks in a workspace.
type Round struct {
	// Root is the workspace, which the caller has just seen to hold State.Source.
	Root  string
	Tree  *worktree.Worktree
	Store source.Payloads
	// State and History are the run's so far.
	State   controller.State
	History []events.Event
	Env     []string
	CopyIn  []rundir.Copy
	Tag     process.Tag
	// Start runs every command of the round.
	Start Starter
	// Secrets returns what to mask, in the light of the latest capture.
	Secrets func() *secret.Set
	// Notes must be the same for each round of a run in one process.
	Notes *Notes
	// Preparing, if set, tells of each command of the set-up.
	Preparing func(command string)
	// Checking and Checked tell of each check as it starts and ends, and Warn of what may surprise.
	Checking func(events.Check)
	Checked  func(events.Receipt)
	Warn     func(format string, args ...any)

	// supply is set in a round that [Fresh] has prepared.
	supply *supply
}

// Starter runs a command as [process.Run] does. It is told the round's Root, and whether the command is set-up.
type Starter func(ctx context.Context, spec process.Spec, root string, setup bool) (process.Exit, error)

// Run runs the set-up and then every check that is due, whatever the earlier ones did. If they
// pass, would complete the run and changed the tree, they run once more. A set-up that fails is
// an error, never a verdict.
func (r Round) Run(ctx context.Context, scope events.Scope) (summary events.Summary, err error) {
	summary = events.Summary{Scope: scope, Source: r.State.Source}
	if r.State.Rules.CleanRounds {
		if summary.Conditions, err = r.Notes.conditions(ctx, r); err != nil {
			return summary, err
		}
	}
	last, err := r.pass(ctx, r.State.Source, "")
	if err != nil {
		return summary, err
	}
	summary.Receipts = last.receipts
	if r.completes(last) && !last.steady() {
		first := last
		if last, err = r.secondPass(ctx, first, first.left); err != nil {
			return summary, err
		}
		// The tree that counts is the one that the set-up leaves to the checks.
		if err := r.settle(&summary, first, last, last.receipts[0].Source); err != nil {
			return summary, err
		}
	}
	summary.SourceAfter = last.left
	return r.conclude(ctx, summary)
}

func (r Round) due(kind events.CheckKind) []events.Check {
	return slices.DeleteFunc(r.State.DueChecks(), func(check events.Check) bool { return check.Kind != kind })
}

// conclude adds the checks that do not run in the workspace, and the verdict.
func (r Round) conclude(ctx context.Context, summary events.Summary) (events.Summary, error) {
	if before := r.due(events.CheckBefore); len(before) > 0 {
		receipts, err := r.regression(ctx, before, r.due(events.CheckAfter), summary.SourceAfter)
		if err != nil {
			return summary, err
		}
		summary.Receipts = append(summary.Receipts, receipts...)
	}
	for _, check := range r.due(events.CheckProtected) {
		receipt, err := r.protected(check, summary.SourceAfter)
		if err != nil {
			return summary, err
		}
		summary.Receipts = append(summary.Receipts, receipt)
	}
	summary.Verdict = events.VerdictOf(summary.Results())
	return summary, nil
}

// A pass is the set-up and the commands of a round, run once in the workspace.
type pass struct {
	receipts []events.Receipt
	left     events.Digest
}

func (p pass) holds() bool {
	return !slices.ContainsFunc(p.receipts, func(receipt events.Receipt) bool { return !receipt.Holds() })
}

// steady reports whether every command started on the tree that the pass left.
func (p pass) steady() bool {
	return !slices.ContainsFunc(p.receipts, func(receipt events.Receipt) bool { return receipt.Source != p.left })
}

// pass starts on a tree that the workspace holds. The preface goes before the output of each check.
func (r Round) pass(ctx context.Context, tree events.Digest, preface string) (p pass, err error) {
	// What the set-up left running serves the checks, and ends with them.
	defer func() { err = errors.Join(err, process.Reap(r.Tag)) }()
	p.left = tree
	unprepared := r.Setup(ctx)
	if unprepared != nil && !errors.Is(unprepared, ErrInstall) {
		return p, unprepared
	}
	if r.State.Created.Policy.Setup != "" || r.supply.busy() {
		if p.left, err = r.Tree.Capture(ctx, tree); err != nil {
			return p, err
		}
	}
	commands := r.due(events.CheckCommand)
	for n, check := range commands {
		receipt, err := r.check(ctx, check, p.left, preface)
		if err != nil {
			return p, err
		}
		p.receipts = append(p.receipts, receipt)
		if n == len(commands)-1 {
			// Nothing may go on writing to the tree that the verdict is for.
			if err := process.Reap(r.Tag); err != nil {
				return p, err
			}
		}
		if p.left, err = r.Tree.Capture(ctx, tree); err != nil {
			return p, err
		}
	}
	if unprepared != nil && p.holds() {
		r.Warn("the checks passed, so they did not need what could not be installed. %v", unprepared)
		return p, nil
	}
	return p, unprepared
}
