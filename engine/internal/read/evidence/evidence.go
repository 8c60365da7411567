package evidence

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/autocode/autocode/controller"
	"github.com/autocode/autocode/engine/internal/host/shell"
	"github.com/autocode/autocode/engine/internal/tree/source"
	"github.com/autocode/autocode/events"
	"github.com/autocode/autocode/refusal"
)

// Load decodes a JSON payload. One that is not what its event says is an "evidence" refusal.
func Load[T any](store source.Payloads, ref events.Ref, what string) (value T, err error) {
	if ref.IsZero() {
		return value, nil
	}
	data, err := store.Read(ref)
	if err != nil {
		return value, err
	}
	if err := events.Unmarshal(data, &value); err != nil {
		return value, refusal.New(refusal.Evidence, "The payload %s is not %s: %v.", ref.SHA256.Short(), what, err)
	}
	return value, nil
}

// Summary loads a summary of checks.
func Summary(store source.Payloads, ref events.Ref) (events.Summary, error) {
	summary, err := Load[events.Summary](store, ref, "a summary of checks")
	if unfit := summary.Conditions.Validate(); err == nil && unfit != nil {
		return summary, refusal.New(refusal.Evidence, "The conditions in the summary %s are invalid: %v.", ref.SHA256.Short(), unfit)
	}
	return summary, err
}

// Steps loads a dispatch's tool steps.
func Steps(store source.Payloads, ref events.Ref) ([]events.Step, error) {
	return Load[[]events.Step](store, ref, "a list of tool steps")
}

// Save stores a value of package events as a JSON payload.
func Save(store source.Payloads, value any) (events.Ref, error) {
	data, err := events.Marshal(value)
	if err != nil {
		return events.Ref{}, err
	}
	if len(data) > events.MaxDocument {
		return events.Ref{}, refusal.New(refusal.Limit, "A summary or a list of steps or receipts is larger than the limit of 64 MiB.")
	}
	return store.Put(data)
}

// Tail returns about the last size bytes of a payload, from the start of a line where there is one.
func Tail(store source.Payloads, ref events.Ref, size int64) (string, error) {
	content, err := store.Open(ref)
	if err != nil {
		return "", err
	}
	defer content.Close()
	skipped, err := io.CopyN(io.Discard, content, max(0, ref.Size-size))
	if err != nil {
		return "", err
	}
	end, err := io.ReadAll(content)
	text := strings.ToValidUTF8(string(end), "\uFFFD")
	if skipped > 0 {
		if _, rest, ok := strings.Cut(text, "\n"); ok && rest != "" {
			text = rest
		}
		text = "...\n" + text
	}
	return text, err
}

// Verify holds an event that the controller admits against its payloads. State
// and request are the controller's before the event.
func Verify(store source.Payloads, state controller.State, request controller.Request, data events.Data) error {
	var err error
	switch data := data.(type) {
	case *events.DispatchFinished:
		err = verifyCitations(store, request.Dispatch, data)
	case *events.ChecksFinished:
		err = verifySummary(store, state, request.Scope, data)
	}
	if refused := refusal.As(err); refused != nil {
		if request.Kind == controller.Finish {
			refused.Dispatch = string(request.Dispatch.ID())
		}
		return refused.At(state.Seq + 1)
	}
	return err
}

func verifyCitations(store source.Payloads, dispatch events.Dispatch, end *events.DispatchFinished) error {
	if dispatch.Stage != events.StageReviewWork || end.Outcome != events.OutcomeOK {
		return nil
	}
	var review events.WorkReviewReport
	if err := events.Unmarshal(end.Report, &review); err != nil || len(review.Commands) == 0 {
		return err
	}
	receipts, err := Load[events.ToolReceipts](store, end.Receipts, "a list of tool receipts")
	if err != nil {
		return err
	}
	if !end.Receipts.IsZero() && receipts.Dispatch != dispatch.ID() {
		return refusal.New(refusal.Evidence, "The tool receipts belong to another dispatch.").
			Between(string(receipts.Dispatch), string(dispatch.ID()))
	}
	if err := Cited(review.Commands, receipts.Commands); err != nil {
		return refusal.New(refusal.Evidence, "The review is recorded as ok, but %v", err)
	}
	return nil
}

// Cited returns an error if a cited command has no receipt. It lists those that have one, for the reviewer's next try.
func Cited(commands []string, receipts []events.ToolReceipt) error {
	const listed = 40
	for _, cited := range commands {
		if slices.ContainsFunc(receipts, func(ran events.ToolReceipt) bool { return shell.Same(cited, ran.Command) }) {
			continue
		}
		fault := fmt.Sprintf("it cites the command %.300q, which has no receipt in this dispatch.", cited)
		if len(receipts) == 0 {
			return errors.New(fault + " No command was run.")
		}
		fault += " These were run:"
		for _, ran := range receipts[max(0, len(receipts)-listed):] {
			fault += fmt.Sprintf("\n  %.500s", shell.Unwrap(ran.Command))
		}
		return errors.New(fault)
	}
	return nil
}

func verifySummary(store source.Payloads, state controller.State, scope events.Scope, round *events.ChecksFinished) error {
	summary, err := Summary(store, round.Summary)
	if err != nil {
		return err
	}
	for _, field := range []struct {
		what             string
		summary, current any
	}{
		{"round", summary.Round, scope.Round},
		{"plan", summary.Plan, scope.Plan},
		{"milestone", summary.Milestone, scope.Milestone},
		{"verdict", summary.Verdict, round.Verdict},
		{"source", summary.Source, round.Source},
		{"source_after", summary.SourceAfter, round.SourceAfter},
	} {
		if field.summary != field.current {
			return refusal.New(refusal.Evidence, "The summary of these checks is for another %s.", field.what).
				Between(fmt.Sprint(field.summary), fmt.Sprint(field.current))
		}
	}
	if len(summary.Unsettled) > 0 && !round.Unproven || summary.Repeated && !state.Rules.SecondPass {
		return refusal.New(refusal.Evidence, "The summary of these checks tells of a second pass that the event or the run's rules do not.")
	}
	if results := summary.Results(); !slices.Equal(results, round.Results) {
		return refusal.New(refusal.Evidence, "The receipts of these checks disagree with the event's results.").
			Between(fmt.Sprint(results), fmt.Sprint(round.Results))
	}
	return verifyTrees(store, state, summary)
}

// verifyTrees checks the tree of each receipt that follows from the event. The others lie between two commands.
func verifyTrees(store source.Payloads, state controller.State, summary events.Summary) error {
	var baseline events.Digest
	for n, receipt := range summary.Receipts {
		want := receipt.Source
		switch {
		case receipt.Kind == events.CheckBefore && baseline.IsZero():
			var err error
			hashOnly := func(node []byte) (events.Ref, error) { return events.RefTo(node), nil }
			if baseline, err = RegressionBaseline(store, hashOnly, state, summary.SourceAfter); err != nil {
				return err
			}
			want = baseline
		case receipt.Kind == events.CheckBefore:
			want = baseline
		case receipt.Kind != events.CheckCommand:
			want = summary.SourceAfter
		case n == 0 && state.Created.Policy.Setup == "" && len(summary.Conditions.Installs) == 0 && !summary.Repeated:
			want = summary.Source
		}
		if receipt.Source != want {
			return refusal.New(refusal.Evidence, "The receipt of %s is for another tree.", receipt.Check).
				Between(receipt.Source.String(), want.String())
		}
	}
	return nil
}
