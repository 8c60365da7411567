package agent

import (
	"errors"
	"regexp"
	"strings"

	"github.com/autocode/autocode/events"
)

// reasonLimit bounds each part of a reason.
const reasonLimit = 1500

const lostSessionAdvice = "The next attempt starts a new session."

// These stop a program that would go on.
var (
	errBudget   = errors.New("the budget is spent")
	errLongWait = errors.New("it was stopped in a long wait for a rate limit")
)

// A status must follow a space or a key, or else it could be a line number in a stack trace.
var (
	rateLimited = lazyRegexp(`(?i)(\s|":)429\b|too many requests|rate.?limit|usage limit|hit your( \w+)? limit|quota|credit balance|resource.exhausted`)
	loggedOut   = lazyRegexp(`(?i)(\s|":)401\b|unauthorized|authenticat|auth method|api.?key|not logged in|(log|sign) ?in again`)
)

// A diagnosis gives advice for a failure whose reason matches the pattern, in any case.
type diagnosis struct{ pattern, advice string }

// explain words a failure: what happened, the provider's own words, and what to do. It also gives the cause, if it is a common one.
func (d *Dispatch) explain(what string) (reason string, cause events.Pause) {
	reason = d.agent.Name + " " + beginning(d.hideSessions(what, plausibleID), reasonLimit)
	detail := beginning(d.hideSessions(strings.TrimSpace(d.lastError), plausibleID), reasonLimit)
	if detail == "" {
		detail = ending(d.hideSessions(d.stderr.String(), plausibleID), reasonLimit)
	}
	if detail != "" {
		reason += ": " + detail
	}
	advice, cause := d.advice(reason)
	if advice != "" {
		reason += "\n" + advice
	}
	return strings.ToValidUTF8(reason, "\uFFFD"), cause
}

func (d *Dispatch) advice(reason string) (advice string, cause events.Pause) {
	says := func(pattern string) bool { return regexp.MustCompile("(?i)" + pattern).MatchString(reason) }
	for _, known := range d.agent.diagnoses {
		if says(known.pattern) {
			return known.advice, ""
		}
	}
	switch {
	case rateLimited().MatchString(reason): // It comes first, because a limit is often said to be that of an API key.
		return "Wait for the limit to lift, or choose another model or provider.", events.PauseRateLimit
	case loggedOut().MatchString(reason) && d.agent.usersOwn:
		return "", events.PauseLogin
	case loggedOut().MatchString(reason):
		return "Log in with `" + d.agent.login + "`, or check its API key.", events.PauseLogin
	case d.agent.usersOwn:
	case says(`session not found`):
		advice = lostSessionAdvice
	case says(`unknown (option|argument)|unexpected argument`):
		advice = "This version of " + d.agent.Name + " may be too old; update it."
	}
	return advice, ""
}
