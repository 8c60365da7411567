package page

import (
	"fmt"
	"strings"

	"github.com/autocode/autocode/engine"
	"github.com/autocode/autocode/events"
)

// overview holds what belongs to no one step. The script puts the story that the steps tell in the place of its "asked" section.
func (r *reader) overview(skipped int) {
	view, end := r.view, r.timeline[len(r.timeline)-1]
	created := r.created()
	r.point, r.step = end, step{At: "overview", Title: "Overview", Commits: r.commits()}
	r.fact("Events", grouped(end.Seq))
	r.fact("Tool steps", grouped(len(r.timeline)-end.Seq))
	r.usage(view.Usage)
	r.fact("Digest", r.history.Digest())
	r.fact("Made from", created.Origin.Recording)
	if view.ReplayResult != nil {
		r.fact("The original ended as", view.ReplayResult.RecordedVerdict)
	}
	r.refusal(view.Refusal)
	if skipped > 0 {
		r.addProse("A long run", fmt.Sprintf("This page leaves out %s steps in the middle. `autocode journal log SOURCE` lists them.", grouped(skipped)))
	}
	r.redaction(created.Redacted)
	r.needs(view.Needs)
	r.takenBack()
	r.lastChecks()
	r.droppedChecks()
	r.point = engine.Point{Source: end.Source}
	r.list("Open findings", r.findings(view.Findings)...)
	r.step.Sections = append(r.step.Sections, section{Title: "What was asked, and what was done", Role: roleAsked, Blocks: []int{}})
	r.plan(view.Plan)
}

// lastChecks links each check to its output.
func (r *reader) lastChecks() {
	round, seq := r.lastRound()
	if round == nil {
		return
	}
	title, stale := "Last checks", round.SourceAfter != r.timeline[len(r.timeline)-1].Source
	if stale {
		title += ", which ran before the last changes"
	}
	r.point = engine.Point{Seq: seq}
	receipts := r.receipts(round.Results)
	r.add(title, "", r.rest(), len(receipts), func(n int) block {
		b := r.result(receipts[n])
		if b.Link = text(fmt.Sprint(seq, "/", n)); b.Tone == good && (stale || r.notCurrent != "") {
			b.Tone = wary
		}
		return b
	})
}

// droppedChecks links each check that failed, and was then replaced, to its last failure.
func (r *reader) droppedChecks() {
	r.list("Checks that failed, and were then replaced", each(r.dropped(), func(check droppedCheck) block {
		return block{Kind: code, Tone: bad, Tag: "FAIL", Label: text(check.String()), Note: "not in the last round", Link: text(fmt.Sprint(check.seq))}
	})...)
}

func (r *reader) redaction(redacted *events.Redaction) {
	if redacted == nil {
		return
	}
	lines := []string{"It was made from the recording " + redacted.From.Short() + ". Its archived checks may have run on other files."}
	if redacted.Secrets {
		lines = append(lines, "Secrets are masked.")
	}
	if redacted.NoTranscripts {
		lines = append(lines, "The agent's messages and its tools' output were taken out.")
	}
	if len(redacted.Without) > 0 {
		lines = append(lines, "These paths were taken out: "+strings.Join(redacted.Without, ", "))
	}
	r.addProse("This recording is redacted", strings.Join(lines, "\n"))
}
