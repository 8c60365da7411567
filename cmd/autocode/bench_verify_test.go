package main

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/autocode/autocode/controller"
	"github.com/autocode/autocode/events"
	"github.com/autocode/autocode/journal"
)

func BenchmarkVerifyOfAHundredThousandEvents(tb *testing.B) {
	b := newBench(tb)
	b.writeLongRecording(100_000 / 3)
	_, peak := b.sh("autocode journal verify ../recording")
	defer b.ReportMetric(peak, "peak-MiB")
	b.against(func() float64 { return first(b.sh("autocode journal verify ../recording")) }, func() float64 {
		began := time.Now()
		lines, err := os.ReadFile(filepath.Join(b.root, "recording", "events.jsonl"))
		if err != nil {
			b.Fatal(err)
		}
		for line := range bytes.Lines(lines) {
			var event any
			if sha256.Sum256(line) == [32]byte{} || json.Unmarshal(line, &event) != nil {
				b.Fatalf("cannot read %s", line)
			}
		}
		return time.Since(began).Seconds()
	})
}

// writeLongRecording makes a run of many builds, each with its own tree, prompt, check output and summary.
func (b bench) writeLongRecording(builds int) {
	var history []events.Event
	var refs [3][]events.Ref
	stored, control := map[events.Ref][]byte{}, controller.New()
	const naming, files, text = 0, 1, 2 // The order in which an export packs them.
	put := func(kind int, data []byte) events.Ref {
		stored[events.RefTo(data)], refs[kind] = data, append(refs[kind], events.RefTo(data))
		return events.RefTo(data)
	}
	tree := func(n int) events.Digest {
		return put(naming, events.Tree{{Name: "count", Kind: events.File, Ref: put(files, fmt.Appendln(nil, n))}}.Encode()).SHA256
	}
	add := func(data events.Data) {
		var prev events.Digest
		if len(history) > 0 {
			prev = history[len(history)-1].Hash()
		}
		event, err := events.Newest().New(len(history)+1, prev, time.Now(), data)
		if err := errors.Join(err, control.Apply(data)); err != nil {
			b.Fatal(err)
		}
		history = append(history, event)
	}
	roles := map[events.Role]events.Setting{}
	for _, role := range events.Roles() {
		roles[role] = events.Setting{Route: events.Route{Provider: "scripted"}}
	}
	add(&events.RunCreated{
		Format: 1, Rules: 1, Origin: events.Origin{Kind: events.OriginLive}, Workflow: events.WorkflowDirect, Roles: roles, Source: tree(0),
		Policy: events.Policy{Checks: []string{"test -f finished"}, MaxBuilds: builds, MaxPlanReviews: 1, Timeout: 1, CheckTimeout: 1},
	})
	for n := 1; n <= builds; n++ {
		source := tree(n)
		add(&events.DispatchStarted{Dispatch: control.Next().Dispatch, Prompt: put(text, fmt.Appendln(nil, "Build number", n))})
		add(&events.DispatchFinished{Outcome: events.OutcomeOK, Report: []byte(`{"summary":"counted"}`), Source: source, Resumable: true})
		request := control.Next()
		receipt := events.Receipt{Result: events.Result{Check: request.Checks[0], ExitCode: 1}, Output: put(text, fmt.Appendln(nil, "Only", n)), Source: source}
		summary := events.Summary{Scope: request.Scope, Verdict: events.Fail, Source: source, SourceAfter: source, Receipts: []events.Receipt{receipt}}
		encoded, _ := events.Marshal(summary)
		add(&events.ChecksFinished{Verdict: events.Fail, Summary: put(naming, encoded), Source: source, SourceAfter: source, Results: summary.Results()})
	}
	open := func(ref events.Ref) (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(stored[ref])), nil }
	var payloads []journal.Payload
	for _, ref := range slices.Concat(refs[:]...) {
		payloads = append(payloads, journal.Payload{Ref: ref})
	}
	if _, err := journal.WriteRecording(b.Context(), filepath.Join(b.root, "recording"), history, payloads, open, journal.Options{}); err != nil {
		b.Fatal(err)
	}
}
