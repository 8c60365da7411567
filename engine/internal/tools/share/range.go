package share

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/autocode/autocode/engine/internal/checks"
	"github.com/autocode/autocode/engine/internal/host/caller"
	"github.com/autocode/autocode/engine/internal/host/config"
	"github.com/autocode/autocode/engine/internal/read/history"
	"github.com/autocode/autocode/engine/internal/read/stitch"
	"github.com/autocode/autocode/engine/internal/supply/replay"
	"github.com/autocode/autocode/events"
)

// Range is [Share] for the history of some commits. It is thin unless Full is set. If no round has passed on the tip,
// or none with the checks that are named, it runs one there first.
func Range(ctx context.Context, r *stitch.Range, options Options, host caller.Host) (Shared, error) {
	if err := checkTip(ctx, r, options, host); err != nil {
		return Shared{}, err
	}
	if options.Thin = !options.Full; r.OnTip != nil && options.Verify.Setup != nil && *options.Verify.Setup == r.OnTip.Setup && r.OnTip.Setup != "" {
		options.Verify.Setup = nil // The round has it, so the recording need not be rewritten.
	}
	if !options.Redact && len(options.Without) == 0 { // Those two change the files.
		options.Verify.Commit = string(r.Tip)
	}
	shared, err := Share(ctx, r.History, options, host)
	shared.LeftOut, shared.Commit = r.LeftOut, events.CommitID(options.Verify.Commit)
	return shared, err
}

func checkTip(ctx context.Context, r *stitch.Range, options Options, host caller.Host) error {
	passed := r.OnTip != nil && r.OnTip.Summary.Verdict == events.Pass && !r.OnTip.Unproven
	if passed && (len(options.Checks) == 0 || slices.Equal(options.Checks, r.OnTip.Checks())) || options.NoVerify && len(options.Checks) == 0 {
		return nil
	}
	settings, err := config.LoadSessions(host.Getenv, r.History.Workspace)
	if err != nil {
		return err
	}
	latest := cmp.Or(r.Latest, &stitch.Round{Setup: r.History.Created().Policy.Setup})
	decision := &events.DecisionMade{Kind: events.DecisionCheck, Setup: *cmp.Or(options.Verify.Setup, settings.Setup, &latest.Setup)}
	for _, named := range [][]string{options.Checks, settings.Checks, latest.Checks()} {
		if decision.Checks = named; len(named) > 0 {
			return runOnTip(ctx, r, decision, options, host)
		}
	}
	return nil
}

// runOnTip runs a round in a scratch workspace, so that neither the user's files nor their checkout matter.
func runOnTip(ctx context.Context, r *stitch.Range, decision *events.DecisionMade, options Options, host caller.Host) error {
	h := r.History
	ahead, err := history.NewDraft(h.Events())
	if err == nil {
		err = ahead.Accept(decision)
	}
	if err != nil {
		return err
	}
	due := replay.LastRound{State: ahead.State(), Conditions: events.Conditions{Git: r.View}, Results: []events.Result{}}
	due.State.Seq = len(h.Events())
	due.Conditions.Dependencies, err = checks.NoteDependencies(h.Workspace, h.Store(), ".", r.Tree, host.Environ(), h.Secrets(host, h.Store(), nil))
	if err != nil {
		return err
	}
	caller.Tell(host.Observer.Notice, "The checks have not passed on the last commit yet, so they run now.")
	supplies := options.Verify.Supplies
	supplies.Setup = nil
	if confirm := options.Verify.Confirm; confirm != nil {
		if err := confirm(supplies.For(host, h).Exposing(due.Commands())); err != nil {
			return err
		}
	}
	ended := func(ctx context.Context, replayed *replay.Supplier, _ history.View) error {
		shown := history.NewListing(h.Store()) // Git's trees lack the files of submodules, so no event names them yet.
		for _, tree := range r.View.Trees() {
			if err := shown.AddTree(tree); err != nil {
				return err
			}
		}
		if err := history.CopyPayloads(replayed.Store(), h.Store(), shown.Payloads); err != nil {
			return err
		}
		summary, err := replayed.Try(ctx, due, r.Tree)
		if err != nil {
			return err
		}
		return r.EndWith(stitch.Round{At: time.Now().UTC().Truncate(time.Millisecond), Setup: decision.Setup, Summary: summary}, replayed.Store())
	}
	// The replay learns from the first event which commands it must keep away from the original.
	planned, err := r.Expecting(decision)
	if err == nil {
		_, err = replay.Scratch{Options: replay.Options{Supplies: supplies}, RunsNone: true, Ended: ended}.Replay(ctx, planned, host)
	}
	return err
}
