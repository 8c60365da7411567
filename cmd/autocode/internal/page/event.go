package page

import (
	"fmt"
	"strings"
	"time"

	"github.com/autocode/autocode/events"
)

func (r *reader) event() {
	all := r.history.Events()
	event := all[r.point.Seq-1]
	waited := event.At.Sub(all[max(0, event.Seq-2)].At)
	r.fact("At", event.At.UTC().Format("2006-01-02 15:04:05 UTC"))
	if r.mismatch != nil && r.mismatch.Seq == event.Seq {
		r.refusal(r.mismatch)
	}
	switch data := event.Data.(type) {
	case *events.RunCreated:
		r.created(data)
	case *events.DispatchStarted:
		r.started(data, all[event.Seq-1:])
	case *events.DispatchFinished:
		r.step.Title = "finished"
		r.badge(string(data.Outcome), toneOf(data.Outcome == events.OutcomeOK))
		r.addProse("Why", data.Reason)
		r.report(data)
		r.ended(data.Usage, waited)
	case *events.DispatchAbandoned:
		r.step.Title = "cut short"
		r.badge("abandoned", bad)
		r.ended(data.Usage, waited)
	case *events.ChecksFinished:
		r.step.Title = "checks"
		r.took(waited)
		r.badge(r.verdict(data.Verdict))
		if data.Unproven {
			r.addProse("Unproven", "The replay put back files that these checks neither saw nor wrote.")
		}
		r.checks("Checks", data.Results)
		r.changesIfAny("Written by the checks")
	case *events.DecisionMade:
		r.took(waited)
		r.decision(data)
	case *events.SourceEdited:
		r.step.Title = "edited between steps"
		r.changes("Changes", r.history.Since(r.point))
	case *events.RouteChanged:
		r.step.Title = "route changed"
		r.list("New setting", setting(data.Role, data.Setting))
	case *events.ReplayRefused:
		r.step.Title = "replay refused"
		r.badge(string(data.Reason), bad)
		r.refusal(&data.Refusal)
		r.checks("The replay's own checks", nil)
	}
	if r.rejected {
		r.badge("not accepted", bad)
	}
}

func (r *reader) created(run *events.RunCreated) {
	r.step.Title = "run created"
	r.fact("Workdir", run.Workdir)
	r.fact("System", run.System)
	r.addProse("Brief", run.Brief)
	var roles []block
	for _, role := range events.Roles() {
		if given, ok := run.Roles[role]; ok {
			roles = append(roles, setting(role, given))
		}
	}
	r.list("Roles", roles...)
	r.list("Policy", r.json(run.Policy))
	r.addProse("Left out of the source", strings.Join(run.LeftOut, "\n"))
}

func setting(role events.Role, given events.Setting) block {
	b := block{Kind: prose, Tag: text(role), Label: text(given.String())}
	if given.LightEffort != "" {
		b.Note = "light effort " + text(given.LightEffort)
	}
	return b
}

// started is given the events from its own onwards.
func (r *reader) started(start *events.DispatchStarted, onwards []events.Event) {
	r.step.Title = text(start.ID())
	r.fact("Role", start.Stage.Role())
	r.fact("Route", start.Route)
	r.fact("Continues", start.Session)
	if _, ends := onwards[min(1, len(onwards)-1)].Activity(); ends {
		r.took(onwards[1].At.Sub(onwards[0].At))
	} else {
		r.badge("no end", wary)
		r.addProse("No end", "The journal holds no end of this dispatch. It was still running, or the run crashed or was refused.")
	}
	if !start.Prompt.IsZero() {
		r.list("Prompt", block{Kind: code, body: r.payload(start.Prompt, r.pool.room(1))})
	}
}

func (r *reader) ended(usage events.Usage, took time.Duration) {
	r.step.Inner = r.point.Dispatch != ""
	r.fact("Took", span(took))
	r.usage(usage)
	r.changesIfAny("Changes in this dispatch")
	r.list("Transcript", r.transcript().entries...)
}

func (r *reader) usage(usage events.Usage) {
	if usage.Tokens() > 0 {
		r.fact("Tokens", fmt.Sprintf("%s in, %s cached, %s out", grouped(usage.InputTokens), grouped(usage.CachedTokens), grouped(usage.OutputTokens)))
	}
	if usage.CostUSD > 0 {
		r.fact("Cost", dollars(usage.CostUSD))
	}
}
