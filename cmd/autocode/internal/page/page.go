package page

import (
	"cmp"
	"context"
	"crypto/sha256"
	_ "embed"
	"encoding/base64"
	"fmt"
	"html/template"
	"io"
	"slices"
	"time"

	"github.com/autocode/autocode/engine"
	"github.com/autocode/autocode/events"
	"github.com/autocode/autocode/refusal"
)

var (
	//go:embed page.html
	markup string
	//go:embed page.css
	style string
	//go:embed page.js
	script string
)

// Page is a history, ready to be written.
type Page struct {
	header  header
	machine drawing
	steps   []step
	blocks  []block
}

type header struct {
	Title, Status text
	Tone          tone
	Simulated     bool
	// Verified is false if the status is this reading's refusal, and not the run's own.
	Verified bool
	Facts    []fact
}

// New verifies a history and reads what the page shows of it. Damage is an error. Events that are whole,
// but that the controller or their own evidence contradicts, give a page that shows the refusal.
func New(ctx context.Context, history *engine.History, observer engine.Observer) (*Page, error) {
	return within(ctx, history, observer, limits{bytes: 16 << 20, steps: 20_000, reading: 512 << 20})
}

func within(ctx context.Context, history *engine.History, observer engine.Observer, most limits) (*Page, error) {
	_, err := history.Verify(ctx, observer)
	mismatch := refusal.As(err)
	damage := []refusal.Reason{refusal.Format, refusal.Payload, refusal.Limit}
	if err != nil && (mismatch == nil || slices.Contains(damage, mismatch.Reason)) {
		return nil, err
	}
	view, err := history.View()
	if err != nil {
		return nil, err
	}
	if mismatch != nil {
		view.Status, view.Needs, view.Checks, view.Refusal = engine.StatusReplayRefused, nil, nil, mismatch
	}
	r := &reader{
		ctx: ctx, history: history, view: view, mismatch: mismatch,
		pool: newPool(most.bytes), budget: budget{left: most.reading, read: map[events.Ref]bool{}},
	}
	steps, err := r.steps(most.steps)
	if err != nil {
		return nil, err
	}
	return &Page{r.header(), draw(history.Path()[:r.moves]), steps, r.pool.blocks}, nil
}

// Write writes the whole document. The same history always gives the same bytes.
func (p *Page) Write(w io.Writer) error {
	layout, err := template.New("page").Parse(markup)
	if err != nil {
		return err
	}
	type data struct {
		Steps  []step  `json:"steps"`
		Blocks []block `json:"blocks"`
	}
	return layout.Execute(w, struct {
		Header  header
		Machine drawing
		Data    data
		Policy  string
		Style   template.CSS
		Script  template.JS
	}{p.header, p.machine, data{p.steps, p.blocks}, policy(), template.CSS(style), template.JS(script)})
}

// policy lets the browser run our one script and style, fetch nothing, and parse no string as markup.
func policy() string {
	hash := func(code string) string {
		sum := sha256.Sum256([]byte(code))
		return "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
	}
	return "default-src 'none'; script-src " + hash(script) + "; style-src " + hash(style) +
		"; img-src data:; base-uri 'none'; form-action 'none'; require-trusted-types-for 'script'"
}

var origins = map[events.OriginKind]string{
	events.OriginLive: "live run", events.OriginFresh: "replay with fresh checks",
	events.OriginRecorded: "simulation", events.OriginFork: "fork",
}

func (r *reader) header() header {
	view, all := r.view, r.history.Events()

	tokens, cost := "not reported", "not reported"
	if view.Usage.Tokens() > 0 {
		tokens = grouped(view.Usage.Tokens())
	}
	if view.Usage.CostUSD > 0 {
		cost = dollars(view.Usage.CostUSD)
	}
	took := "Took"
	if view.Origin == events.OriginFresh || r.simulated() {
		took = "Replay took"
	}
	tones := map[engine.Status]tone{engine.StatusTaskComplete: good, engine.StatusReplayRefused: bad}
	return header{
		Verified: r.mismatch == nil,
		Title:    cmp.Or(firstLine(view.Brief), "A run with no brief"), Status: text(view.Status),
		Tone: cmp.Or(tones[view.Status], wary), Simulated: r.simulated(),
		Facts: []fact{
			{"Workflow", text(cmp.Or(view.Workflow, "not recognized"))},
			{"Origin", text(origins[view.Origin])},
			{"Began", text(all[0].At.UTC().Format("2006-01-02 15:04 UTC"))},
			{took, text(span(all[len(all)-1].At.Sub(all[0].At)))},
			{"Tokens", text(tokens)},
			{"Cost", text(cost)},
			{"Digest", text(r.history.Digest().Short())},
		},
	}
}

func dollars(amount float64) string {
	if amount < 1 {
		return fmt.Sprintf("$%.4f", amount)
	}
	return fmt.Sprintf("$%.2f", amount)
}

// grouped writes a count as 12,345.
func grouped[N int | int64](n N) string {
	if n < 1000 {
		return fmt.Sprint(n)
	}
	return fmt.Sprintf("%s,%03d", grouped(n/1000), n%1000)
}

// span writes a duration in two units at most. A clock that was set back gives zero.
func span(d time.Duration) string {
	switch d = max(d, 0); {
	case d < time.Second:
		return fmt.Sprintf("%d ms", d.Milliseconds())
	case d < time.Minute:
		return fmt.Sprintf("%.1f s", d.Seconds())
	case d < time.Hour:
		return fmt.Sprintf("%d min %d s", d/time.Minute, d%time.Minute/time.Second)
	}
	return fmt.Sprintf("%d h %d min", d/time.Hour, d%time.Hour/time.Minute)
}
