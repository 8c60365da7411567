package live

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/autocode/autocode/controller"
	"github.com/autocode/autocode/engine/internal/host/config"
	"github.com/autocode/autocode/engine/internal/run"
	"github.com/autocode/autocode/events"
)

// Correction is what a person changes as a run goes on. A zero field changes nothing.
type Correction struct {
	Roles []config.RoleChange
	// Checks and Setup take the place of the run's own. A plan's checks are changed by feedback.
	Checks []string
	Setup  *string
	// MaxCost is the new cap on the whole run's cost, in dollars. Only a paused run takes one.
	MaxCost float64
}

// Resume lifts a pause, ends a dispatch that a crash cut short, and journals the correction. One that is refused changes nothing.
func (s *Supplier) Resume(ctx context.Context, correction Correction) (err error) {
	var roles map[events.Role]events.Setting
	if len(correction.Roles) > 0 {
		if s.run.Next().Kind == controller.Done {
			return errors.New("the run is complete; change its roles together with more to do, in `autocode follow-up`")
		}
		if roles, err = ChangedRoles(s.run.State(), correction.Roles, s.run.Host); err != nil {
			return err
		}
	}
	commands, err := s.newCommands(ctx, correction)
	if err := errors.Join(err, s.checkCap(correction.MaxCost)); err != nil {
		return err
	}
	if s.run.Next().Kind == controller.Finish {
		end, err := s.abandon(ctx)
		if err != nil {
			return err
		}
		if err := s.run.Accept(end); err != nil {
			return err
		}
	}
	if commands != nil {
		if commands, err = s.run.Decision("", *commands); err != nil {
			return err
		}
		if err := s.run.Accept(commands); err != nil {
			return err
		}
	}
	// The pause is lifted first, because in the record workflow that means the checks whoever builds next.
	resume := events.DecisionMade{Kind: events.DecisionResume, MaxCost: correction.MaxCost}
	if decision, notPaused := s.run.Decision(s.run.Token(), resume); notPaused == nil {
		if err := s.run.Accept(decision); err != nil {
			return err
		}
	}
	if s.run.Next().Kind == controller.Done {
		return nil
	}
	return s.Reroute(roles)
}

// newCommands returns the decision that changes the checks or the set-up, or nil if the correction names neither.
func (s *Supplier) newCommands(ctx context.Context, correction Correction) (*events.DecisionMade, error) {
	state := s.run.State()
	switch {
	case correction.Checks == nil && correction.Setup == nil:
		return nil, nil
	case !state.Rules.Corrections:
		return nil, run.EarlierRules("a new --check or --setup")
	case !state.Correctable():
		return nil, errors.New("a session takes its checks and set-up in `autocode check`")
	case s.run.Next().Kind == controller.Done:
		return nil, errors.New("the run is complete, so no check of it is left to run")
	}
	policy := state.Created.Policy
	if policy.Setup = *cmp.Or(correction.Setup, &policy.Setup); len(correction.Checks) > 0 {
		policy.Checks = correction.Checks
	}
	// Whoever sets the checks decides what counts as done, as an approver does.
	err := errors.Join(policy.Validate(), checkPolicy(policy), s.checkApprover(ctx))
	return &events.DecisionMade{Kind: events.DecisionCheck, Checks: policy.Checks, Setup: policy.Setup}, err
}

func (s *Supplier) checkCap(dollars float64) error {
	state, asked := s.run.State(), s.run.Next().Public
	switch {
	case dollars == 0:
		return nil
	case !state.Rules.CostCap:
		return run.EarlierRules("--max-cost")
	case asked == nil || asked.Kind != events.RequestResume:
		return errors.New("only a paused run takes a new --max-cost, and this one is not paused")
	case dollars <= state.Usage.CostUSD:
		return fmt.Errorf("--max-cost is for the whole run, which has cost $%.4f already; name more than that", state.Usage.CostUSD)
	}
	return events.ValidateCost(dollars)
}
