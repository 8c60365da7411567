package journal

import (
	"bytes"
	"encoding/json"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/autocode/autocode/events"
)

// goSource is Go's own src tree, in memory and in tree order.
var goSource = sync.OnceValue(func() *sample {
	s := &sample{history: historyOf(1)}
	tree := os.DirFS(filepath.Join(strings.TrimSpace(string(must(exec.Command("go", "env", "GOROOT").Output()))), "src"))
	return must(s, fs.WalkDir(tree, ".", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			s.add(must(fs.ReadFile(tree, path)))
		}
		return err
	}))
})

func overGoSource(b *testing.B) *sample {
	var size int64
	for _, ref := range goSource().refs {
		size += ref.Size
	}
	b.SetBytes(size)
	b.ReportAllocs()
	return goSource()
}

func reportPackSize(b *testing.B, dir string) {
	b.ReportMetric(float64(packSize(dir))/1e6, "pack-MB")
}

func BenchmarkPutFromTwoGoroutines(b *testing.B) {
	s := overGoSource(b)
	for b.Loop() {
		j := must(Create(b.TempDir(), Options{}))
		var workers sync.WaitGroup
		for worker := range 2 {
			workers.Go(func() {
				for i := worker; i < len(s.refs); i += 2 {
					must(j.Pack().Put(s.payloads[s.refs[i]]))
				}
			})
		}
		workers.Wait()
		must(j.Append(noon, edit(1)))
		check(b, j.Close())
		reportPackSize(b, j.dir)
	}
}

func BenchmarkWriteRecording(b *testing.B) {
	s := overGoSource(b)
	for b.Loop() {
		reportPackSize(b, s.export(b))
	}
}

func BenchmarkVerify(b *testing.B) {
	s := overGoSource(b)
	p := closing(b, must(OpenRecording(s.export(b)))).Pack()
	for b.Loop() {
		if lost := must(p.Verify(b.Context(), s.refs)); len(lost) > 0 {
			b.Fatal(lost)
		}
	}
}

func BenchmarkReadInTreeOrder(b *testing.B) {
	s := overGoSource(b)
	p := closing(b, must(OpenRecording(s.export(b)))).Pack()
	for b.Loop() {
		for _, ref := range s.refs {
			stream := must(p.Open(ref))
			must(io.Copy(io.Discard, stream))
			check(b, stream.Close())
		}
	}
}

func BenchmarkAppend(b *testing.B) {
	j, s := savedRun(b, 0)
	for b.Loop() {
		check(b, s.step(j, prose(len(s.history), 2000)))
	}
}

// BenchmarkLoad opens 100,000 events in each form, beside the cost of only hashing and decoding their lines.
func BenchmarkLoad(b *testing.B) {
	s := &sample{}
	for seq := 1; seq <= 100_000; seq++ {
		ref := events.RefTo(prose(seq, 60))
		data := []events.Data{
			&events.ChecksFinished{Verdict: events.Fail, Summary: ref, Results: []events.Result{{Check: events.Check{Kind: events.CheckCommand, Command: "go test ./..."}, ExitCode: 1}}},
			&events.DispatchStarted{Dispatch: events.Dispatch{Stage: events.StageBuild, Occurrence: seq}, Prompt: ref},
			&events.DispatchFinished{Outcome: events.OutcomeOK, Report: []byte(`{"summary":"Changed five files."}`), Activity: events.Activity{Transcript: ref}},
		}[seq%3]
		s.history = append(s.history, must(events.Newest().New(seq, headOf(s.history), noon, data)))
	}
	recording := s.export(b)
	j, _ := savedRun(b, 0)
	j.chain = chain{events: s.history, head: headOf(s.history)}
	check(b, j.Rebuild())
	s.history, j.chain = nil, chain{}
	b.Run("baseline", func(b *testing.B) {
		for b.Loop() {
			for line := range bytes.Lines(must(os.ReadFile(filepath.Join(recording, eventsName)))) {
				var event any
				events.Sum(line)
				check(b, json.Unmarshal(line, &event))
			}
		}
	})
	b.Run("recording", func(b *testing.B) {
		for b.Loop() {
			check(b, must(OpenRecording(recording)).Close())
		}
	})
	b.Run("saved run", func(b *testing.B) {
		for b.Loop() {
			check(b, must(Open(j.dir)).Close())
		}
	})
}
