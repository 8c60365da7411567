package main

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"syscall"
	"testing"

	"github.com/autocode/autocode/cmd/autocode/internal/term"
	"github.com/autocode/autocode/events"
	"github.com/autocode/autocode/refusal"
)

// closedPipe returns a pipe whose reader has gone.
func closedPipe(r *faultRig) *os.File {
	read, write, err := os.Pipe()
	r.must(err)
	r.must(read.Close())
	r.Cleanup(func() { write.Close() })
	return write
}

func TestAClosedPipeLeavesTheExitStatusAsItIs(t *testing.T) {
	t.Parallel()
	f := newForgery(newFaultRig(t))
	f.build(f.top(f.file("a")), f.top(f.file("b")), events.Activity{})
	f.save("good")
	f.lines = f.lines[:2]
	f.save("bad")
	for line, want := range map[string]int{
		"test bad": 3, "test bad --json": 3, "test bad --junit /dev/stdout": 3, "test bad --junit good/events.jsonl/below": 3,
		"test good": 0, "test good --junit /dev/stdout": 1,
		"journal verify bad": 3, "compare good bad": 1, "journal grep good absent --json": 1,
		"run Say --workspace project --workflow build": 4,
		"journal log good": 0, "journal diff good 1 end": 0, "journal show good end --json": 0,
	} {
		for _, stderrToo := range []bool{false, true} {
			cmd := f.command("autocode", strings.Fields(line)...)
			if cmd.Stdout = closedPipe(f.faultRig); stderrToo {
				cmd.Stderr = cmd.Stdout
			}
			if err := cmd.Run(); cmd.ProcessState.ExitCode() != want {
				t.Errorf("%s ended with %v, want status %d", line, err, want)
			}
		}
	}
}

func TestOnlyAReaderThatLeftIsForgiven(t *testing.T) {
	t.Parallel()
	r := newFaultRig(t)
	readOnly, err := os.Open(os.DevNull)
	r.must(err)
	defer readOnly.Close()
	refused := refusal.New(refusal.Payload, "It is damaged.")
	for name, c := range map[string]struct {
		outcome                func(lost error) error
		closedPipe, otherFault exitCode
	}{
		"success":            {func(error) error { return nil }, 0, 1},
		"stopped by it":      {func(lost error) error { return fmt.Errorf("print: %w", errors.Join(lost, lost)) }, 0, 1},
		"refused beside it":  {func(lost error) error { return fmt.Errorf("print: %w", errors.Join(lost, refused)) }, 3, 3},
		"another pipe broke": {func(error) error { return &os.PathError{Op: "write", Path: "agent", Err: syscall.EPIPE} }, 1, 1},
		"waiting":            {func(error) error { return exitWaiting }, 4, 4},
	} {
		for out, want := range map[*os.File]exitCode{closedPipe(r): c.closedPipe, readOnly: c.otherFault} {
			a := &app{Terminal: term.New(os.Stdin, out, readOnly)}
			a.Out.Printf("lost\n")
			if got := a.conclude(c.outcome(a.Out.Failure())); got != want {
				t.Errorf("%s, after %v: status %d, want %d", name, a.Out.Failure(), got, want)
			}
		}
	}
}
