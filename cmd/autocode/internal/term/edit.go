package term

import (
	"context"
	"errors"
	"io"
	"strings"

	xterm "golang.org/x/term"
)

// An Editor reads lines from a person, with editing keys, a history and completion.
type Editor struct {
	terminal *Terminal
	complete func(typed string) []string
	history  xterm.History
}

// NewEditor returns an editor on standard input and output, which must both be a terminal.
// Complete returns the whole lines that begin with what has been typed, and they must be safe to print.
func (t *Terminal) NewEditor(complete func(typed string) []string) *Editor {
	return &Editor{terminal: t, complete: complete}
}

// ReadLine prompts for a line. Ctrl-C gives an empty one, and Ctrl-D gives io.EOF.
// The terminal is in raw mode only meanwhile, so a command that runs between two lines finds it as usual.
func (e *Editor) ReadLine(ctx context.Context, prompt Safe) (string, error) {
	in, out := e.terminal.in, e.terminal.Out
	if !out.capable {
		out.Printf("%s", prompt)
		return e.terminal.ReadLine(ctx)
	}
	before, err := xterm.MakeRaw(int(in.Fd()))
	if err != nil {
		return "", err
	}
	defer func() { _ = xterm.Restore(int(in.Fd()), before) }() // It fails only if the terminal has gone.
	screen := xterm.NewTerminal(keyboard{in, out}, string(prompt))
	if e.history == nil {
		e.history = screen.History
	}
	screen.History = withoutBlanks{e.history}
	if err := screen.SetSize(out.Width(), 24); err != nil {
		return "", err
	}
	screen.AutoCompleteCallback = func(line string, cursor int, key rune) (string, int, bool) {
		if key != '\t' {
			return "", 0, false
		}
		completed := e.completeWord(screen, line[:cursor])
		return completed + line[cursor:], len(completed), true
	}
	line, err := untilDone(ctx, screen.ReadLine)
	if errors.Is(err, errCtrlC) {
		out.Printf("^C\r\n")
		return "", nil
	} else if err != nil {
		out.Printf("\r\n")
	}
	return line, err
}

// completeWord extends what was typed as far as all of its completions agree, or else lists them.
func (e *Editor) completeWord(screen io.Writer, typed string) string {
	lines := e.complete(typed)
	if len(lines) == 0 {
		return typed
	}
	shared := lines[0]
	for _, line := range lines {
		for !strings.HasPrefix(line, shared) {
			shared = shared[:len(shared)-1]
		}
	}
	if shared = strings.ToValidUTF8(shared, ""); shared == typed && len(lines) > 1 {
		_, _ = io.WriteString(screen, strings.Join(lines, "  ")+"\n") // The stream keeps a failure to write.
	}
	return shared
}

var errCtrlC = errors.New("the person pressed Ctrl-C")

// A keyboard gives the editor one byte at a time, so that what is typed ahead is left for whoever reads next.
// It also reports Ctrl-C, which the editor would take for the end of the input.
type keyboard struct {
	in io.Reader
	io.Writer
}

func (k keyboard) Read(keys []byte) (int, error) {
	n, err := k.in.Read(keys[:1])
	if n == 1 && keys[0] == '\x03' {
		return 0, errCtrlC
	}
	return n, err
}

// withoutBlanks is a history that does not remember an empty line.
type withoutBlanks struct{ xterm.History }

func (h withoutBlanks) Add(line string) {
	if strings.TrimSpace(line) != "" {
		h.History.Add(line)
	}
}
