package term

import (
	"bytes"
	"fmt"
	"io"
	"io/fs"
	"os"
	"reflect"
	"strconv"
	"sync"
	"sync/atomic"
	"unicode/utf8"

	xterm "golang.org/x/term"
)

// Terminal is the process's three standard streams. It is safe for concurrent use.
type Terminal struct {
	Out, Err *Stream
	in       *os.File

	mutex  sync.Mutex
	status status
}

// New wraps the streams. Colour needs a terminal, and NO_COLOR and TERM=dumb turn it off.
func New(in, out, err *os.File) *Terminal {
	t := &Terminal{in: in}
	wrap := func(file *os.File) *Stream {
		s := &Stream{owner: t, file: file, terminal: xterm.IsTerminal(int(file.Fd()))}
		s.capable = s.terminal && os.Getenv("TERM") != "dumb"
		s.colour = s.capable && os.Getenv("NO_COLOR") == ""
		return s
	}
	t.Out, t.Err = wrap(out), wrap(err)
	return t
}

// Files returns the ordinary files to which standard output and standard error are redirected.
func (t *Terminal) Files() (files []fs.FileInfo) {
	for _, stream := range []*Stream{t.Out, t.Err} {
		if info, err := stream.file.Stat(); err == nil && info.Mode().IsRegular() {
			files = append(files, info)
		}
	}
	return files
}

// Stream is standard output or standard error.
type Stream struct {
	owner *Terminal
	file  *os.File
	// A capable terminal obeys escape sequences.
	terminal, capable, colour bool
	failure                   atomic.Pointer[error]
	pager                     *pager
}

// Write passes exact bytes on. Once it has failed it writes no more, and keeps returning [Stream.Failure].
func (s *Stream) Write(data []byte) (int, error) {
	if err := s.Failure(); err != nil {
		return 0, err
	}
	s.owner.mutex.Lock()
	s.owner.eraseStatus()
	destination, err := s.destination()
	if s.terminal && s.pager == nil {
		defer s.owner.mutex.Unlock()
	} else {
		s.owner.mutex.Unlock() // A pipe that nobody reads must not hold up the other stream.
	}
	n := 0
	if err == nil {
		n, err = destination.Write(data)
	}
	if err != nil {
		s.failure.CompareAndSwap(nil, &err)
	}
	return n, s.Failure()
}

// Failure is the first error in writing, which Printf does not return.
func (s *Stream) Failure() error {
	if err := s.failure.Load(); err != nil {
		return *err
	}
	return nil
}

// IsTerminal reports whether a person is likely to be looking.
func (s *Stream) IsTerminal() bool { return s.terminal }

// Printf escapes each argument that is text, to one line, unless it is [Safe].
func (s *Stream) Printf(format string, args ...any) {
	for n, arg := range args {
		switch arg.(type) {
		case Safe:
		case error, fmt.Stringer:
			args[n] = Escape(fmt.Sprint(arg))
		default:
			if reflect.ValueOf(arg).Kind() == reflect.String {
				args[n] = Escape(fmt.Sprint(arg))
			}
		}
	}
	_, _ = fmt.Fprintf(s, format, args...) // See Failure.
}

// Width is the terminal's, or 80.
func (s *Stream) Width() int {
	if width, _, err := xterm.GetSize(int(s.file.Fd())); err == nil && width > 0 {
		return width
	}
	if width, _ := strconv.Atoi(os.Getenv("COLUMNS")); width > 0 {
		return width
	}
	return 80
}

// Style is a colour or weight.
type Style string

// The styles.
const (
	Plain  Style = ""
	Bold   Style = "1"
	Dim    Style = "2"
	Red    Style = "31"
	Green  Style = "32"
	Yellow Style = "33"
	Cyan   Style = "36"
)

// Paint styles text, if this stream shows colour.
func (s *Stream) Paint(style Style, text Safe) Safe {
	if !s.colour || style == Plain {
		return text
	}
	return "\x1b[" + Safe(style) + "m" + text + "\x1b[0m"
}

// Lines returns a writer that escapes and indents any bytes, line by line, in the style that choose
// gives each line if it is not nil. Close ends an unfinished last line.
func (s *Stream) Lines(indent string, choose func(line []byte) Style) io.WriteCloser {
	return &lineWriter{stream: s, indent: Safe(indent), choose: choose}
}

type lineWriter struct {
	stream  *Stream
	indent  Safe
	choose  func([]byte) Style
	pending []byte
}

// longestLine is where a line is folded, so that memory does not follow its length.
const longestLine = 64 << 10

func (w *lineWriter) Write(data []byte) (int, error) {
	rest := append(w.pending, data...) //nolint:gocritic // What is left of it becomes pending again.
	for {
		line, after, ended := bytes.Cut(rest, []byte{'\n'})
		if !ended && len(rest) <= longestLine {
			break
		} else if !ended {
			cut := longestLine
			for cut > longestLine-utf8.UTFMax && !utf8.RuneStart(rest[cut]) {
				cut--
			}
			line, after = rest[:cut], rest[cut:]
		}
		w.print(line)
		rest = after
	}
	w.pending = append(w.pending[:0], rest...)
	return len(data), w.stream.Failure()
}

func (w *lineWriter) print(line []byte) {
	style, indent := Plain, w.indent
	if w.choose != nil {
		style = w.choose(line)
	}
	if len(line) == 0 {
		indent = ""
	}
	w.stream.Printf("%s%s\n", indent, w.stream.Paint(style, Escape(string(line))))
}

func (w *lineWriter) Close() error {
	if len(w.pending) > 0 {
		w.print(w.pending)
		w.pending = nil
	}
	return w.stream.Failure()
}
