package evidence

import (
	"strings"
	"testing"

	"github.com/autocode/autocode/controller"
	"github.com/autocode/autocode/engine/internal/tree/source/sourcetest"
	"github.com/autocode/autocode/events"
	"github.com/autocode/autocode/refusal"
)

func TestASummaryMustBeThatOfItsEvent(t *testing.T) {
	tree, other := events.Sum([]byte("tree")), events.Sum([]byte("other"))
	state := controller.State{Seq: 3, Created: &events.RunCreated{Format: 1, Rules: 1}}
	request := controller.Request{Kind: controller.RunChecks, Scope: events.Scope{Round: 1}}
	for says, forge := range map[string]func(*events.Summary){
		"":                     func(*events.Summary) {},
		"another round":        func(s *events.Summary) { s.Round = 2 },
		"another verdict":      func(s *events.Summary) { s.Verdict = events.Fail },
		"another source_after": func(s *events.Summary) { s.SourceAfter = other },
		"disagree":             func(s *events.Summary) { s.Receipts[0].ExitCode = 1 },
		"for another tree":     func(s *events.Summary) { s.Receipts[0].Source = other },
	} {
		store, result := sourcetest.New(), events.Result{Check: events.Check{Kind: events.CheckCommand, Command: "make"}}
		summary := events.Summary{Scope: request.Scope, Verdict: events.Pass, Source: tree, SourceAfter: tree, Receipts: []events.Receipt{{Result: result, Source: tree}}}
		forge(&summary)
		ref, err := Save(store, summary)
		if err != nil {
			t.Fatal(err)
		}
		err = Verify(store, state, request, &events.ChecksFinished{Verdict: events.Pass, Summary: ref, Source: tree, SourceAfter: tree, Results: []events.Result{result}})
		if refused := refusal.As(err); (err == nil) != (says == "") || err != nil && (refused.Reason != refusal.Evidence || refused.Seq != 4 || !strings.Contains(refused.Message, says)) {
			t.Errorf("got %v, want %q", err, says)
		}
	}
}

func TestAReviewMayCiteOnlyWhatRan(t *testing.T) {
	ran := []events.ToolReceipt{{Command: "bash -lc 'go test ./...'"}}
	if err := Cited([]string{"go test ./..."}, ran); err != nil {
		t.Error(err)
	}
	if err := Cited([]string{"go test"}, ran); err == nil || !strings.HasSuffix(err.Error(), "\n  go test ./...") {
		t.Errorf("got %v", err)
	}
}

func TestATailStartsAtALine(t *testing.T) {
	store := sourcetest.New()
	ref, _ := store.Put([]byte("first line\nsecond\nthird\n"))
	if got, err := Tail(store, ref, 9); got != "...\nthird\n" || err != nil {
		t.Errorf("got %q, %v", got, err)
	}
}
