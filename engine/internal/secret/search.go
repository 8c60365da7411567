package secret

import (
	"bytes"
	"regexp"
	"sync"
)

const (
	masked = "[masked]"
	// lookBehind is how much text before a match may decide it.
	lookBehind = 32
)

// search finds the secrets in one text, which may come in parts.
type search struct {
	set *Set
	// at is the next position to try, and covered the end of the secrets found so far.
	at, covered int
	// ends holds where each shape last ended.
	ends map[*pattern]int
}

// next goes to the next secret that starts before limit and outside the earlier ones. It returns the plain text
// that it passed, and the secret's pattern, or nil at limit. Secrets that overlap an earlier one only extend it.
// Unless text is complete, it must go on for set.reach bytes after limit.
func (s *search) next(text []byte, limit int) (plain []byte, found *pattern) {
	for from := s.at; found == nil; {
		start := s.set.candidate(text, s.at, limit)
		outside := start >= s.covered
		plain = text[min(start, max(from, s.covered)):start]
		if s.at = start; start == limit {
			break
		}
		s.at++
		for _, i := range s.set.buckets[s.set.index[slot(text[start:])]] {
			p := &s.set.patterns[i]
			if end := s.match(p, text, start); end > max(start, s.covered) {
				s.covered = end
				if outside && found == nil {
					found = p
				}
			}
		}
	}
	return plain, found
}

// candidate returns the first position from start at which some pattern may begin, or else limit.
func (s *Set) candidate(text []byte, start, limit int) int {
	for i, end := start, min(limit, len(text)-3); i < end; i++ {
		if s.index[slot(text[i:i+4])] != 0 {
			return i
		}
	}
	return limit
}

// match returns the end of p if it stands at start, and otherwise 0.
func (s *search) match(p *pattern, text []byte, start int) int {
	end := start + len(p.prefix)
	if end > len(text) || string(text[start:end]) != p.prefix {
		return 0
	}
	if p.body == nil {
		// A value that shares a bracket with a mask would be masked anew on every pass.
		if bytes.Contains(text[max(0, start-len(masked)+1):min(len(text), end+len(masked)-1)], []byte(masked)) {
			return 0
		}
		return end
	}
	// A repeated prefix would otherwise have the same stretch measured again and again.
	if end < s.ends[p] {
		return 0
	}
	if p.word && start > s.covered && !startsWord(text[max(0, start-lookBehind):start]) {
		return 0
	}
	n := p.body(text[end:min(len(text), start+maxShape)])
	if n == 0 {
		return 0
	}
	if s.ends == nil {
		s.ends = map[*pattern]int{}
	}
	s.ends[p] = end + n
	return end + n
}

// shift follows the text when its first n bytes are dropped.
func (s *search) shift(n int) {
	s.at -= n
	s.covered -= n
	for p := range s.ends {
		s.ends[p] -= n
	}
}

// escape is an escaped character or a terminal's colour code, which ends in a letter or digit but is no word.
var escape = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(\\[bfnrt0]|\\u[[:xdigit:]]{4}|\\x[[:xdigit:]]{2}|%[[:xdigit:]]{2}|\[[0-9;]*[mK])$`)
})

func startsWord(before []byte) bool {
	return len(before) == 0 || !alphanumeric[before[len(before)-1]] ||
		bytes.ContainsAny(before, `\%[`) && escape().Match(before)
}
