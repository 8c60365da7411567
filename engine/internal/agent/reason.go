package agent

import (
	"regexp"
	"strings"
)

// reasonLimit bounds each part of a reason.
const reasonLimit = 1500

const lostSessionAdvice = "The next attempt starts a new session."

// A diagnosis gives advice for a failure whose reason matches the pattern, in any case.
type diagnosis struct{ pattern, advice string }

// explain words a failure: what happened, the provider's own words, and what to do.
func (d *Dispatch) explain(what string) string {
	reason := d.agent.Name + " " + beginning(d.hideSessions(what, plausibleID), reasonLimit)
	detail := beginning(d.hideSessions(strings.TrimSpace(d.lastError), plausibleID), reasonLimit)
	if detail == "" {
		detail = ending(d.hideSessions(d.stderr.String(), plausibleID), reasonLimit)
	}
	if detail != "" {
		reason += ": " + detail
	}
	if advice := d.advice(reason); advice != "" {
		reason += "\n" + advice
	}
	return strings.ToValidUTF8(reason, "\uFFFD")
}

func (d *Dispatch) advice(reason string) string {
	says := func(pattern string) bool { return regexp.MustCompile("(?i)" + pattern).MatchString(reason) }
	if d.agent.usersOwn {
		return ""
	}
	for _, known := range d.agent.diagnoses {
		if says(known.pattern) {
			return known.advice
		}
	}
	switch {
	case says(`\b401\b|unauthorized|authenticat|api.?key|not logged in`):
		return "Log in with `" + d.agent.login + "`, or check its API key."
	case says(`\b429\b|rate.?limit|usage limit|quota|credit balance`):
		return "Wait for the limit to lift, or choose another model or provider."
	case says(`session not found`):
		return lostSessionAdvice
	case says(`unknown (option|argument)|unexpected argument`):
		return "This version of " + d.agent.Name + " may be too old; update it."
	}
	return ""
}
