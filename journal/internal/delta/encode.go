package delta

import (
	"encoding/binary"
	"errors"
	"io"
	"slices"
	"sync"

	"github.com/autocode/autocode/events"
)

const (
	// The target is matched a piece at a time, against a window that starts where the last copy ended.
	pieceSize  = 1 << 20
	windowSize = 4 << 20
	// A shorter match than trusted may be chance, and is not allowed to move the window on.
	trusted = 64
)

// memory lends room for a window and a piece.
var memory = sync.Pool{New: func() any { return new([]byte) }}

// ErrTooLong says that the delta would be longer than its limit.
var ErrTooLong = errors.New("the delta is too long")

// Encode returns a delta of at most limit bytes that makes the next size bytes of target from
// the payload ref, which base gives. It reads all of base, so that a reader which verifies has its say.
func Encode(ref events.Ref, base io.Reader, size int64, target io.Reader, limit int64) ([]byte, error) {
	e := encoder{out: binary.AppendUvarint(ref.SHA256[:], uint64(ref.Size))}
	room, held := int(min(ref.Size, windowSize)), memory.Get().(*[]byte)
	defer memory.Put(held)
	*held = slices.Grow((*held)[:0], room+int(min(size, pieceSize)))
	window, piece := (*held)[:0:room], (*held)[room:room]
	unread := ref.Size
	for size > 0 {
		more := window[len(window):][:min(unread, int64(cap(window)-len(window)))]
		if _, err := io.ReadFull(base, more); err != nil {
			return nil, err
		}
		window, unread = window[:len(window)+len(more)], unread-int64(len(more))
		piece = piece[:min(size, pieceSize)]
		if _, err := io.ReadFull(target, piece); err != nil {
			return nil, err
		}
		size -= int64(len(piece))
		matches := e.matcher.match(window, piece, size == 0 && unread == 0)
		for size > 0 && len(matches) > 0 && matches[len(matches)-1].length < trusted {
			matches = matches[:len(matches)-1]
		}
		used := e.add(piece, matches)
		if int64(len(e.out)+len(e.insert)) > limit {
			return nil, ErrTooLong
		}
		if size > 0 {
			window = window[:copy(window, window[used:])]
		}
	}
	if e.flush(); int64(len(e.out)) > limit {
		return nil, ErrTooLong
	}
	_, err := io.CopyN(io.Discard, base, unread)
	return e.out, err
}

type encoder struct {
	matcher matcher
	out     []byte
	// These are the edit that is not yet written, because the next piece may prolong it.
	insert     []byte
	skip, copy int
}

// add encodes a piece, and returns how much of the window that has used up.
func (e *encoder) add(piece []byte, matches []match) (used int) {
	done := 0
	for _, m := range matches {
		e.addInsert(piece[done:m.target])
		if m.base > used && e.copy > 0 {
			e.flush()
		}
		e.skip, e.copy = e.skip+m.base-used, e.copy+m.length
		done, used = m.target+m.length, m.base+m.length
	}
	e.addInsert(piece[done:])
	return used
}

func (e *encoder) addInsert(data []byte) {
	if len(data) > 0 && e.copy > 0 {
		e.flush()
	}
	e.insert = append(e.insert, data...)
}

func (e *encoder) flush() {
	e.out = append(binary.AppendUvarint(e.out, uint64(len(e.insert))), e.insert...)
	e.out = binary.AppendUvarint(binary.AppendUvarint(e.out, uint64(e.skip)), uint64(e.copy))
	e.insert, e.skip, e.copy = e.insert[:0], 0, 0
}
