package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"runtime"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/autocode/autocode/cmd/autocode/internal/term"
	"github.com/autocode/autocode/cmd/autocode/internal/ui"
	"github.com/autocode/autocode/events"
)

// longPromptRecording saves a recording whose one prompt has so many MiB.
func longPromptRecording(t *testing.T, mebibytes int) *forgery {
	f := newForgery(newFaultRig(t))
	f.ending()
	empty, prompt := f.lines[1], f.put(bytes.Repeat([]byte("fifteen letters\n"), mebibytes<<16))
	f.lines[1] = strings.Replace(empty, `"stage":`, fmt.Sprintf(`"prompt":%s,"stage":`, f.encode(prompt)), 1)
	f.save("recording")
	return f
}

// sharedTreesRecording saves a small recording whose tool steps go to and fro between two trees of 900,000 leaves.
// A zero leaf makes its tree one file. No two steps have the same top directory,
// so remembering earlier comparisons would not help.
func sharedTreesRecording(t testing.TB, leaves func(*forgery) [2]events.TreeEntry) *forgery {
	f := newForgery(newFaultRig(t))
	trees := leaves(f)
	for n, leaf := range trees {
		if trees[n] = f.file("fan"); leaf.Kind != 0 {
			trees[n] = f.fan(90, f.fan(100, f.fan(100, leaf)))
		}
	}
	var steps []events.Step
	for n := range 500 {
		steps = append(steps, events.Step{Source: f.top(trees[n%2], f.link("step", fmt.Sprint(n)))})
	}
	f.build(f.top(f.file("a")), f.top(f.file("a")), events.Activity{Steps: f.put(f.encode(steps))})
	f.save("recording")
	return f
}

func twoFiles(f *forgery) [2]events.TreeEntry {
	return [2]events.TreeEntry{f.file(""), f.link("", "a")}
}

func BenchmarkLogOfAPathInSharedSubtrees(b *testing.B) {
	f := sharedTreesRecording(b, twoFiles)
	for b.Loop() {
		f.expect(0, "journal", "log", "recording", "--path", "absent")
	}
}

func TestAReportOfSharedSubtreesEnds(t *testing.T) {
	if testing.Short() {
		t.Skip("it compares millions of entries")
	}
	t.Parallel()
	for name, leaves := range map[string]func(*forgery) [2]events.TreeEntry{
		"files": twoFiles,
		// These are as much work to compare, and no change to show.
		"empty directories": func(f *forgery) [2]events.TreeEntry { return [2]events.TreeEntry{f.dir(""), {}} },
	} {
		t.Run(name, func(t *testing.T) { expectReportToCutChanges(t, sharedTreesRecording(t, leaves)) })
	}
}

func expectReportToCutChanges(t *testing.T, f *forgery) {
	f.expect(0, "report", "recording", "--out", "report.html")
	if page := string(f.read("report.html")); !strings.Contains(page, `"cut":"the changes"`) || !strings.Contains(page, "autocode journal diff SOURCE build#1.499 build#1.500") {
		t.Error("the page does not say that it left changes out, and how to see them")
	}
}

// Each reader is stopped in the worst place: it has much more to print, and nobody reads its pipe.
func TestCtrlCEndsAReader(t *testing.T) {
	t.Parallel()
	long, wide := longPromptRecording(t, 4), sharedTreesRecording(t, twoFiles)
	for line, f := range map[string]*forgery{
		"journal show recording 2": long, "journal show recording 2 --json": long,
		"journal ls recording build#1.1 --json": wide, "journal diff recording build#1.1 build#1.2": wide,
	} {
		t.Run(line, func(t *testing.T) {
			t.Parallel()
			var stderr strings.Builder
			cmd := f.command("autocode", strings.Fields(line)...)
			cmd.Stderr = &stderr
			stdout, err := cmd.StdoutPipe()
			if err == nil {
				err = cmd.Start()
			}
			if err == nil {
				_, err = stdout.Read(make([]byte, 1))
			}
			if err != nil || cmd.Process.Signal(os.Interrupt) != nil {
				t.Fatal(err)
			}
			if err := cmd.Wait(); cmd.ProcessState.ExitCode() != 1 || !strings.Contains(stderr.String(), "interrupted") {
				t.Errorf("it ended with %v: %s", err, &stderr)
			}
		})
	}
}

// This test is not parallel, because it measures the heap of the whole process.
func TestShowHoldsLittleOfALongPayload(t *testing.T) {
	if testing.Short() {
		t.Skip("it reads 64 MiB")
	}
	const size = 64 << 20
	f := longPromptRecording(t, size>>20)
	read, write, err := os.Pipe()
	f.must(err)
	defer read.Close()
	held := func() int64 {
		var memory runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&memory)
		return int64(memory.HeapAlloc)
	}
	before, ended := held(), make(chan error, 1)
	go func() {
		defer write.Close()
		ended <- (&app{Terminal: term.New(os.Stdin, write, os.Stderr)}).execute([]string{"journal", "show", f.path("recording"), "2", "--json"})
	}()
	_, err = io.CopyN(io.Discard, read, size/2)
	f.must(err)
	if grown := held() - before; grown > size/2 {
		t.Errorf("halfway through a prompt of %d bytes, it holds %d", size, grown)
	}
	_, err = io.Copy(io.Discard, read)
	f.must(err)
	f.must(<-ended)
}

func TestTextInPiecesIsEncodedAsAWhole(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		pieces := rapid.SliceOf(rapid.SliceOfN(rapid.SampledFrom([]byte("a\"\\\n<é世😀\u2028\xff")), 0, 5)).Draw(t, "pieces")
		var got, want bytes.Buffer
		answer := ui.NewJSONLine(&got)
		err := answer.Text("text", func(w io.Writer) (err error) {
			for _, piece := range pieces {
				_, err = w.Write(piece)
			}
			return err
		})
		ui.WriteJSON(&want, map[string]string{"text": string(bytes.Join(pieces, nil))})
		if err != nil || answer.EndLine() != nil || got.String() != want.String() || !json.Valid(got.Bytes()) {
			t.Fatalf("got %s, want %s (%v)", &got, &want, err)
		}
	})
}
