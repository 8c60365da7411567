package worktree

import (
	"errors"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/autocode/autocode/engine/internal/tree/source"
	"github.com/autocode/autocode/events"
	"github.com/autocode/autocode/journal"
)

func newPack(t tester) source.Payloads {
	j, err := journal.Create(scratch(t), journal.Options{})
	check(t, err)
	t.Cleanup(func() { j.Close() })
	return j.Pack()
}

// goTree is a copy of Go's own sources.
func goTree(b *testing.B) *folder {
	goroot, err := exec.Command("go", "env", "GOROOT").Output()
	check(b, err)
	f := openFolder(b, scratch(b), newPack(b), Selection{})
	check(b, os.CopyFS(f.path, os.DirFS(strings.TrimSpace(string(goroot))+"/src")))
	settle()
	return f
}

// processorTime is the sum over all cores and child processes. It depends less on the machine's load than the clock does.
func processorTime(b *testing.B) time.Duration {
	var own, children syscall.Rusage
	check(b, errors.Join(syscall.Getrusage(syscall.RUSAGE_SELF, &own), syscall.Getrusage(syscall.RUSAGE_CHILDREN, &children)))
	return time.Duration(own.Utime.Nano() + own.Stime.Nano() + children.Utime.Nano() + children.Stime.Nano())
}

func BenchmarkFirstCapture(b *testing.B) {
	isolateGit(b)
	f := goTree(b)
	b.Run("autocode", func(b *testing.B) {
		for b.Loop() {
			_, err := openFolder(b, f.path, newPack(b), Selection{}).Capture(b.Context(), events.Digest{})
			check(b, err)
		}
	})
	b.Run("git", func(b *testing.B) {
		for b.Loop() {
			f.sh("export GIT_DIR=" + scratch(b) + "; git init -q --bare; export GIT_WORK_TREE=.; git add -A; git write-tree")
		}
	})
}

func BenchmarkReplay(b *testing.B) {
	live := goTree(b)
	first := live.capture()
	for _, path := range []string{"cmd/go/main.go", "fmt/print.go", "net/http/server.go", "runtime/proc.go", "sort/sort.go"} {
		live.sh("echo // >> " + path)
	}
	sources := [2]events.Digest{first, live.capture()}
	apply := func(b *testing.B, f *folder, to events.Digest) {
		changes, err := source.Diff(f.store, f.last, to)
		check(b, err)
		check(b, f.Apply(b.Context(), changes))
		f.last = to
	}
	b.Run("whole tree", func(b *testing.B) {
		var comparing time.Duration
		for b.Loop() {
			f := live.replica()
			apply(b, f, first)
			b.StopTimer()
			start := time.Now()
			f.differs(first)
			comparing += time.Since(start)
			b.StartTimer()
		}
		b.ReportMetric(comparing.Seconds()*1000/float64(b.N), "ms/first-compare")
	})
	f := live.replica()
	f.moveTo(first)
	step := 0
	for _, c := range []struct {
		name string
		do   func(*testing.B)
	}{
		{"unchanged compare", func(*testing.B) { f.differs(f.last) }},
		{"unchanged capture", func(b *testing.B) { _, err := live.Capture(b.Context(), live.last); check(b, err) }},
		{"five files", func(b *testing.B) { step++; apply(b, f, sources[step%2]) }},
		{"five files and compare", func(*testing.B) { step++; f.moveTo(sources[step%2]) }},
	} {
		b.Run(c.name, func(b *testing.B) {
			b.ReportAllocs()
			start := processorTime(b)
			for b.Loop() {
				c.do(b)
			}
			b.ReportMetric((processorTime(b)-start).Seconds()*1000/float64(b.N), "cpu-ms/op")
		})
	}
}

// BenchmarkLargeFile shows in its allocations that memory does not follow a file's size.
func BenchmarkLargeFile(b *testing.B) {
	b.ReportAllocs()
	b.SetBytes(1 << 30)
	for b.Loop() {
		f := openFolder(b, scratch(b), newPack(b), Selection{})
		f.touch("large")
		check(b, os.Truncate(f.at("large"), 1<<30))
		f.replica().moveTo(f.capture())
	}
}
