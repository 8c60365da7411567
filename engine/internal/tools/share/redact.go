package share

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/autocode/autocode/controller"
	"github.com/autocode/autocode/engine/internal/read/evidence"
	"github.com/autocode/autocode/engine/internal/read/history"
	"github.com/autocode/autocode/engine/internal/secret"
	"github.com/autocode/autocode/engine/internal/tree/ignore"
	"github.com/autocode/autocode/events"
)

// A redactor rewrites the events of one history, and the payloads that they name.
type redactor struct {
	events.Redaction
	ctx     context.Context
	store   history.Verifiable
	secrets *secret.Set
	without ignore.List
	// control has accepted the new events so far.
	control *controller.Controller

	blobs       map[events.Ref]events.Ref
	directories map[placed]events.Ref
	// dropped has the paths that were, a directory's with a slash at its end.
	dropped map[string]bool
	// renamed says that the name of some file held a secret.
	renamed bool
}

// redact returns a new history, whose payloads it adds to the store, and the paths that it dropped.
func redact(ctx context.Context, original []events.Event, store history.Verifiable, redaction events.Redaction, known *secret.Set) (*history.History, []string, error) {
	without, err := ignore.Compile(redaction.Without)
	if err != nil {
		return nil, nil, fmt.Errorf("--without: %w", err)
	}
	r := &redactor{
		Redaction: redaction, ctx: ctx, store: store, secrets: known, without: without, control: controller.New(),
		blobs: map[events.Ref]events.Ref{}, directories: map[placed]events.Ref{}, dropped: map[string]bool{},
	}
	version := events.VersionOf(original)
	version.Format = events.Newest().Format
	var written []events.Event
	var prev events.Digest
	for _, event := range original {
		// Decoding the line again gives a value of our own to change.
		own, err := version.Decode(event.Line)
		if err == nil {
			err = r.event(own.Data, version)
		}
		if err == nil {
			own, err = version.New(event.Seq, prev, event.At, own.Data)
		}
		if err == nil {
			err = r.control.Apply(own.Data)
		}
		if err != nil {
			return nil, nil, fmt.Errorf("event %d: %w", event.Seq, err)
		}
		written, prev = append(written, own), own.Hash()
	}
	return history.Of(written, store), slices.Collect(maps.Keys(r.dropped)), nil
}

func (r *redactor) event(data events.Data, version events.Version) error {
	created, first := data.(*events.RunCreated)
	if decision, ok := data.(*events.DecisionMade); ok && decision.Kind == events.DecisionCheck {
		decision.Setup = cmp.Or(r.Setup, decision.Setup)
	}
	if !first {
		return r.rewrite(data)
	}
	redaction := r.Redaction
	if earlier := created.Redacted; earlier != nil {
		redaction.Secrets, redaction.NoTranscripts = r.Secrets || earlier.Secrets, r.NoTranscripts || earlier.NoTranscripts
		redaction.Without, redaction.Setup = slices.Concat(earlier.Without, r.Without), cmp.Or(r.Setup, earlier.Setup)
	}
	created.Format, created.Redacted = version.Format, &redaction
	created.Policy.Setup = cmp.Or(r.Setup, created.Policy.Setup)
	// What checks make at these paths in a replay must not count as a change.
	created.Policy.Exclude = append(created.Policy.Exclude, r.Without...)
	return r.rewrite(created)
}

// summary also renews what a summary derives from other things: the plan's digest, and the tree on which regression cases fail.
func (r *redactor) summary(ref events.Ref) (events.Ref, error) {
	summary, err := evidence.Summary(r.store, ref)
	if err == nil {
		err = r.rewrite(&summary)
	}
	if err != nil {
		return ref, err
	}
	summary.Plan = r.control.Next().Scope.Plan
	if r.renamed || len(r.Without) > 0 { // The order is one of other files.
		summary.Conditions.Times = nil
	}
	for n, receipt := range summary.Receipts {
		if receipt.Kind == events.CheckBefore {
			if summary.Receipts[n].Source, err = evidence.RegressionBaseline(r.store, r.store.Put, r.control.State(), summary.SourceAfter); err != nil {
				return ref, err
			}
		}
	}
	return evidence.Save(r.store, summary)
}

// document rewrites a payload that is one JSON value.
func document[T any](r *redactor, ref events.Ref, what string) (events.Ref, error) {
	value, err := evidence.Load[T](r.store, ref, what)
	if err == nil {
		err = r.rewrite(&value)
	}
	if err != nil {
		return ref, err
	}
	return evidence.Save(r.store, value)
}

func (r *redactor) steps(ref events.Ref) (events.Ref, error) {
	return document[[]events.Step](r, ref, "a list of tool steps")
}

// receipts go with the transcript, except where a review cites them.
func (r *redactor) receipts(ref events.Ref) (events.Ref, error) {
	if r.NoTranscripts && r.control.Next().Dispatch.Stage != events.StageReviewWork {
		return events.Ref{}, nil
	}
	return document[events.ToolReceipts](r, ref, "a list of tool receipts")
}

// report rewrites the report of the dispatch under way. The controller reads none but that of an ok end, so any other goes.
func (r *redactor) report(end *events.DispatchFinished) error {
	if !end.HasReport() || end.Outcome != events.OutcomeOK {
		end.Report = []byte("null")
		return nil
	}
	stage := r.control.Next().Dispatch.Stage
	report, err := events.DecodeReport(stage, end.Report)
	if r.NoTranscripts && stage == events.StageTurn { // A turn's report is the last message of its transcript.
		report = &events.AnswerReport{Answer: "[dropped]"}
	}
	if err == nil {
		err = r.rewrite(report)
	}
	if err == nil {
		end.Report, err = events.Marshal(report)
	}
	return err
}
