package checks

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/autocode/autocode/controller"
	"github.com/autocode/autocode/engine/internal/evidence"
	"github.com/autocode/autocode/engine/internal/local"
	"github.com/autocode/autocode/engine/internal/process"
	"github.com/autocode/autocode/engine/internal/secret"
	"github.com/autocode/autocode/engine/internal/source"
	"github.com/autocode/autocode/engine/internal/spool"
	"github.com/autocode/autocode/engine/internal/worktree"
	"github.com/autocode/autocode/events"
)

// OutputTail is how much of a command's output an error or a refusal shows.
const OutputTail = 2000

// Round is one round of checks in a workspace.
type Round struct {
	// Root is the workspace, which the caller has just seen to hold State.Source.
	Root  string
	Tree  *worktree.Workspace
	Store source.Store
	// State and History are the run's so far.
	State   controller.State
	History []events.Event
	Env     []string
	CopyIn  []local.Copy
	Tag     process.Tag
	// Start runs every command of the round, as [process.Run] does.
	Start func(context.Context, process.Spec) (process.Exit, error)
	// Secrets returns what to mask, in the light of the latest capture.
	Secrets func() *secret.Set
	// PutBack, if set, is told the tree that the checks left in the workspace, and makes that hold the tree it returns.
	PutBack func(ctx context.Context, left events.Digest) (events.Digest, error)
	// Checking and Checked tell of each check as it starts and ends.
	Checking func(events.Check)
	Checked  func(events.Receipt)
}

// Run runs the set-up and then every check that is due, whatever the earlier ones did.
// A set-up that fails is an error, never a verdict.
func (r Round) Run(ctx context.Context, scope events.Scope) (summary events.Summary, err error) {
	// What the set-up left running serves the checks, and ends with them.
	defer func() { err = errors.Join(err, process.Reap(r.Tag)) }()
	summary = events.Summary{Scope: scope, Source: r.State.Source}
	due := r.State.DueChecks()
	of := func(kind events.CheckKind) []events.Check {
		return slices.DeleteFunc(slices.Clone(due), func(check events.Check) bool { return check.Kind != kind })
	}
	if summary.Receipts, summary.SourceAfter, err = r.inWorkspace(ctx, of(events.CheckCommand)); err != nil {
		return summary, err
	}
	if before := of(events.CheckBefore); len(before) > 0 {
		receipts, err := r.regression(ctx, before, of(events.CheckAfter), summary.SourceAfter)
		if err != nil {
			return summary, err
		}
		summary.Receipts = append(summary.Receipts, receipts...)
	}
	for _, check := range of(events.CheckProtected) {
		receipt, err := r.protected(check, summary.SourceAfter)
		if err != nil {
			return summary, err
		}
		summary.Receipts = append(summary.Receipts, receipt)
	}
	summary.Verdict = events.VerdictOf(summary.Results())
	return summary, nil
}

func (r Round) inWorkspace(ctx context.Context, checks []events.Check) (receipts []events.Receipt, tree events.Digest, err error) {
	tree = r.State.Source
	if r.State.Created.Policy.Setup != "" {
		if err := r.Setup(ctx); err != nil {
			return nil, tree, err
		}
		if tree, err = r.Tree.Capture(ctx, r.State.Source); err != nil {
			return nil, tree, err
		}
	}
	for n, check := range checks {
		receipt, err := r.check(ctx, check, tree, "")
		if err != nil {
			return nil, tree, err
		}
		receipts = append(receipts, receipt)
		if n == len(checks)-1 {
			// Nothing may go on writing to the tree that the verdict is for.
			if err := process.Reap(r.Tag); err != nil {
				return nil, tree, err
			}
		}
		if tree, err = r.Tree.Capture(ctx, r.State.Source); err != nil {
			return nil, tree, err
		}
	}
	if r.PutBack != nil {
		tree, err = r.PutBack(ctx, tree)
	}
	return receipts, tree, err
}

// ErrSetup marks the error of a set-up command that did not succeed.
var ErrSetup = errors.New("the set-up command failed")

// Setup runs the run's set-up command, if it has one. The caller owes a Reap of the tag.
func (r Round) Setup(ctx context.Context) error {
	command := r.State.Created.Policy.Setup
	if command == "" {
		return nil
	}
	result, output, err := r.execute(ctx, events.Check{Command: command}, "")
	if err != nil || result.Holds() {
		return err
	}
	tail, err := evidence.Tail(r.Store, output, OutputTail)
	if err != nil {
		return err
	}
	return fmt.Errorf("%w (%s), so no check was judged: %s\n%s", ErrSetup, result.Ending(), command, strings.TrimRight(tail, "\n"))
}

func (r Round) check(ctx context.Context, check events.Check, tree events.Digest, preface string) (events.Receipt, error) {
	r.Checking(check)
	began := time.Now()
	result, output, err := r.execute(ctx, check, preface)
	if err != nil {
		return events.Receipt{}, err
	}
	receipt := events.Receipt{Result: result, Output: output, Source: tree, Duration: events.Duration(time.Since(began).Round(time.Millisecond))}
	r.Checked(receipt)
	return receipt, nil
}

func (r Round) execute(ctx context.Context, check events.Check, preface string) (events.Result, events.Ref, error) {
	result := events.Result{Check: check}
	output, err := spool.New()
	if err != nil {
		return result, events.Ref{}, err
	}
	defer output.Close()
	if _, err := output.WriteString(preface); err != nil {
		return result, events.Ref{}, err
	}
	dir, whole := local.Workdir(r.Root, r.State.Created.Workdir)
	command := check.Command
	if !whole { // A workdir that the Builder removed fails the check, as `cd` would, and not the run.
		command = `echo "autocode: the run's workdir is not a folder in this tree"; exit 126`
	}
	spec := process.Spec{
		Argv: []string{"/bin/sh", "-c", command}, Dir: dir,
		Env: r.Env, Stdout: output, Stderr: output,
		Timeout: time.Duration(r.State.Created.Policy.CheckTimeout), Tag: r.Tag, Linger: true, // What one command starts may serve the next, as in a shell.
	}
	if check.Case != "" {
		spec.Env = append(slices.Clone(r.Env), "AUTOCODE_CASE="+check.Case)
	}
	exit, err := r.Start(ctx, spec)
	if err != nil {
		return result, events.Ref{}, err
	}
	result.ExitCode, result.TimedOut = exit.Code, exit.TimedOut
	info, err := output.Stat()
	if err != nil {
		return result, events.Ref{}, err
	}
	// Past the limit of a payload, the end of the output is what explains the result.
	kept := min(info.Size(), events.MaxFileSize/2)
	ref, err := spool.Store(r.Store, func(w io.Writer) error {
		return r.Secrets().Copy(w, io.NewSectionReader(output, info.Size()-kept, kept))
	})
	return result, ref, err
}
