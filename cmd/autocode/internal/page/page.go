package page

import (
	"cmp"
	"context"
	"crypto/sha256"
	"embed"
	"encoding/base64"
	"fmt"
	"html/template"
	"io"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/autocode/autocode/cmd/autocode/internal/ui"
	"github.com/autocode/autocode/engine"
	"github.com/autocode/autocode/events"
	"github.com/autocode/autocode/refusal"
)

var (
	//go:embed page.html
	markup string
	//go:embed page.css
	style string
	//go:embed script
	scripts embed.FS
)

// script joins the files into one module, each after those that it needs when it starts.
func script() (string, error) {
	var all []byte
	for name := range strings.FieldsSeq("data elements text diff find block range views search timeline navigation controls") {
		part, err := scripts.ReadFile("script/" + name + ".js")
		if err != nil {
			return "", err
		}
		all = append(all, part...)
	}
	return string(all), nil
}

// Page is a history, ready to be written.
type Page struct {
	header  header
	machine drawing
	steps   []step
	blocks  []block
	files   []text
	masked  []string
}

// Options say what the events alone cannot.
type Options struct {
	Host engine.Host
	// NotCurrent is that of a saved run's status, which has looked at the files on disk.
	NotCurrent string
	// Name is that of a session or run of this workspace, and Log holds the turns here since it began. They say what was undone.
	Name string
	Log  []engine.Turn
}

type header struct {
	Title, Status text
	Simulated     bool
	// Session hides the state machine, most of which only a task has.
	Session bool
	// Verified is false if the status is this reading's refusal, and not the run's own.
	Verified bool
	Proof    proof
	Facts    []fact
}

// New verifies a history and reads what the page shows of it. Damage is an error. Events that are whole,
// but that the controller or their own evidence contradicts, give a page that shows the refusal.
func New(ctx context.Context, history *engine.History, options Options) (*Page, error) {
	return within(ctx, history, options, limits{bytes: 16 << 20, steps: 20_000, reading: 512 << 20})
}

func within(ctx context.Context, history *engine.History, options Options, most limits) (*Page, error) {
	_, err := history.Verify(ctx, options.Host.Observer)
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
	censor, err := history.Censor(ctx, options.Host)
	if err != nil {
		return nil, err
	}
	r := &reader{
		censor: censor, secretLines: map[events.Ref]map[string]bool{}, masked: map[string]bool{}, highlighter: newHighlighter(),
		ctx: ctx, history: history, view: view, mismatch: mismatch, notCurrent: options.NotCurrent,
		pool: newPool(most.bytes), budget: budget{left: most.reading, read: map[events.Ref]bool{}, markdown: 2 << 20},
	}
	if r.timeline, err = history.Timeline(); err != nil {
		return nil, err
	}
	r.undoing = undoing{undone: map[string]bool{}, wrote: map[fileVersion]events.Operation{}}
	if r.commitRange() != nil {
		r.readRangeUndoing()
	} else {
		r.readUndoing(options.Name, options.Log)
	}
	steps, err := r.steps(most.steps)
	if err != nil {
		return nil, err
	}
	return &Page{r.header(), draw(history.Path()[:r.moves]), steps, r.pool.blocks, r.pool.files, slices.Sorted(maps.Keys(r.masked))}, nil
}

// Masked lists the changed files that hold what looks like a secret. The page has "[masked]" in its place.
func (p *Page) Masked() []string { return p.masked }

// Write writes the whole document. The same history and options give the same bytes.
func (p *Page) Write(w io.Writer) error {
	layout, err := template.New("page").Parse(markup)
	if err != nil {
		return err
	}
	module, err := script()
	if err != nil {
		return err
	}
	type data struct {
		Steps  []step  `json:"steps"`
		Blocks []block `json:"blocks"`
		Files  []text  `json:"files"`
	}
	return layout.Execute(w, struct {
		Header  header
		Machine drawing
		Data    data
		Policy  string
		Style   template.CSS
		Script  template.JS
	}{p.header, p.machine, data{p.steps, p.blocks, p.files}, policy(module), template.CSS(style), template.JS(module)})
}

// policy lets the browser run our one script and style, fetch nothing, and parse no string as markup.
func policy(module string) string {
	hash := func(code string) string {
		sum := sha256.Sum256([]byte(code))
		return "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
	}
	return "default-src 'none'; script-src " + hash(module) + "; style-src " + hash(style) +
		"; img-src data:; base-uri 'none'; form-action 'none'; require-trusted-types-for 'script'"
}

var origins = map[events.OriginKind]string{
	events.OriginFresh:    "replay with fresh checks",
	events.OriginRecorded: "simulation", events.OriginFork: "fork",
}

func (r *reader) header() header {
	view, all := r.view, r.history.Events()
	h := header{
		Title: cmp.Or(firstLine(r.censor.Text(view.Brief)), "A run with no brief"), Status: text(ui.StatusWord(view.Status, r.session())),
		Simulated: r.simulated(), Session: r.session(), Verified: r.mismatch == nil, Proof: r.proof(),
	}
	add := func(name, value string) { h.Facts = append(h.Facts, fact{name, text(value)}) }
	if last, _ := all[len(all)-1].Data.(*events.DispatchFinished); !r.session() {
		add("Workflow", string(cmp.Or(view.Workflow, "not recognized")))
	} else if last != nil && last.Reason == engine.ReasonInterrupted && r.mismatch == nil {
		h.Status = "interrupted"
	}
	if commits := r.commitRange(); commits != nil {
		h.Title = r.rangeTitle()
		add("Commits", fmt.Sprintf("%.10s..%.10s", r.created().Git.Head, commits.Tip))
	}
	if agents := r.agents(); agents != "" {
		add("Agent", agents)
	}
	if view.Origin != events.OriginLive {
		add("Origin", origins[view.Origin])
	}
	add("Began", all[0].At.UTC().Format("2006-01-02 15:04 UTC"))
	took := "Took"
	if view.Origin == events.OriginFresh || r.simulated() {
		took = "Replay took"
	}
	add(took, span(all[len(all)-1].At.Sub(all[0].At)))
	if view.Usage.Tokens() > 0 {
		add("Tokens", grouped(view.Usage.Tokens()))
	}
	if view.Usage.CostUSD > 0 {
		add("Cost", dollars(view.Usage.CostUSD))
	}
	return h
}

// agents names the one that wrote last or, for a range, all that wrote.
func (r *reader) agents() string {
	seen := map[string]bool{}
	for _, event := range slices.Backward(r.history.Events()) {
		start, ok := event.Data.(*events.DispatchStarted)
		if !ok || !start.Stage.Writable() {
			continue
		}
		if r.commitRange() == nil {
			return agentOf(start)
		} else if start.Route.Provider != events.ProviderAutoCode {
			seen[agentOf(start)] = true
		}
	}
	return strings.Join(slices.Sorted(maps.Keys(seen)), ", ")
}

func agentOf(start *events.DispatchStarted) string {
	return strings.TrimSpace(start.Route.Provider + " " + start.Route.Model)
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
