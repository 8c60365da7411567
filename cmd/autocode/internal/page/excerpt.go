package page

import (
	"bytes"
	"unicode/utf8"

	"github.com/autocode/autocode/cmd/autocode/internal/term"
)

// An excerpt keeps the first and the last bytes that are written to it.
type excerpt struct {
	first, last int
	head, tail  []byte
	size        int64
}

func (e *excerpt) Write(p []byte) (int, error) {
	e.size += int64(len(p))
	n := min(len(p), e.first-len(e.head))
	e.head = append(e.head, p[:n]...)
	e.tail = append(e.tail, p[max(n, len(p)-e.last):]...)
	e.tail = e.tail[max(0, len(e.tail)-e.last):]
	return len(p), nil
}

// passages hands what was kept to dress, and says how much is missing in between.
func (e *excerpt) passages(dress func(string) passage) []passage {
	if e.size == 0 {
		return nil
	}
	head, tail := e.head, e.tail
	if int64(len(head)+len(tail)) == e.size {
		return []passage{dress(string(head) + string(tail))}
	}
	// Cut between lines where that loses little, and otherwise between characters.
	if end := bytes.LastIndexByte(head, '\n'); end >= len(head)/2 {
		head = head[:end+1]
	}
	if start := bytes.IndexByte(tail, '\n'); start < len(tail)/2 {
		tail = tail[start+1:]
	}
	for range utf8.UTFMax - 1 {
		if c, size := utf8.DecodeLastRune(head); c == utf8.RuneError && size == 1 {
			head = head[:len(head)-1]
		}
		if len(tail) > 0 && !utf8.RuneStart(tail[0]) {
			tail = tail[1:]
		}
	}
	return []passage{dress(string(head)), {Cut: term.Size(e.size - int64(len(head)+len(tail)))}, dress(string(tail))}
}

func ends(limit int) *excerpt { return &excerpt{first: limit / 2, last: limit / 2} }

func clip(whole string, limit int, dress func(string) passage) []passage {
	kept := ends(limit)
	_, _ = kept.Write([]byte(whole)) // It cannot fail.
	return kept.passages(dress)
}
