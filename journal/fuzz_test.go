package journal

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"io"
	"slices"
	"testing"

	"github.com/autocode/autocode/events"
	"github.com/autocode/autocode/journal/internal/block"
	"github.com/autocode/autocode/refusal"
)

// accepted fails the test if err is neither nil nor a refusal.
func accepted(t *testing.T, err error) bool {
	t.Helper()
	if err != nil && refusal.As(err) == nil {
		t.Fatalf("not a refusal: %v", err)
	}
	return err == nil
}

func FuzzManifest(f *testing.F) {
	f.Add(manifest{3, events.Sum(nil)}.canonical())
	f.Add([]byte(utf8BOM + `{"kind":"autocode-replay","version":1e0}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		m, err := readManifest(bytes.NewReader(data))
		if accepted(t, err) && must(readManifest(bytes.NewReader(m.canonical()))) != m {
			t.Fatal("the canonical form says something else")
		}
	})
}

func FuzzEventLines(f *testing.F) {
	for _, data := range []events.Data{
		edit(1),
		&events.DispatchFinished{Outcome: events.OutcomeOK, Report: []byte(`{"summary":"done"}`)},
		&events.ChecksFinished{Verdict: events.Pass, Results: []events.Result{{}}},
		&events.DecisionMade{Kind: events.DecisionFollowUp, Text: "more"},
	} {
		first := must(events.Newest().New(1, events.Digest{}, noon, data))
		f.Add(first.Line)
		f.Add(slices.Concat([]byte(utf8BOM), first.Line, []byte("\r\n"), must(events.Newest().New(2, first.Hash(), noon, data)).Line, []byte("\n\n")))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		// The manifest is made to fit, or no changed input would get past the head.
		var m manifest
		for line := range bytes.Lines(bytes.TrimPrefix(data, []byte(utf8BOM))) {
			if len(bytes.TrimSpace(line)) > 0 {
				m = manifest{m.count + 1, events.Sum(bytes.TrimSuffix(bytes.TrimSuffix(line, []byte("\n")), []byte("\r")))}
			}
		}
		history, err := allEvents(bytes.NewReader(data), m)
		if !accepted(t, err) {
			return
		}
		var written bytes.Buffer
		check(t, writeEvents(&written, history))
		(&sample{history: history}).wantEvents(t, must(allEvents(&written, m)))
	})
}

func FuzzPack(f *testing.F) {
	a, b := prose(1, 300), noise(2, 40)
	f.Add(slices.Concat(blockOf(slices.Concat(a, b), events.RefTo(a), events.RefTo(b)), []byte("ACBK"), blockOf(b, events.RefTo(b))))
	f.Add(blockOf(a, events.Ref{SHA256: events.Sum(a), Size: 5 << 20}))
	f.Add(slices.Concat(deltaOf(a, slices.Concat(a, b), 1), wholeOf(a)))
	f.Fuzz(func(t *testing.T, data []byte) {
		layout := block.Plain
		// The first header's CRC is made to fit, or no changed table would be believed.
		data = bytes.Clone(data)
		if len(data) >= 8 {
			layout = block.Header(data).Layout()
			if end := layout.HeaderSize(block.Header(data).Count()) - 4; end+4 <= int64(len(data)) {
				binary.BigEndian.PutUint32(data[end:], crc32.Checksum(data[:end], crc32.MakeTable(crc32.Castagnoli)))
			}
		}
		p, err := packWith(layout, data)
		if !accepted(t, err) {
			return
		}
		var refs []events.Ref
		for _, b := range p.blocks() {
			for _, row := range b.Rows() {
				refs = append(refs, row.Ref)
			}
		}
		lost := must(must(packWith(layout, data)).Verify(t.Context(), refs))
		for _, ref := range refs {
			got, err := streamed(p, ref)
			if accepted(t, err) == slices.Contains(lost, ref) || err == nil && events.RefTo(got) != ref {
				t.Fatalf("Open(%v) gave wrong bytes or disagrees with Verify: %v", ref, err)
			}
		}
	})
}

func allEvents(r io.Reader, m manifest) (all []events.Event, err error) {
	err = readEvents(r, m, func(some []events.Event) { all = append(all, some...) })
	return all, err
}
