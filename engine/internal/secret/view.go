package secret

import (
	"bytes"
	"slices"
	"sort"
)

// view is a text as a person sees it: without a terminal's colour codes, and without the zero bytes that UTF-16 puts
// between the letters of a token. Both may be escaped for JSON.
type view struct {
	text []byte
	// cuts are in order. From each on, the original is ahead of text by its gap.
	cuts []cut
}

type cut struct{ at, gap int32 }

const (
	escapedEscape = `\u001b`
	escapedZero   = `\u0000`
)

var colourParameters = classOf(digits + ";:")

// of makes this the view of original, and reports whether the two differ.
func (v *view) of(original []byte) bool {
	v.text, v.cuts = v.text[:0], v.cuts[:0]
	if bytes.IndexByte(original, 0x1b) < 0 && bytes.IndexByte(original, 0) < 0 && !bytes.Contains(original, []byte(`\u00`)) {
		return false
	}
	kept := 0
	for i := 0; i < len(original); i++ {
		if b := original[i]; b != 0 && b != 0x1b && b != '\\' {
			continue
		}
		if n := unseen(original, i); n > 0 {
			if len(v.cuts) == 0 {
				v.text = slices.Grow(v.text, len(original))
			}
			v.text = append(v.text, original[kept:i]...)
			kept = i + n
			v.cuts = append(v.cuts, cut{int32(len(v.text)), int32(kept - len(v.text))})
			i = kept - 1
		}
	}
	if len(v.cuts) > 0 {
		v.text = append(v.text, original[kept:]...)
	}
	return len(v.cuts) > 0
}

// unseen returns the length of what a person does not see at position i, or 0.
func unseen(text []byte, i int) int {
	rest, opening := text[i:], 1
	switch {
	case rest[0] == 0:
		// A lone zero ends a string, and so does a run of them.
		if i >= 2 && text[i-2] == 0 && text[i-1] != 0 || len(rest) > 2 && rest[2] == 0 && rest[1] != 0 {
			return 1
		}
		return 0
	case bytes.HasPrefix(rest, []byte(escapedZero)):
		if len(rest) > 7 && bytes.HasPrefix(rest[7:], []byte(escapedZero)) || i > 0 && bytes.HasSuffix(text[:i-1], []byte(escapedZero)) {
			return len(escapedZero)
		}
		return 0
	case bytes.HasPrefix(rest, []byte(escapedEscape)):
		opening = len(escapedEscape)
	case rest[0] == '\\':
		return 0
	}
	code := first(rest[opening:], 48)
	if len(code) < 2 || code[0] != '[' {
		return 0
	}
	if n := 1 + colourParameters.run(code[1:]); n < len(code) && (code[n] == 'm' || code[n] == 'K') {
		return opening + n + 1
	}
	return 0
}

// position returns where a byte of the view stands in the original.
func (v *view) position(i int) int {
	n := sort.Search(len(v.cuts), func(n int) bool { return int(v.cuts[n].at) > i })
	if n == 0 {
		return i
	}
	return i + int(v.cuts[n-1].gap)
}

// index returns the first byte of the view that stands at or after a position of the original.
func (v *view) index(position int) int {
	return sort.Search(len(v.text), func(i int) bool { return v.position(i) >= position })
}

func (v *view) original(found span, text []byte) span {
	found.start, found.end = v.position(found.start), v.position(found.end-1)+1
	found.wide = found.end-found.start > 1 && text[found.start+1] == 0
	return found
}
