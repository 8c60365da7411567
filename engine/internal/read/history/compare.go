package history

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/autocode/autocode/engine/internal/tree/source"
	"github.com/autocode/autocode/events"
)

// Comparison says where two runs part.
type Comparison struct {
	Same bool `json:"same"`
	// Seq is the first event that differs, Field what differs in it, and Left and Right the two values.
	Seq      int               `json:"seq,omitempty"`
	Dispatch events.DispatchID `json:"dispatch,omitempty"`
	Field    string            `json:"field,omitempty"`
	Left     string            `json:"left,omitempty"`
	Right    string            `json:"right,omitempty"`
	// Changes lead from the left run's final tree to the right one's.
	Changes []source.Change `json:"-"`
}

// Compare finds the first event in which two runs differ, and the paths in which their
// final trees do. Times, origin, set-up, prompts, usage, tool steps and output do not count.
func Compare(left, right *History) (Comparison, error) {
	result := Comparison{Same: true}
	for n := 0; result.Same && n < max(len(left.events), len(right.events)); n++ {
		a, b := left.aspects(n), right.aspects(n)
		for k := 0; result.Same && k < min(len(a), len(b)); k++ {
			if a[k].value != b[k].value {
				result = Comparison{Seq: n + 1, Field: a[k].name, Left: a[k].value, Right: b[k].value}
			}
		}
		if result.Field == "type" {
			result.Left, result.Right = left.text(n), right.text(n)
		}
		if !result.Same && n < len(left.events) {
			result.Dispatch = left.dispatchAt(n + 1)
		}
	}
	from, to := left.FinalTree(), right.FinalTree()
	err := errors.Join(left.validate(from), right.validate(to))
	if err == nil {
		result.Changes, err = source.Diff(Layer(left.store, right.store), from, to)
	}
	return result, err
}

// FinalTree is the source after the last event.
func (h *History) FinalTree() (tree events.Digest) {
	for _, event := range h.events {
		tree = event.SourceAfter(tree)
	}
	return tree
}

// LastRound is the latest round of checks, or nil.
func (h *History) LastRound() *events.ChecksFinished {
	for _, event := range slices.Backward(h.events) {
		if round, ok := event.Data.(*events.ChecksFinished); ok {
			return round
		}
	}
	return nil
}

func (h *History) text(n int) string {
	if n >= len(h.events) {
		return "the end of the run"
	}
	return string(h.events[n].Data.Type()) + " " + h.events[n].Data.String()
}

type aspect struct{ name, value string }

// aspects lists what counts in the event at index n. Two events of one type have the same aspects.
func (h *History) aspects(n int) []aspect {
	if n >= len(h.events) {
		return []aspect{{"type", ""}}
	}
	event := h.events[n]
	aspects := []aspect{{"type", string(event.Data.Type())}}
	add := func(name string, value any) {
		encoded, _ := events.Marshal(value) // Whatever an event was decoded into encodes again.
		encoded, _ = events.Canonical(encoded)
		aspects = append(aspects, aspect{name, strings.TrimSuffix(strings.TrimPrefix(string(encoded), `"`), `"`)})
	}
	switch data := event.Data.(type) {
	case *events.RunCreated:
		policy := data.Policy
		policy.Setup = ""
		add("brief", data.Brief)
		add("workdir", data.Workdir)
		add("workflow", data.Workflow)
		for _, role := range events.Roles() {
			add("role "+string(role), data.Roles[role])
		}
		add("policy", policy)
	case *events.DispatchStarted:
		add("dispatch", data.ID())
		add("route", data.Route)
		add("session", data.Session)
		add("source", data.Source)
	case *events.DispatchFinished:
		add("outcome", data.Outcome)
		add("source", data.Source)
		add("report", data.Report)
	case *events.ChecksFinished:
		var results []string
		for _, result := range data.Results {
			results = append(results, fmt.Sprintf("%s %s", events.VerdictOf([]events.Result{result}), result.Check))
		}
		add("verdict", data.Verdict)
		add("results", results)
	case *events.DecisionMade:
		add("decision", data.Kind)
		add("request", data.Request)
		add("answers", data.Answers)
		add("text", data.Text)
	case *events.RouteChanged:
		add("role", data.Role)
		add("setting", data.Setting)
	case *events.ReplayRefused:
		add("reason", data.Reason)
	}
	add("source", event.SourceAfter(events.Digest{}))
	return aspects
}
