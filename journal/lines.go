package journal

import (
	"bufio"
	"bytes"
	"errors"
	"io"

	"github.com/autocode/autocode/events"
	"github.com/autocode/autocode/refusal"
)

// Lines are verified a run at a time, so that a huge bad file is refused early.
const (
	runBytes = 1 << 20
	runLines = 4 << 10
)

// readEvents reads events.jsonl, and verifies it against the manifest. It hands over each run of events once that is linked on.
func readEvents(r io.Reader, m manifest, take func([]events.Event)) error {
	scanner := bufio.NewScanner(decoded(r))
	scanner.Buffer(make([]byte, 64<<10), events.MaxEventLine+len("\r\n"))
	var verified chain
	var run [][]byte
	var size, number, blanks int
	var fault error
	for fault == nil && scanner.Scan() {
		line := scanner.Bytes()
		switch {
		case len(bytes.Trim(line, " \t\r")) == 0:
			if blanks += len(line) + 1; blanks > events.MaxEventLine {
				fault = refusal.New(refusal.Limit, "The file %s is past the limit of 8 MiB of blank lines.", eventsName)
			}
		case blanks > 0:
			fault = refusal.New(refusal.Format, "Line %d of %s is blank, and events follow it.", number+1, eventsName).At(number + 1)
		case number == m.count:
			fault = refusal.New(refusal.Format, "The file %s goes on after the %d events that %s counts.", eventsName, m.count, manifestName).At(number + 1)
		default:
			run, size, number = append(run, bytes.Clone(line)), size+len(line), number+1
		}
		if size >= runBytes || len(run) == runLines {
			if err := verified.extend(run); err != nil {
				return err
			}
			take(verified.take())
			run, size = run[:0], 0
		}
	}
	if err := scanner.Err(); errors.Is(err, bufio.ErrTooLong) {
		fault = refusal.New(refusal.Limit, "A line of %s is longer than the limit of 8 MiB.", eventsName).At(number + 1)
	} else if err != nil {
		return err
	}
	switch err := verified.extend(run); {
	case err != nil:
		return err
	case fault != nil:
		return fault
	case number < m.count:
		return refusal.New(refusal.Format, "The file %s has %d events, and %s counts %d.", eventsName, number, manifestName, m.count).At(number + 1)
	case verified.head != m.head:
		return refusal.New(refusal.Format, "The last event is not the one that %s names.", manifestName).
			At(number).Between(m.head.String(), verified.head.String())
	}
	take(verified.take())
	return nil
}

// writeEvents writes events.jsonl.
func writeEvents(w io.Writer, history []events.Event) error {
	out := bufio.NewWriterSize(w, 256<<10)
	for _, event := range history {
		// A reader would take a line's own last CR for part of its end.
		end := "\n"
		if bytes.HasSuffix(event.Line, []byte("\r")) {
			end = "\r\n"
		}
		_, _ = out.Write(event.Line) // Flush reports any error.
		_, _ = out.WriteString(end)
	}
	return out.Flush()
}
