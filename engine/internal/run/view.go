package run

import (
	"context"
	"fmt"
	"strings"

	"github.com/autocode/autocode/engine/internal/read/history"
	"github.com/autocode/autocode/engine/internal/run/dirlock"
	"github.com/autocode/autocode/engine/internal/tree/source"
	"github.com/autocode/autocode/events"
	"github.com/autocode/autocode/refusal"
)

// whyNotCurrent is empty if the completion of a run that is done is current. Only damage to the run is an error.
func (r *Run) whyNotCurrent(ctx context.Context) (string, error) {
	state := r.State()
	switch {
	case state.Checks != nil && len(state.Checks.Unsettled) > 0:
		return "the checks never passed on just the final files, because these kept changing: " + strings.Join(state.Checks.Unsettled, ", "), nil
	case state.Checks != nil && state.Checks.Unproven && r.followed == nil:
		return "the files changed while the checks ran, and a second pass did not hold", nil
	case state.Checks != nil && state.Checks.Unproven:
		return "the recorded checks left files that the fresh checks neither saw nor wrote, or did not pass on", nil
	case state.Workflow == events.WorkflowReview || state.Workflow == events.WorkflowDiscuss:
		return "the " + string(state.Workflow) + " workflow runs no checks", nil
	case !state.Proved() && state.Workflow == events.WorkflowSession:
		return "no checks have passed on the session's last files; `autocode check` runs some", nil
	case !state.Proved():
		return "the run had no check to run", nil
	case r.Workspace == "":
		return "the run is no longer in its workspace", nil
	}
	var changes []source.Change
	files, err := r.Files()
	if err == nil {
		changes, err = files.Compare(ctx, state.Source)
	}
	switch refused := refusal.As(err); {
	case refused != nil && refused.Reason != refusal.Limit:
		return "", err
	case refused != nil:
		return "the files cannot be examined: " + refused.Message, nil //nolint:nilerr // The error is the reason that is asked for.
	case err != nil:
		return fmt.Sprintf("the files cannot be examined: %v", err), nil
	case len(changes) > 0:
		return "files have changed since the checks passed: " + history.SomePaths(changes), nil
	}
	// A lenient comparison passes over what it cannot capture, which will not do for a file that was checked.
	for _, skipped := range files.Skipped() {
		if entry, err := source.Lookup(r.Pack(), state.Source, strings.TrimSuffix(skipped.Path, "/")); err != nil || entry.Kind != 0 {
			return skipped.Path + " can no longer be examined: " + skipped.Why, err
		}
	}
	return "", nil
}

// View says where the run stands. It takes no lock, and examines the disk only for a task that is done.
func (r *Run) View(ctx context.Context) (history.View, error) {
	if err := r.Refresh(); err != nil {
		return history.View{}, err
	}
	standing := r.Standing()
	view := standing.View()
	if progress, policy := view.ReplayProgress, r.Facts.Sandbox; progress != nil {
		if progress.Isolation = policy.Kind; policy.Sandbox {
			progress.Sandbox = policy.Kind
		}
	}
	if view.Status == history.Running {
		view.Needs.Unattended = !dirlock.Attended(r.Dir) && !standing.TurnUnderWay()
	} else if view.Needs != nil && view.Needs.Kind != events.RequestResume {
		view.Needs.Token = r.Token()
	}
	if view.Done {
		var err error
		if view.NotCurrent, err = r.whyNotCurrent(ctx); err != nil {
			return history.View{}, err
		}
		view.CompletionCurrent = view.NotCurrent == ""
	}
	return view, ctx.Err()
}
