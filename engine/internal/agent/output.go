package agent

import (
	"bytes"
	"regexp"
	"strings"
	"sync"

	"github.com/autocode/autocode/events"
)

// lines is a writer that splits a stream into lines, and ignores all from the first that is too long.
type lines struct {
	// each must not keep the line.
	each       func(line []byte)
	overflow   func()
	partial    []byte
	overflowed bool
}

func (l *lines) Write(data []byte) (int, error) {
	for piece := range bytes.Lines(data) {
		if l.overflowed {
			break
		}
		piece, whole := bytes.CutSuffix(piece, []byte("\n"))
		if len(l.partial)+len(piece) > events.MaxOutputLine {
			l.partial, l.overflowed = nil, true
			l.overflow()
		} else if l.partial = append(l.partial, piece...); whole {
			l.flush()
		}
	}
	return len(data), nil
}

func (l *lines) flush() {
	l.each(bytes.TrimSuffix(l.partial, []byte("\r")))
	l.partial = l.partial[:0]
}

// tail is a writer that keeps the end of a stream.
type tail struct {
	limit int
	kept  []byte
}

func (t *tail) Write(data []byte) (int, error) {
	if len(t.kept) > 2*t.limit {
		t.kept = append(t.kept[:0], t.kept[len(t.kept)-t.limit-1:]...)
	}
	t.kept = append(t.kept, data...)
	return len(data), nil
}

// lazyRegexp compiles a pattern when it is first needed, because every hook pays for what is done at start-up.
func lazyRegexp(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}

var colours = lazyRegexp("\x1b\\[[0-9;]*m")

// String leaves out colours, which some CLIs print even to a pipe.
func (t *tail) String() string {
	return strings.TrimSpace(colours().ReplaceAllString(ending(string(t.kept), t.limit), ""))
}

// ending returns at most limit bytes from the end of text. It cuts between
// words, because half of a secret would no longer be recognised and masked.
func ending(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	text = text[len(text)-limit:]
	if at := strings.IndexAny(text, " \t\n"); at >= 0 {
		return "..." + text[at:]
	}
	return "..."
}

// beginning is like ending, for the start of text.
func beginning(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	return text[:strings.LastIndexAny(text[:limit], " \t\n")+1] + "..."
}
