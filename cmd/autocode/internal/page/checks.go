package page

import (
	"slices"
	"sort"
	"time"

	"github.com/autocode/autocode/events"
)

// verdict never says a bare PASS, and gives the colour of success only to one that this run earned.
func (r *reader) verdict(verdict events.Verdict) (string, tone) {
	whose, colour := "recorded ", toneOf(verdict == events.Pass)
	data := r.history.Events()[r.point.Seq-1].Data
	if r.simulated() {
		whose = "simulated "
	} else if data.Type() == events.TypeReplayRefused {
		whose = "replayed " // In a refusal, "recorded" is the other side.
	}
	round, _ := data.(*events.ChecksFinished)
	if colour == good && (r.simulated() || r.rejected || round != nil && round.Unproven) {
		colour = wary
	}
	return whose + string(verdict), colour
}

// receipts are the point's or, if it has none, the results. Failures come first, so that they are never cut for room.
func (r *reader) receipts(results []events.Result) []events.Receipt {
	receipts := slices.Clone(r.parts().Receipts)
	if len(receipts) == 0 {
		for _, result := range results {
			receipts = append(receipts, events.Receipt{Result: result})
		}
	}
	sort.SliceStable(receipts, func(a, b int) bool { return !receipts[a].Holds() && receipts[b].Holds() })
	return receipts
}

// checksTook adds up the point's checks. A session's round is journalled only once it has ended, so the events' times miss it.
func (r *reader) checksTook() (sum time.Duration) {
	for _, receipt := range r.parts().Receipts {
		sum += time.Duration(receipt.Duration)
	}
	return sum
}

// result is a check without its output.
func (r *reader) result(receipt events.Receipt) block {
	word, colour := r.verdict(events.VerdictOf([]events.Result{receipt.Result}))
	b := block{Kind: code, Tone: colour, Tag: text(word), Label: text(receipt.Check.String()), Note: text(receipt.Ending())}
	if receipt.Duration > 0 {
		b.Note += text(", " + span(time.Duration(receipt.Duration)))
	}
	return b
}

func (r *reader) checks(title string, results []events.Result) {
	receipts := r.receipts(results)
	room := r.pool.room(len(receipts))
	r.add(title, "", r.rest(), len(receipts), func(n int) block {
		b := r.result(receipts[n])
		b.Body = r.payload(receipts[n].Output, room, !receipts[n].Holds())
		return b
	})
}
