package secret

import (
	"bytes"
	"slices"
)

const (
	masked = "[masked]"
	// lookBehind is how much text before an anchor may decide a match, or belong to it.
	lookBehind = 128
)

// span is where a secret stands in a text.
type span struct {
	start, end int
	kind       string
	// wide says that it is written in UTF-16.
	wide bool
}

// search finds the secrets in one text, which may come in parts.
type search struct {
	set *Set
	// at is the next position to try as an anchor, and done the end of what was handed out, plain or secret.
	at, done int
	// found holds the secrets that were not handed out yet.
	found []span
	raw   trail
	// visible is the text without colour codes and the zeros of UTF-16, if it has any.
	visible view
}

// trail is what a pass over a text remembers of its matches.
type trail struct {
	// covered is the end of the secrets so far, and ends holds where each shape last ended.
	covered int
	ends    map[*pattern]int
}

// advance searches text up to limit, and calls visit with each stretch that is settled: plain text, and then the secret
// that follows it or nil. Secrets that overlap an earlier one only extend it. Unless limit is the text's end, the text
// must go on for set.reach bytes after it.
func (s *search) advance(text []byte, limit int, visit func(from, to int, secret *span)) {
	s.set.pass(text, s.at, limit, &s.raw, func(found span) { s.found = append(s.found, found) })
	if view := &s.visible; view.of(text) {
		s.set.pass(view.text, view.index(s.at), view.index(limit), &trail{}, func(found span) { s.found = append(s.found, view.original(found, text)) })
	}
	s.at = limit
	settled := limit
	if limit < len(text) {
		settled -= lookBehind // A later anchor may have a secret that starts before it.
	}
	slices.SortStableFunc(s.found, func(a, b span) int { return a.start - b.start })
	handed := 0
	for ; handed < len(s.found) && s.found[handed].start < settled; handed++ {
		next := &s.found[handed]
		if next.start >= s.done {
			visit(s.done, next.start, next)
		}
		s.done = max(s.done, next.end)
	}
	s.found = slices.Delete(s.found, 0, handed)
	if s.done < settled {
		visit(s.done, settled, nil)
		s.done = settled
	}
}

// shift follows the text when its first n bytes are dropped.
func (s *search) shift(n int) {
	s.at, s.done, s.raw.covered = s.at-n, s.done-n, s.raw.covered-n
	for i := range s.found {
		s.found[i].start -= n
		s.found[i].end -= n
	}
	for p := range s.raw.ends {
		s.raw.ends[p] -= n
	}
}

// pass reports each secret whose anchor starts from at and before limit.
func (s *Set) pass(text []byte, at, limit int, t *trail, report func(span)) {
	for ; ; at++ {
		if at = s.candidate(text, at, limit); at >= limit {
			return
		}
		for i := s.buckets[bucketOf(text[at:])]; i != 0; i = s.patterns[i].next {
			p := &s.patterns[i]
			if start, end := t.match(p, text, at); end > start {
				t.covered = max(t.covered, end)
				if s.skips == nil || !s.skips(text[start:end]) {
					report(span{start: start, end: end, kind: p.kind})
				}
			}
		}
	}
}

// match returns where p's secret stands, if its anchor is at that position.
func (t *trail) match(p *pattern, text []byte, at int) (start, end int) {
	after := at + len(p.anchor)
	if after > len(text) || !p.anchors(text[at:after]) {
		return 0, 0
	}
	if p.find == nil && p.rule == nil {
		// A value that shares a bracket with a mask would be masked anew on every pass.
		if bytes.Contains(text[max(0, at-len(masked)+1):min(len(text), after+len(masked)-1)], []byte(masked)) {
			return 0, 0
		}
		return at + p.lead, after
	}
	from := at - p.lead
	// A repeated anchor would otherwise have the same stretch measured again and again.
	if from < 0 || after < t.ends[p] {
		return 0, 0
	}
	if p.word && from > t.covered && !startsWord(text[max(0, from-lookBehind/2):from]) {
		return 0, 0
	}
	if rest := first(text[from:], maxShape); p.rule != nil {
		start, end = p.rule.find(rest)
	} else {
		start, end = p.find(rest, len(p.anchor))
	}
	if end == 0 {
		return 0, 0
	}
	if t.ends == nil {
		t.ends = map[*pattern]int{}
	}
	t.ends[p] = from + end
	return from + start, from + end
}

// startsWord takes an escaped character or a colour code for a gap, though it ends in a letter or digit.
func startsWord(before []byte) bool {
	n := len(before)
	if n == 0 || !alphanumeric[before[n-1]] {
		return true
	}
	escaped := func(opening string, digits int) bool {
		return n >= digits && bytes.HasSuffix(before[:n-digits], []byte(opening)) && hexadecimal.run(before[n-digits:]) == digits
	}
	switch last, rest := before[n-1], before[:n-1]; {
	case last == 'm' || last == 'K':
		return bytes.HasSuffix(bytes.TrimRight(rest, digits+";"), []byte("["))
	case bytes.HasSuffix(rest, []byte(`\`)):
		return bytes.IndexByte([]byte("bfnrt0"), last) >= 0
	}
	return escaped(`\u`, 4) || escaped(`\x`, 2) || escaped("%", 2)
}
