package term

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/mattn/go-runewidth"
)

// Safe is text that may reach a terminal as it is. [Stream.Printf] escapes every other argument.
type Safe string

// Escape makes one line of any bytes, spelling out whatever a terminal would act on or reorder.
func Escape(text string) Safe {
	if !strings.ContainsFunc(text, func(c rune) bool { return c < ' ' && c != '\t' || c > '~' }) {
		return Safe(text)
	}
	var out strings.Builder
	for len(text) > 0 {
		c, size := utf8.DecodeRuneInString(text)
		switch {
		case c == utf8.RuneError && size == 1:
			fmt.Fprintf(&out, `\x%02x`, text[0])
		case c != '\t' && unicode.In(c, unicode.Cc, unicode.Bidi_Control, unicode.Zl, unicode.Zp):
			out.WriteString(strings.Trim(fmt.Sprintf("%+q", c), "'"))
		default:
			out.WriteString(text[:size])
		}
		text = text[size:]
	}
	return Safe(out.String())
}

// Block escapes text of several lines, and indents each. The result has no final newline.
func Block(indent, text string) Safe {
	var lines []string
	for line := range strings.SplitSeq(strings.TrimRight(text, "\n"), "\n") {
		if line != "" {
			line = indent + string(Escape(line))
		}
		lines = append(lines, line)
	}
	return Safe(strings.Join(lines, "\n"))
}

// Fit escapes text and cuts it to a number of columns.
func Fit(text string, columns int) Safe {
	line := strings.ReplaceAll(string(Escape(text)), "\t", " ")
	return Safe(runewidth.Truncate(line, max(columns, 8), "..."))
}

// Size is a number of bytes for people.
func Size(bytes int64) string {
	size, unit := float64(bytes), 0
	for ; size >= 1000 && unit < 4; unit++ {
		size /= 1024
	}
	if unit == 0 {
		return fmt.Sprintf("%d B", bytes)
	}
	return fmt.Sprintf("%.1f %ciB", size, " KMGT"[unit])
}
