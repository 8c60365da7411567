package replay

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/autocode/autocode/controller"
	"github.com/autocode/autocode/engine/internal/checks"
	"github.com/autocode/autocode/engine/internal/host/shell"
	"github.com/autocode/autocode/engine/internal/read/history"
	"github.com/autocode/autocode/engine/internal/run"
	"github.com/autocode/autocode/engine/internal/tree/replica"
	"github.com/autocode/autocode/events"
	"github.com/autocode/autocode/refusal"
)

// Supplier answers a run's requests with the events of the recording that it follows.
type Supplier struct {
	run      *run.Run
	followed *history.Followed
	// given is the path that the user replayed, if this is the process in which they did.
	given string
	// replica is set once this process has prepared the workspace, and fresh runs the rounds in it.
	replica *replica.Replica
	fresh   *checks.Fresh
	// written is the tree that the workspace holds. It catches up with the run's only when something will use the files.
	written events.Digest
	// runsNone takes the last round as recorded too, for a caller that is to run it on another tree.
	runsNone bool
	// prepared lists the commands that have run as a set-up, and summary is that of the latest fresh round.
	prepared []string
	summary  events.Summary
}

// New returns the supplier of a run that follows a recording. Given is for hints, and may be empty.
func New(r *run.Run, given string) *Supplier {
	return &Supplier{run: r, followed: r.Followed(), given: given}
}

// original is the recording's first event.
func (s *Supplier) original() *events.RunCreated { return history.CreatedOf(s.followed.Events) }

// Supply implements [history.Supplier]. A mismatch ends the run with replay.refused. A fork's supply ends at its point.
func (s *Supplier) Supply(ctx context.Context, request controller.Request) (events.Data, error) {
	data, err := s.next(ctx, request)
	refused := refusal.As(err)
	if data == nil && (refused != nil || ctx.Err() != nil) {
		s.catchUp(ctx)
	}
	if refused != nil && data == nil {
		return s.refuse(refused, events.Ref{})
	}
	return data, err
}

func (s *Supplier) next(ctx context.Context, request controller.Request) (events.Data, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	state := s.run.State()
	if s.replica == nil && s.followed.Unfinished(state) {
		if err := s.placeWorkspace(ctx); err != nil {
			return nil, err
		}
	}
	switch fork := s.followed.Fork; {
	case fork != nil && state.Seq >= fork.Shared && fork.Source == state.Source:
		return nil, s.prepareFork(ctx)
	case fork != nil && state.Seq >= fork.Shared:
		return s.withTree(ctx, &events.SourceEdited{Source: fork.Source})
	case state.Seq >= len(s.followed.Events):
		return nil, s.run.End()
	}
	return s.recorded(ctx, request, s.followed.Events[state.Seq].Data)
}

// recorded returns this run's event for a recorded one.
func (s *Supplier) recorded(ctx context.Context, request controller.Request, data events.Data) (events.Data, error) {
	if err := s.run.Admit(s.recordedPolicy(data), data); err != nil {
		return nil, err
	}
	switch data := data.(type) {
	case *events.DecisionMade:
		return s.decide(ctx, data)
	case *events.ChecksFinished:
		if s.runsRoundAfter(s.run.State().Seq) {
			return s.checkAfresh(ctx, request.Scope, data)
		}
		if !s.simulates() {
			archived := *data
			archived.Unproven = true
			return s.withTree(ctx, &archived)
		}
		if slices.ContainsFunc(data.Results, func(result events.Result) bool { return result.Kind == events.CheckBefore }) {
			if err := pristine(s.run.Pack(), s.original()); err != nil {
				return nil, err
			}
		}
	}
	return s.withTree(ctx, data)
}

// recordedPolicy is the recording's first event as it stood for the next one. Only a round's evidence depends on that.
func (s *Supplier) recordedPolicy(next events.Data) *events.RunCreated {
	if next.Type() != events.TypeChecksFinished {
		return s.original()
	}
	return history.CreatedAfter(s.followed.Events[:s.run.State().Seq])
}

// decide passes a recorded decision through the method that a person's would take. Its text was masked when it was first journalled.
func (s *Supplier) decide(ctx context.Context, recorded *events.DecisionMade) (events.Data, error) {
	decision, err := s.run.Decision(s.run.Token(), *recorded)
	if err != nil {
		return nil, err
	}
	if decision.Kind == events.DecisionCheck && s.run.Facts.OwnSetup {
		decision.Setup = s.run.State().Created.Policy.Setup
	}
	return s.withTree(ctx, decision)
}

// refuse returns the event that journals a mismatch, and the mismatch.
func (s *Supplier) refuse(refused *refusal.Refusal, summary events.Ref) (events.Data, error) {
	if request := s.run.Next(); refused.Seq == 0 {
		refused.Seq = s.run.State().Seq + 1
		if request.Kind == controller.Start || request.Kind == controller.Finish {
			refused.Dispatch = string(request.Dispatch.ID())
		}
	}
	if usual := refusal.New(refusal.Stage, ""); refused.Hint == usual.Hint {
		refused = refused.WithHint("To look around:\n  %s", s.debugCommand())
	}
	known := s.run.Secrets()
	for _, text := range []*string{&refused.Message, &refused.Recorded, &refused.Current} {
		*text = fmt.Sprintf("%.20000s", known.Mask(*text))
	}
	return &events.ReplayRefused{Refusal: *refused, Summary: summary}, refused
}

// home is the workspace in which the recording was made, if that is known here.
func (s *Supplier) home() string { return s.run.Facts.Sandbox.Home }

func (s *Supplier) debugCommand() string {
	return shell.Join([]string{"autocode", "debug", cmp.Or(s.given, s.run.Dir)})
}
