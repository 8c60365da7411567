package transcript

import (
	"bufio"
	"errors"
	"io"
	"slices"

	"github.com/autocode/autocode/events"
	"github.com/autocode/autocode/refusal"
)

// maxEntryLine leaves a provider's longest line room for JSON's escapes.
const maxEntryLine = 2 * events.MaxOutputLine

// Write adds an entry as one line.
func Write(w io.Writer, entry events.Entry) error {
	line, err := events.Marshal(entry)
	// JSON spells a control character in six bytes, so a long line of them has to be cut.
	for err == nil && len(line) >= maxEntryLine {
		for _, text := range []*string{&entry.Text, &entry.Tool, &entry.Command, &entry.Output} {
			if len(*text) > events.MaxText {
				*text = (*text)[:len(*text)/2] + "[cut]"
			}
		}
		line, err = events.Marshal(entry)
	}
	if err == nil {
		_, err = w.Write(append(line, '\n'))
	}
	return err
}

// Read visits each line of a transcript. One that is no entry is kept as text.
func Read(transcript io.Reader, visit func(events.Entry) error) error {
	lines := bufio.NewReaderSize(transcript, 64<<10)
	for {
		line, err := readLine(lines)
		if err != nil || len(line) == 0 {
			return err
		}
		var entry events.Entry
		if err := events.Unmarshal(line, &entry); err != nil {
			entry = events.Entry{Kind: events.EntryText, Text: string(line)}
		}
		if err := visit(entry); err != nil {
			return err
		}
	}
}

// readLine returns nothing at the end. It gathers pieces, since a growing slice would take several times the line's size.
func readLine(lines *bufio.Reader) ([]byte, error) {
	var pieces [][]byte
	for size := 0; size <= maxEntryLine; {
		piece, err := lines.ReadSlice('\n')
		if err == nil || errors.Is(err, io.EOF) {
			return slices.Concat(append(pieces, piece)...), nil
		} else if !errors.Is(err, bufio.ErrBufferFull) {
			return nil, err
		}
		pieces, size = append(pieces, slices.Clone(piece)), size+len(piece)
	}
	return nil, refusal.New(refusal.Limit, "A line of a transcript is longer than the limit of 128 MiB.")
}
