package secret

import (
	"bytes"
	"errors"
	"io"
	"slices"
	"strings"
	"sync"
)

// Mask returns text with "[masked]" in place of each secret, or of several that overlap. Masking twice changes nothing more.
func (s *Set) Mask(text string) string {
	if len(text) > bufferSize { // A search needs memory in proportion to what it is given.
		var out strings.Builder
		out.Grow(len(text))
		_ = s.Copy(&out, strings.NewReader(text)) // Neither side can fail.
		return out.String()
	}
	search := search{set: s}
	return string(search.mask(make([]byte, 0, len(text)), []byte(text), len(text)))
}

// Copy writes to dst what Mask would make of all that src holds. It holds text back until enough has
// followed, so it does not suit a live display. If src fails, what came before is still written.
func (s *Set) Copy(dst io.Writer, src io.Reader) error {
	var out []byte
	return s.stream(src, func(search *search, text []byte, limit int) error {
		if out = search.mask(out[:0], text, limit); len(out) == 0 {
			return nil
		}
		_, err := dst.Write(out)
		return err
	})
}

// mask appends the masked form of the text from the search's position up to limit.
func (s *search) mask(out, text []byte, limit int) []byte {
	s.advance(text, limit, func(from, to int, secret *span) {
		switch out = append(out, text[from:to]...); {
		case secret == nil:
		case secret.wide:
			out = append(out, "[\x00m\x00a\x00s\x00k\x00e\x00d\x00]"...)
		default:
			out = append(out, masked...)
		}
	})
	return out
}

// Hit is where a secret was seen. It never holds the secret.
type Hit struct {
	// Kind reads like "GitHub token", "private key" or "value of $NAME".
	Kind string
	// Line counts from 1.
	Line int
}

const maxHits = 100

// Scan lists the first 100 secrets that Mask would find in src.
func (s *Set) Scan(src io.Reader) ([]Hit, error) {
	var hits []Hit
	line := 1
	err := s.stream(src, func(search *search, text []byte, limit int) error {
		if len(hits) == maxHits {
			return nil // Read on: a source may tell only at its end that it was damaged.
		}
		// Lines are counted up to a fixed distance before limit, since a secret may run on past it.
		counted := max(0, search.at-lookBehind)
		count := func(to int) { line, counted = line+bytes.Count(text[counted:to], []byte("\n")), to }
		search.advance(text, limit, func(_, to int, secret *span) {
			if secret != nil && len(hits) < maxHits {
				count(max(to, counted))
				hits = append(hits, Hit{Kind: secret.kind, Line: line})
			}
		})
		count(max(counted, limit-lookBehind))
		return nil
	})
	return hits, err
}

const bufferSize = 4 * maxShape

var buffers = sync.Pool{New: func() any { return new([bufferSize]byte) }}

// stream hands src to step in parts that overlap as a search needs. Each step must take the search up to limit.
func (s *Set) stream(src io.Reader, step func(search *search, text []byte, limit int) error) error {
	buffer := buffers.Get().(*[bufferSize]byte)
	defer buffers.Put(buffer)
	size := 4 * s.reach // more than the pooled buffer only for a very long value
	text := slices.Grow(buffer[:0], size)[:0:size]
	search := search{set: s}
	for {
		n, err := src.Read(text[len(text):cap(text)])
		text = text[:len(text)+n]
		switch {
		case err == io.EOF: //nolint:errorlint // a wrapped EOF is a failure
			return step(&search, text, len(text))
		case err != nil:
			return errors.Join(err, step(&search, text, len(text)))
		case len(text) == cap(text):
			limit := len(text) - s.reach
			if err := step(&search, text, limit); err != nil {
				return err
			}
			done := limit - 2*lookBehind
			text = text[:copy(text, text[done:])]
			search.shift(done)
		}
	}
}

// Masks counts the places in a text at which a secret was masked.
func Masks(text string) int { return strings.Count(text, masked) }
