package secret

import (
	"bytes"
	"encoding/binary"
	"slices"
	"strings"
)

// Set is the secrets to look for. It is immutable and safe for concurrent use.
type Set struct {
	// patterns starts with an unused one, so that 0 can end a chain.
	patterns []pattern
	// filter has a bit for the hash of any four bytes with which an anchor may start, whatever their case.
	filter [1 << filterBits / 64]uint64
	// buckets holds the first of a chain of patterns, for each hash of three bytes.
	buckets [1 << bucketBits]int32
	// reach is how far past its anchor a match may have to be read.
	reach int
	// skips, if set, says of each value that is found whether to pass over it.
	skips func(value []byte) bool
}

// pattern is a known value, or the shape of a token.
type pattern struct {
	kind string
	// anchor has at least three bytes. A value is its anchor, less lead bytes at the start.
	// A shape starts lead bytes before its anchor.
	anchor string
	lead   int
	// A shape has one of these.
	find finder
	rule *rule
	// fold says that the anchor's case does not count. word says that it counts only at the start of a word.
	fold, word bool
	next       int32
}

// A finder returns where the secret stands in a text that starts with an anchor of that length, or zeros.
// Putting the mask in place of some of the text must never make a match of what was none: Mask is idempotent.
type finder func(text []byte, anchor int) (start, end int)

func (p *pattern) anchors(text []byte) bool {
	return string(text) == p.anchor || p.fold && text[len(text)-1]|0x20 == p.anchor[len(text)-1]|0x20 && bytes.EqualFold(text, []byte(p.anchor))
}

// File is a .env or a credential file. Its name, which may be a path, says how it is read.
type File struct {
	Name    string
	Content []byte
}

// New returns the well-known shapes, and the secret values in env (NAME=VALUE, as from os.Environ) and in the .env files.
func New(env []string, dotenv ...[]byte) *Set {
	files := make([]File, len(dotenv))
	for n, content := range dotenv {
		files[n] = File{".env", content}
	}
	return FromFiles(env, files)
}

// FromFiles is [New] for credential files too.
func FromFiles(env []string, files []File) *Set {
	known := values{seen: map[string]bool{}}
	for _, variable := range env {
		name, value, _ := strings.Cut(variable, "=")
		known.variable(name, value)
	}
	for _, file := range files {
		known.file(file)
	}
	s := &Set{reach: maxShape}
	s.patterns = append(make([]pattern, 1, 1+len(known.patterns)+shapeCount), known.patterns...)
	s.patterns = appendShapes(s.patterns)
	// Where two match at one place, the earlier names the hit, so it must head the chain.
	for i := range slices.Backward(s.patterns[1:]) {
		s.index(int32(i + 1))
	}
	return s
}

func (s *Set) index(i int32) {
	p := &s.patterns[i]
	var start [4]byte
	copy(start[:], p.anchor)
	bucket := &s.buckets[bucketOf(start[:])]
	p.next, *bucket = *bucket, i
	fourths := p.anchor[3:min(4, len(p.anchor))]
	if fourths == "" {
		fourths = folded
	}
	for _, start[3] = range []byte(fourths) {
		bit := bitOf(start[:])
		s.filter[bit/64] |= 1 << (bit % 64)
	}
	s.reach = max(s.reach, len(p.anchor)+len(masked))
}

// folded has each byte that can follow a short anchor, as the filter sees it.
const folded = digits + small + "!$%&*+-./:=\x7f`{}~#("

// candidate returns the first position from start at which some anchor may begin, or else limit.
func (s *Set) candidate(text []byte, start, limit int) int {
	for i, end := start, min(limit, len(text)-3); i < end; i++ {
		if bit := bitOf(text[i : i+4]); s.filter[bit/64]&(1<<(bit%64)) != 0 {
			return i
		}
	}
	return limit
}

const (
	filterBits, bucketBits = 17, 10
	caseBits, multiplier   = 0x20202020, 0x9e3779b1
)

// bitOf and bucketOf take at least four bytes.
func bitOf(text []byte) uint32 {
	return (binary.LittleEndian.Uint32(text) | caseBits) * multiplier >> (32 - filterBits)
}

func bucketOf(text []byte) uint32 {
	return (binary.LittleEndian.Uint32(text) | caseBits) << 8 * multiplier >> (32 - bucketBits)
}
