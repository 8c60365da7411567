package run

import (
	"github.com/autocode/autocode/engine/internal/checks"
	"github.com/autocode/autocode/engine/internal/checks/dependencies"
	"github.com/autocode/autocode/engine/internal/host/caller"
	"github.com/autocode/autocode/engine/internal/read/evidence"
	"github.com/autocode/autocode/engine/internal/sandbox/isolation"
	"github.com/autocode/autocode/events"
)

// Runner starts commands inside the run's sandbox, until the run is closed.
func (r *Run) Runner() *isolation.Runner {
	if r.runner == nil {
		limits := r.Facts.Sandbox
		limits.PassEnv = r.Facts.PassEnv
		r.runner = isolation.NewRunner(r.Host, limits, r.Workspace)
	}
	return r.runner
}

// LiveRound is [Run.Round] for checks that run for the first time. A fork's are still the recording's code.
func (r *Run) LiveRound() checks.Round {
	created := r.State().Created
	if created.Origin.Kind != events.OriginFork {
		return r.Round(r.Host.Environ(), r.Runner().StartOwn)
	}
	return r.Round(dependencies.Activate(r.Runner().Env(), r.Workspace, created.Dependencies), r.Runner().Start)
}

// Round prepares the checks that are due, to run in env through start. The caller has just examined the disk.
func (r *Run) Round(env []string, start checks.Starter) checks.Round {
	observer := r.Host.Observer
	return checks.Round{
		Root: r.Workspace, Tree: r.files, Store: r.Pack(), State: r.State(), History: r.Events(),
		Env: env, CopyIn: r.Facts.CopyIn, Tag: r.Tag(), Start: start, Secrets: r.Secrets, Notes: &r.notes, Warn: observer.Warn,
		Preparing: observer.Preparing,
		Checking:  func(check events.Check) { caller.Tell(observer.Checking, check) },
		Checked:   func(receipt events.Receipt) { caller.Tell(observer.Checked, receipt) },
	}
}

// SaveSummary stores a round's summary, as far as the run's rules have its keys.
func (r *Run) SaveSummary(summary events.Summary) (events.Ref, error) {
	if !r.State().Rules.SecondPass {
		summary.Unsettled = nil
	}
	return evidence.Save(r.Pack(), summary)
}

// RoundFinished stores a round's summary, and returns the event that names it.
func (r *Run) RoundFinished(summary events.Summary, unproven bool) (events.Data, error) {
	ref, err := r.SaveSummary(summary)
	if err != nil {
		return nil, err
	}
	round := &events.ChecksFinished{
		Verdict: summary.Verdict, Summary: ref, Source: summary.Source, SourceAfter: summary.SourceAfter,
		Results: summary.Results(), Unproven: unproven || len(summary.Unsettled) > 0,
	}
	if r.State().Rules.SecondPass {
		round.Unsettled = summary.Unsettled
	}
	return round, nil
}
