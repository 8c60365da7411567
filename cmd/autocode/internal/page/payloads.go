package page

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"sort"
	"time"

	"github.com/autocode/autocode/cmd/autocode/internal/term"
	"github.com/autocode/autocode/engine"
	"github.com/autocode/autocode/events"
)

// fail keeps the first failure to read. The later ones only follow from it.
func (r *reader) fail(err error) {
	if r.err == nil {
		r.err = err
	}
}

func (r *reader) add(s section, err error) {
	if r.fail(err); len(s.Blocks) > 0 {
		r.step.Sections = append(r.step.Sections, s)
	}
}

// list adds a section, unless it would be empty.
func (r *reader) list(title string, blocks ...block) {
	r.add(r.pool.section(title, r.rest(), len(blocks), func(n int) (block, error) { return blocks[n], nil }))
}

// rest is the command that prints all there is at the point. It names no path, because pages get shared.
func (r *reader) rest() string {
	if r.point.Seq == 0 {
		return "autocode journal log SOURCE --json"
	}
	return fmt.Sprintf("autocode journal show SOURCE %d", r.point.Seq)
}

// parts are those of the point's event. Asking for a tool step's would read the whole transcript again at each.
func (r *reader) parts() engine.Parts {
	parts, err := r.history.Parts(engine.Point{Seq: r.point.Seq, Dispatch: r.point.Dispatch})
	r.fail(err)
	return parts
}

func (r *reader) payload(ref events.Ref, limit int) body {
	if ref.IsZero() {
		return body{}
	}
	if !r.budget.affords(ref) {
		return body{Cut: term.Size(ref.Size)}
	}
	content, err := r.history.Payload(ref)
	if r.fail(err); err != nil {
		return body{}
	}
	defer content.Close()
	kept := ends(limit)
	for err == nil && r.ctx.Err() == nil {
		_, err = io.CopyN(kept, content, 1<<20)
	}
	if !errors.Is(err, io.EOF) {
		r.fail(errors.Join(err, r.ctx.Err()))
	}
	return kept.body()
}

func (r *reader) changesIfAny(title string) {
	if since := r.history.Since(r.point); since.Source != r.point.Source {
		r.changes(title, since)
	}
}

func (r *reader) changes(title string, since engine.Point) {
	rest := fmt.Sprintf("autocode journal diff SOURCE %s %s", since, r.point)
	if r.budget.left <= 0 && since.Source != r.point.Source {
		r.add(r.pool.section(title, rest, 1, func(int) (block, error) { return block{Kind: gap, body: body{Cut: "the changes"}}, nil }))
		return
	}
	// All are counted, but only those whose paths could fit in one step are kept.
	var changes []engine.Change
	count, kept := 0, 0
	effort, err := r.history.WalkChanges(r.ctx, since, r.point, nil, func(change engine.Change) error {
		if count++; kept < maxStep {
			changes, kept = append(changes, change), kept+64+len(change.Path)
		}
		return nil
	})
	r.fail(err)
	r.budget.left -= effort
	if r.step.Files = count; count == 0 {
		r.addProse(title, "No file changed.")
		return
	}
	r.add(r.pool.section(title, rest, count, func(n int) (block, error) {
		if n == len(changes)-1 && len(changes) < count {
			r.pool.allowed = 0 // The section ends here, and says how many more there are.
		}
		if !r.budget.affords(previewed(changes[n])...) {
			return block{Kind: diff, Label: text(changes[n].Path), body: body{Cut: "the content"}}, nil
		}
		r.budget.left -= 1 << 10 // A patch is work even if its files are empty.
		// A patch's end has no line numbers without its middle, so only its start is kept.
		patch := &excerpt{first: r.pool.room(min(len(changes)-n, 8))}
		stat, err := r.history.Preview(patch, changes[n])
		b := block{Kind: diff, Label: text(changes[n].Path), Note: text(fmt.Sprintf("+%d −%d", stat.Added, stat.Removed)), body: patch.body()}
		if stat.Binary {
			b.Note, b.Cut = "", "the content"
		}
		return b, errors.Join(err, r.ctx.Err())
	}))
}

// previewed lists the payloads that the preview of a change reads. It only names a file of more than 4 MiB.
func previewed(change engine.Change) []events.Ref {
	if max(change.Old.Ref.Size, change.New.Ref.Size) > 4<<20 {
		return nil
	}
	return []events.Ref{change.Old.Ref, change.New.Ref}
}

// verdict never says a bare PASS, and gives the colour of success only to one that this run earned.
func (r *reader) verdict(verdict events.Verdict) (string, tone) {
	whose, colour := "recorded ", toneOf(verdict == events.Pass)
	if r.simulated() {
		whose = "simulated "
	} else if r.point.Seq > 0 && r.history.Events()[r.point.Seq-1].Data.Type() == events.TypeReplayRefused {
		whose = "replayed " // In a refusal, "recorded" is the other side.
	}
	if colour == good && (r.simulated() || r.rejected) {
		colour = wary
	}
	return whose + string(verdict), colour
}

func (r *reader) result(result events.Result, output body) block {
	word, colour := r.verdict(events.VerdictOf([]events.Result{result}))
	return block{code, colour, text(word), text(result.Check.String()), text(result.Ending()), output}
}

// checks shows the point's receipts or, if it has none, the results. Failures come first, so that they are never cut for room.
func (r *reader) checks(title string, results []events.Result) {
	receipts := slices.Clone(r.parts().Receipts)
	if len(receipts) == 0 {
		for _, result := range results {
			receipts = append(receipts, events.Receipt{Result: result})
		}
	}
	sort.SliceStable(receipts, func(a, b int) bool { return !receipts[a].Holds() && receipts[b].Holds() })
	room := r.pool.room(len(receipts))
	r.add(r.pool.section(title, r.rest(), len(receipts), func(n int) (block, error) {
		receipt := receipts[n]
		b := r.result(receipt.Result, r.payload(receipt.Output, room))
		if receipt.Duration > 0 {
			b.Note += text(", " + span(time.Duration(receipt.Duration)))
		}
		return b, nil
	}))
}
