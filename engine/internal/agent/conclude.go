package agent

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/autocode/autocode/events"
)

// Conclude judges the dispatch. broken is why the program did not start, or was stopped.
func (d *Dispatch) Conclude(exit Exit, broken error) Result {
	d.stdout.flush()
	reply, distrust := d.driver.finish()
	for _, call := range d.calls {
		d.emit(call.Entry) // It never ended, so it has no exit code.
	}
	if text := d.stderr.String(); text != "" {
		d.addText(text)
	}
	result := Result{Outcome: events.OutcomeFailed, Usage: plausible(d.usage.Add(d.delegated)), Model: fmt.Sprintf("%.200s", strings.ToValidUTF8(d.model, ""))}
	if d.sessionID != "" {
		result.Session = Session{ID: d.sessionID, Totals: d.Session.Totals.Add(d.usage), Dir: d.sessionDir}
	}
	switch {
	case errors.Is(broken, context.Canceled):
		result.Reason = d.agent.Name + " was interrupted"
	case errors.Is(broken, errBudget) || d.overBudget:
		result.Reason, result.Cause = d.agent.Name+" was stopped at the cost cap", events.PauseCost
	case broken != nil:
		result.Reason, result.Cause = d.explain("failed: " + broken.Error())
	case exit.TimedOut:
		result.Outcome = events.OutcomeTimeout
		result.Reason, result.Cause = d.explain(fmt.Sprintf("did not finish within %s", d.Timeout))
		if d.lastError == "" { // What it printed on the way is no cause.
			result.Cause = ""
		}
	case d.invalid != "":
		result.Outcome, result.Reason = events.OutcomeInvalid, strings.ToValidUTF8(beginning(d.hideSessions(d.invalid, plausibleID), reasonLimit), "\uFFFD")
	case exit.Code != 0:
		result.Reason, result.Cause = d.explain(fmt.Sprintf("exited with status %d", exit.Code))
	case distrust != nil:
		result.Reason, result.Cause = d.explain("exited with status 0, but " + distrust.Error())
	default:
		result.Outcome = events.OutcomeInvalid
		switch report := d.reportIn(reply); {
		case len(report) > events.MaxText:
			result.Reason = fmt.Sprintf("the report is larger than the limit of %d MiB", events.MaxText>>20)
		case report == "":
			result.Reason = "the reply holds no JSON object"
		default:
			result.Outcome, result.Report = events.OutcomeOK, []byte(d.hideSessions(report, distinctiveID))
		}
	}
	return result
}

func (d *Dispatch) reportIn(reply string) string {
	switch {
	case !d.agent.usersOwn:
		return findObject(reply)
	case len(reply) > events.MaxText || isObject(reply):
		return strings.TrimSpace(reply)
	}
	return ""
}
