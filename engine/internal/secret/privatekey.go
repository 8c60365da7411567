package secret

import (
	"bytes"
	"regexp"
	"sync"
)

const (
	keyBegin = "-----BEGIN "
	// keyLine is the length from which base64 counts as a line of a key wherever it stands.
	keyLine = 40
)

// A key in a transcript is often inside a string, with its line breaks escaped.
var (
	keyLabel  = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[A-Z0-9 ]{0,32}PRIVATE KEY( BLOCK)?-----`) })
	keyEnd    = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`-----END [A-Z0-9 ]{0,32}PRIVATE KEY( BLOCK)?-----`) })
	keyOpens  = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[ \t]*(\r?\n|(\\+r)?\\+n)[ \t]*[A-Za-z0-9+/]`) })
	keyField  = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^(Proc-Type|DEK-Info|Version|Comment): `) })
	lineBreak = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\r?\n|(\\+r)?\\+n`) })
)

// privateKey measures a PEM or PGP private key. Code that only names the BEGIN line has none.
func privateKey(text []byte) int {
	label := len(keyLabel().Find(first(text, 64)))
	if label == 0 {
		return 0
	}
	head, _, _ := bytes.Cut(first(text[label:], 200), []byte(masked))
	if !keyOpens().Match(head) && endOfKeyLines(head) == 0 {
		return 0
	}
	body, _, _ := bytes.Cut(text[label:], []byte(keyBegin))
	if end := keyEnd().FindIndex(body); end != nil {
		return label + end[1]
	}
	return label + cutKey(body)
}

// cutKey measures what remains of a key that has lost its END line.
func cutKey(body []byte) int {
	end := 0
	for start := 0; start < len(body); {
		line, next := body[start:], len(body)
		if at := lineBreak().FindIndex(line); at != nil {
			line, next = line[:at[0]], start+at[1]
		}
		content := bytes.TrimLeft(line, " \t")
		lead, long := base64Chars.run(content), endOfKeyLines(line)
		after := content[lead:]
		switch {
		case long > 0: // also behind a line number or a comment sign
			end = start + long
		case lead > 0 && len(bytes.TrimSpace(after)) == 0:
			end = start + len(line) - len(after)
		case lead >= 16 || lead > 0 && after[0] != ' ' && after[0] != ':' && !keyField().Match(content):
			return start + len(line) - len(after) // the line in which it was cut
		case start > 0 && len(content) > 0 && !keyField().Match(content):
			return end
		}
		start = next
	}
	return end
}

// endOfKeyLines returns where the last long stretch of base64 in text ends, or 0. A hexadecimal hash is none.
func endOfKeyLines(text []byte) int {
	end := 0
	for i := 0; i < len(text); i++ {
		n := base64Chars.run(text[i:])
		if n >= keyLine && bytes.ContainsAny(text[i:i+n], capital) {
			end = i + n
		}
		i += n
	}
	return end
}
