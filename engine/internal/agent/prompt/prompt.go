package prompt

import (
	"context"
	"embed"
	"strings"
	"sync"
	"text/template"

	"github.com/autocode/autocode/controller"
	"github.com/autocode/autocode/engine/internal/agent/schema"
	"github.com/autocode/autocode/engine/internal/read/evidence"
	"github.com/autocode/autocode/engine/internal/tree/source"
	"github.com/autocode/autocode/events"
)

// outputQuoted is how much of a failing check's output a prompt quotes.
const outputQuoted = 8 << 10

//go:embed templates/*.md
var files embed.FS

var templates = sync.OnceValues(func() (*template.Template, error) {
	return template.New("").Funcs(template.FuncMap{"fence": fence, "json": asJSON}).ParseFS(files, "templates/*.md")
})

// Write returns the prompt of a dispatch that is about to start in the workspace.
func Write(ctx context.Context, store source.Payloads, workspace string, state controller.State, dispatch events.Dispatch) (string, error) {
	parsed, err := templates()
	if err != nil {
		return "", err
	}
	var text strings.Builder
	err = parsed.ExecuteTemplate(&text, string(dispatch.Stage)+".md", &facts{
		State: state, Dispatch: dispatch, Schema: string(schema.For(dispatch.Stage)),
		ctx: ctx, store: store, workspace: workspace,
	})
	return text.String(), err
}

// facts are what a template can ask for. The methods do their work only if it does.
type facts struct {
	controller.State
	Dispatch events.Dispatch
	Schema   string

	ctx       context.Context
	store     source.Payloads
	workspace string
}

// Current is the milestone being built.
func (f *facts) Current() events.Milestone { return f.Plan.Milestones[f.Milestone] }

// Finished are the milestones before it.
func (f *facts) Finished() []events.Milestone { return f.Plan.Milestones[:f.Milestone] }

// Invalid says what was wrong with the report of the dispatch that this one repeats.
func (f *facts) Invalid() string {
	if f.Setback != nil && f.Setback.Outcome == events.OutcomeInvalid {
		return f.Setback.Reason
	}
	return ""
}

type failure struct {
	events.Result
	Output string
}

// Failures are the checks of the latest round that did not hold, with the end of their output.
func (f *facts) Failures() (failures []failure, err error) {
	if f.Checks == nil || f.Checks.Verdict == events.Pass {
		return nil, nil
	}
	summary, err := evidence.Summary(f.store, f.Checks.Summary)
	if err != nil {
		return nil, err
	}
	for _, receipt := range summary.Receipts {
		if !receipt.Holds() {
			output, err := evidence.Tail(f.store, receipt.Output, outputQuoted)
			if err != nil {
				return nil, err
			}
			failures = append(failures, failure{receipt.Result, output})
		}
	}
	return failures, nil
}

// fence quotes text in a code block that nothing in the text can close.
func fence(text string) string {
	ticks := "```"
	for strings.Contains(text, ticks) {
		ticks += ticks
	}
	return ticks + "\n" + strings.TrimRight(text, "\n") + "\n" + ticks
}

func asJSON(value any) (string, error) {
	encoded, err := events.Marshal(value)
	return string(encoded), err
}
