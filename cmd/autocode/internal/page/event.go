package page

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/autocode/autocode/engine"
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
		r.start(data)
	case *events.DispatchStarted:
		r.started(data, all[event.Seq-1:])
	case *events.DispatchFinished:
		r.outcome(data)
		r.report(data)
		r.ended(data.Activity, waited)
	case *events.DispatchAbandoned:
		r.step.Title = "cut short"
		r.badge("abandoned", bad)
		r.ended(data.Activity, waited)
	case *events.ChecksFinished:
		r.step.Title, r.step.Round = "checks", true
		r.took(max(waited, r.checksTook()))
		r.badge(r.verdict(data.Verdict))
		r.checks("Checks", data.Results) // The overview links to these as the step's first blocks.
		if data.Unproven {
			r.addProse("Unproven", unproven(data))
		}
		r.ownChanges("Written by the checks")
	case *events.DecisionMade:
		r.decision(data)
	case *events.SourceEdited:
		r.outsideEdit()
	case *events.RouteChanged:
		if r.step.Title = "route changed"; r.session() {
			r.step.Title = "another agent or model"
		}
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

// outcome takes a turn that its agent has not finished for no failure.
func (r *reader) outcome(end *events.DispatchFinished) {
	switch r.step.Title = "finished"; {
	case end.Outcome == events.OutcomeOK:
	case r.session() && end.Reason == engine.ReasonOpen:
		r.step.Title = "so far"
		r.badge("running", wary)
	case end.Reason == engine.ReasonInterrupted:
		r.step.Title = "stopped"
		r.badge("interrupted", wary)
	default:
		r.badge(string(end.Outcome), bad)
		r.addProse("Why it did not end well", end.Reason)
	}
	r.markUndone(string(r.point.Dispatch))
}

func (r *reader) start(run *events.RunCreated) {
	if r.step.Title = "run created"; r.session() {
		r.step.Title = cmp.Or(firstLine(r.censor.Text(run.Brief)), "the start")
		r.badge("prompt", plain)
	}
	r.fact("Workdir", run.Workdir)
	r.fact("System", run.System)
	if r.session() {
		r.ask("Prompt", run.Brief)
	} else {
		r.ask("Brief", run.Brief)
	}
	var roles []block
	for _, role := range events.Roles() {
		if given, ok := run.Roles[role]; ok {
			roles = append(roles, setting(role, given))
		}
	}
	if !r.session() {
		r.list("Roles", roles...)
		r.list("Policy", r.json(run.Policy))
	}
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
	r.step.Title, r.step.Agent = text(start.ID()), text(agentOf(start))
	if !r.session() {
		r.fact("Role", start.Stage.Role())
	}
	r.fact("Route", start.Route)
	r.fact("Continues", start.Session)
	if activity, ends := onwards[min(1, len(onwards)-1)].Activity(); ends {
		r.notes = *cmp.Or(activity.Notes, &events.Notes{})
		if operation := r.notes.Operation; operation.Kind != "" {
			r.badge(string(operation.Kind), plain)
			r.addProse("Not an agent's turn", "AutoCode itself changed the files: "+operation.String())
		}
		r.took(onwards[1].At.Sub(onwards[0].At))
	} else {
		r.notes = events.Notes{}
		r.badge("no end", wary)
		r.addProse("No end", "The journal holds no end of this stage. It was still running, or the run crashed or was refused.")
	}
	if !start.Prompt.IsZero() {
		r.list("Prompt", block{Kind: code, Body: r.payload(start.Prompt, r.pool.room(1), false)})
	}
}

func (r *reader) ended(activity events.Activity, took time.Duration) {
	r.step.Inner = r.point.Dispatch != ""
	r.fact("Took", span(took))
	r.fact("Model", activity.Model)
	r.usage(activity.Usage)
	r.list("Commits", each(r.notes.Commits, func(c events.Commit) block { return r.item(fmt.Sprintf("%.10s", c.ID), plain, c.Subject) })...)
	r.list("Not captured", each(r.notes.NotCaptured, func(n events.NotCaptured) block { return r.item("", wary, n.Path+": "+n.Why) })...)
	if before := r.history.Before(r.point); before.Source != r.point.Source {
		// Hooks report every call, so what changed after the last of them is not the agent's.
		if r.step.Outside = r.notes.Hooked; r.step.Outside {
			r.ownChanges("Edited outside the agent's calls")
		} else if before.Tool > 0 {
			r.ownChanges("Changed after the last tool step")
		} else {
			r.ownChanges("Changes")
		}
	}
	if since := r.history.Since(r.point); since.Source != r.point.Source && r.history.Before(r.point).Tool > 0 {
		r.changes("All that changed during "+string(r.point.Dispatch), since, false)
	}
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
