package term

import (
	"context"
	"io"
	"strings"

	xterm "golang.org/x/term"
)

// Person returns the stream on which someone can be asked, or nil if nobody can.
func (t *Terminal) Person() *Stream {
	switch {
	case !xterm.IsTerminal(int(t.in.Fd())):
		return nil
	case t.Err.terminal:
		return t.Err
	case t.Out.terminal:
		return t.Out
	}
	return nil
}

// Ask prints a question and returns the line that the person types. The error is io.EOF for Ctrl-D.
func (t *Terminal) Ask(ctx context.Context, question Safe) (string, error) {
	t.Status(nil)
	person := t.Person()
	person.Printf("%s ", person.Paint(Bold, question))
	line, err := t.ReadLine(ctx)
	if err != nil {
		person.Printf("\n")
	}
	return strings.TrimSpace(line), err
}

// ReadLine reads a line of standard input and nothing past it, which a command that runs later may want.
func (t *Terminal) ReadLine(ctx context.Context) (string, error) {
	return untilDone(ctx, func() (string, error) {
		var line []byte
		for next := make([]byte, 1); ; line = append(line, next[0]) {
			_, err := io.ReadFull(t.in, next)
			if err != nil && len(line) == 0 {
				return "", err
			} else if err != nil || next[0] == '\n' {
				return string(line), nil //nolint:nilerr // The last line may lack its newline, and the next read meets the error again.
			}
		}
	})
}

// untilDone waits for a read of standard input, or for the context. Such a read cannot be cancelled, so it is left behind.
func untilDone(ctx context.Context, read func() (string, error)) (string, error) {
	type result struct {
		line string
		err  error
	}
	done := make(chan result, 1)
	go func() {
		line, err := read()
		done <- result{line, err}
	}()
	select {
	case got := <-done:
		return got.line, got.err
	case <-ctx.Done():
		return "", ctx.Err()
	}
}
