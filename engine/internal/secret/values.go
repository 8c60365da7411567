package secret

import (
	"encoding/base64"
	"encoding/binary"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// minValue is the length in characters below which a value would match ordinary text.
const minValue = 8

// values gathers the patterns of known values.
type values struct {
	patterns []pattern
	seen     map[string]bool
}

func longEnough(value string) bool {
	return utf8.RuneCountInString(value) >= minValue && strings.TrimSpace(value) != ""
}

func (v *values) variable(name, value string) {
	if len(value) < minValue {
		return
	}
	v.urls("password in $"+name, value)
	if secretName(name) || random([]byte(value)) && concernsSecret(wordsOf(name)) {
		v.secret("value of $"+name, name+"=", value)
	}
}

// urls learns the passwords of the URLs in a text, since a program may print one alone.
func (v *values) urls(kind, text string) {
	for {
		at := strings.Index(text, "://")
		if at < 0 {
			return
		}
		if start, end := urlPassword([]byte(text[at:min(len(text), at+1024)]), 0); end > 0 {
			v.secret(kind, "", text[at+start:at+end])
			if decoded, err := url.PathUnescape(text[at+start : at+end]); err == nil {
				v.secret(kind, "", decoded)
			}
		}
		text = text[at+1:]
		address, _, _ := strings.Cut(text, "\n")
		for _, key := range []string{"?password=", "&password=", ";password="} {
			if _, password, ok := strings.Cut(address, key); ok {
				v.secret(kind, "", password[:strings.IndexAny(password+"&", "&; \"'")])
			}
		}
	}
}

// secret learns a value. An ordinary word is a secret only after before, which is what precedes it where it is set.
func (v *values) secret(kind, before, value string) {
	// A shell's $(...) and most readers of a file drop the white space around a value.
	if trimmed := strings.TrimSpace(value); longEnough(trimmed) {
		value = trimmed
	}
	switch {
	case !longEnough(value) || placeholder(value) || isPlaceholder(value) || isPath(value):
	case !ordinaryWord(value):
		for _, spelling := range spellings(value) {
			v.add(pattern{kind: kind, anchor: spelling})
		}
	case before != "":
		v.add(pattern{kind: kind, anchor: before + value, lead: len(before)})
	}
}

func (v *values) add(p pattern) {
	if !v.seen[p.anchor] {
		v.seen[p.anchor] = true
		v.patterns = append(v.patterns, p)
	}
}

// spellings returns value as it is, in base64, in a URL, as a terminal prints it, and as JSON encoders write it, once and twice over.
func spellings(value string) []string {
	all := append([]string{value}, inBase64(value)...)
	if dotted.holds(value) {
		return all
	}
	query := url.QueryEscape(value)
	spaced := strings.ReplaceAll(query, "+", "%20")
	all = append(all, query, spaced, strings.ReplaceAll(spaced, "%2F", "/"), url.PathEscape(value), strings.ReplaceAll(value, "\n", "\r\n"))
	for _, ascii := range []bool{false, true} {
		for _, also := range []string{"", "<>&\u2028\u2029", "/"} {
			once := escapeJSON(value, ascii, also)
			all = append(all, once, escapeJSON(once, ascii, also), escapeJSON(once, false, ""))
		}
	}
	if utf8.RuneCountInString(value) < len(value) { // A search sees through UTF-16 only for ASCII.
		wide, _ := binary.Append(nil, binary.LittleEndian, utf16.Encode([]rune(value)))
		all = append(all, string(wide))
	}
	return all
}

// inBase64 returns the characters that value alone decides, at each of the three places where it may start in a group.
func inBase64(value string) (all []string) {
	for offset := range 3 {
		encoded := base64.RawStdEncoding.EncodeToString(append(make([]byte, offset), value...))
		core := encoded[(offset*8+5)/6 : (offset+len(value))*8/6]
		all = append(all, core, strings.ReplaceAll(strings.ReplaceAll(core, "+", "-"), "/", "_"))
	}
	for _, width := range []int{64, 76} { // The base64 and openssl commands wrap their lines.
		for line := range slices.Chunk([]byte(all[0]), width) {
			if len(all[0]) > width && len(line) >= 12 {
				all = append(all, string(line))
			}
		}
	}
	return all
}

// escapeJSON escapes what JSON demands, the characters in also and, if ascii is set, all others beyond ASCII.
func escapeJSON(value string, ascii bool, also string) string {
	var text []byte
	for _, r := range value {
		short := strings.IndexRune("\"\\\b\f\n\r\t/", r)
		switch {
		case r >= ' ' && r != '"' && r != '\\' && (r < 0x7f || !ascii) && !strings.ContainsRune(also, r):
			text = utf8.AppendRune(text, r)
		case short >= 0:
			text = append(text, '\\', `"\bfnrt/`[short])
		default:
			for _, unit := range utf16.AppendRune(nil, r) {
				text = fmt.Appendf(text, `\u%04x`, unit)
			}
		}
	}
	return string(text)
}
