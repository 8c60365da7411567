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
	result := Result{Outcome: events.OutcomeFailed, Usage: d.usage}
	if d.sessionID != "" {
		result.Session = Session{ID: d.sessionID, Totals: d.Session.Totals.Add(d.usage), Dir: d.sessionDir}
	}
	switch {
	case errors.Is(broken, context.Canceled):
		result.Reason = d.agent.Name + " was interrupted"
	case broken != nil:
		result.Reason = d.explain("failed: " + broken.Error())
	case exit.TimedOut:
		result.Outcome, result.Reason = events.OutcomeTimeout, d.explain(fmt.Sprintf("did not finish within %s", d.Timeout))
	case exit.Code != 0:
		result.Reason = d.explain(fmt.Sprintf("exited with status %d", exit.Code))
	case distrust != nil:
		result.Reason = d.explain("exited with status 0, but " + distrust.Error())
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
