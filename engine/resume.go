package engine

import (
	"context"

	"github.com/autocode/autocode/engine/internal/host/config"
	"github.com/autocode/autocode/engine/internal/supply/live"
)

// Correction is what a person changes as a run goes on. A zero field changes nothing.
type Correction struct {
	Roles []RoleChange
	// Checks and Setup take the place of the run's own. A plan's checks are changed by [TaskRun.Feedback].
	Checks []string
	Setup  *string
	// MaxCost is the new cap on the whole run's cost, in dollars. Only a paused run takes one.
	MaxCost float64
}

// ResumeWith is like [TaskRun.Resume], but first journals a correction.
func (r *TaskRun) ResumeWith(ctx context.Context, correction Correction) error {
	if correction.Checks == nil && correction.Setup == nil && correction.MaxCost == 0 {
		return r.Resume(ctx, correction.Roles...)
	}
	if err := r.claimForPerson(); err != nil {
		return err
	}
	return r.live.Resume(ctx, live.Correction(correction))
}

// ParseCost reads an amount of dollars above zero, such as 2.50 or $5.
func ParseCost(written string) (float64, error) { return config.ParseCost(written) }
