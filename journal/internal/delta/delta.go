package delta

import (
	"encoding/binary"
	"io"

	"github.com/autocode/autocode/events"
)

// Step is how many bytes count as one level of depth.
const Step = 128 << 10

// A Delta is a base's name and a list of edits. Each edit inserts some bytes, skips some of the base, and copies some.
type Delta struct {
	Base  events.Ref
	edits []byte
	size  int64
}

// Parse reads the name of the base, and reports whether data starts with one. The delta keeps data.
func Parse(data []byte) (Delta, bool) {
	d := Delta{size: int64(len(data))}
	if copy(d.Base.SHA256[:], data) < len(d.Base.SHA256) {
		return Delta{}, false
	}
	var valid bool
	d.Base.Size, d.edits, valid = cutNumber(data[len(d.Base.SHA256):])
	return d, valid
}

func cutNumber(data []byte) (number int64, rest []byte, valid bool) {
	value, n := binary.Uvarint(data)
	if n <= 0 || value > events.MaxFileSize {
		return 0, nil, false
	}
	return int64(value), data[n:], true
}

// Steps is how much deeper than its base the delta's payload lies, if that has this size. Long
// deltas and those that shrink much count for more, so a bound on depth bounds the bytes that a read costs.
func (d Delta) Steps(size int64) int { return int((max(d.size, d.Base.Size-size) + Step - 1) / Step) }

// Apply streams the payload, given its base. It ends early where the delta is malformed or the base too short.
func (d Delta) Apply(base io.Reader) io.Reader { return &reader{base: base, edits: d.edits} }

type reader struct {
	base  io.Reader
	edits []byte
	// These are what is left of the edit under way.
	insert     []byte
	skip, copy int64
}

func (r *reader) Read(buffer []byte) (n int, err error) {
	for n < len(buffer) && err == nil {
		switch {
		case len(r.insert) > 0:
			copied := copy(buffer[n:], r.insert)
			r.insert, n = r.insert[copied:], n+copied
		case r.skip > 0:
			var skipped int64
			skipped, err = io.CopyN(io.Discard, r.base, r.skip)
			r.skip -= skipped
		case r.copy > 0:
			var copied int
			copied, err = r.base.Read(buffer[n:][:min(int64(len(buffer)-n), r.copy)])
			if r.copy, n = r.copy-int64(copied), n+copied; r.copy == 0 {
				err = nil // The base may end here, and the delta go on.
			}
		case !r.nextEdit():
			err = io.EOF
		}
	}
	return n, err
}

func (r *reader) nextEdit() bool {
	length, rest, valid := cutNumber(r.edits)
	r.edits = nil
	if !valid || length > int64(len(rest)) {
		return false
	}
	skip, after, _ := cutNumber(rest[length:])
	count, after, valid := cutNumber(after)
	if valid {
		r.insert, r.skip, r.copy, r.edits = rest[:length], skip, count, after
	}
	return valid
}
