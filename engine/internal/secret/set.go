package secret

import (
	"encoding/binary"
	"fmt"
	"regexp"
	"strings"
	"sync"
	"unicode/utf16"
	"unicode/utf8"
)

// Set is the secrets to look for. It is immutable and safe for concurrent use.
type Set struct {
	patterns []pattern
	// index maps the hash of three bytes to a bucket of the patterns that may start so. Bucket 0 is empty.
	index   [1 << indexBits]uint16
	buckets [][]int
	// reach is how far past its start a match may have to be read.
	reach int
}

const (
	indexBits = 14
	// minValue is the length in characters below which a value would match ordinary text.
	minValue = 8
)

var tellingName = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?i)KEY|TOKEN|SECRET|PASSWORD|CREDENTIAL`) })

// New returns the well-known shapes, and the values of 8 or more characters that env
// (NAME=VALUE, as from os.Environ) or the .env files hold under a telling name.
func New(env []string, dotenv ...[]byte) *Set {
	s := &Set{buckets: [][]int{nil}, reach: maxShape}
	known := map[string]bool{}
	learn := func(name, value string) {
		if !secretByName(name, value) {
			return
		}
		// A shell's $(...) and most readers of a file drop the white space around a value.
		if trimmed := strings.TrimSpace(value); secretByName(name, trimmed) {
			value = trimmed
		}
		for _, spelling := range spellings(value) {
			if !known[spelling] {
				known[spelling] = true
				s.add(pattern{kind: "value of $" + name, prefix: spelling})
			}
		}
	}
	for _, variable := range env {
		name, value, _ := strings.Cut(variable, "=")
		learn(name, value)
	}
	for _, file := range dotenv {
		readDotenv(string(file), learn)
	}
	for _, shape := range shapes {
		s.add(shape)
	}
	return s
}

func secretByName(name, value string) bool {
	return utf8.RuneCountInString(value) >= minValue && strings.TrimSpace(value) != "" && tellingName().MatchString(name)
}

func (s *Set) add(p pattern) {
	var start [4]byte
	copy(start[:], p.prefix)
	bucket := &s.index[slot(start[:])]
	if *bucket == 0 {
		*bucket = uint16(len(s.buckets))
		s.buckets = append(s.buckets, nil)
	}
	s.buckets[*bucket] = append(s.buckets[*bucket], len(s.patterns))
	s.patterns = append(s.patterns, p)
	s.reach = max(s.reach, len(p.prefix)+len(masked))
}

// slot hashes the first three of at least four bytes.
func slot(text []byte) uint32 {
	return binary.LittleEndian.Uint32(text) << 8 * 0x9e3779b1 >> (32 - indexBits)
}

// spellings returns value as it is, as a terminal prints it, and as JSON encoders write it, once and twice over.
func spellings(value string) []string {
	all := []string{value, strings.ReplaceAll(value, "\n", "\r\n")}
	for _, ascii := range []bool{false, true} {
		for _, also := range []string{"", "<>&\u2028\u2029", "/"} {
			once := escapeJSON(value, ascii, also)
			all = append(all, once, escapeJSON(once, ascii, also), escapeJSON(once, false, ""))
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
