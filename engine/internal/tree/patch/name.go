package patch

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

// name returns a path, quoted as Git does. A preview leaves letters beyond ASCII readable.
func (w *writer) name(name string) string {
	readable := w.preview && utf8.ValidString(name) && !strings.ContainsFunc(name, func(r rune) bool { return !unicode.IsPrint(r) })
	var quoted []byte
	for _, b := range []byte(name) {
		switch short := strings.IndexByte("\a\b\t\n\v\f\r\"\\", b); {
		case short >= 0:
			quoted = append(quoted, '\\', `abtnvfr"\`[short])
		case b < ' ' || b > '~' && !readable:
			quoted = fmt.Appendf(quoted, `\%03o`, b)
		default:
			quoted = append(quoted, b)
		}
	}
	// Git leaves a directory that ends in a space unquoted, and then cannot read its own header.
	if len(quoted) == len(name) && !strings.Contains(name, " /") {
		return name
	}
	return `"` + string(quoted) + `"`
}

// label names one side above the hunks. A tab says where a name with spaces ends.
func (w *writer) label(path string, v version) string {
	switch {
	case !v.exists():
		return "/dev/null"
	case strings.Contains(path, " ") && !w.preview:
		return w.name(path) + "\t"
	}
	return w.name(path)
}
