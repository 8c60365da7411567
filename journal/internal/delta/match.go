package delta

import (
	"bytes"
	"encoding/binary"
	"math/bits"
	"slices"
)

// chunk is the shortest match, and the spacing of the places in the base that are indexed.
const chunk = 16

// In text whose lines are alike, a shorter match than certain may be with the wrong line.
const certain = 512

// A match is bytes that the base and the target share, and their offset in each.
type match struct{ base, target, length int }

// A matcher finds matches through a hash table of the base's chunks. It only saves allocating that again.
type matcher struct {
	// first has the first chunk of each hash, and next the one after each chunk. Both count from 1.
	first, next []int32
	shift       int
}

// match returns matches that ascend in both base and target, and overlap in neither. If last is set, both end here.
func (m *matcher) match(base, target []byte, last bool) []match {
	head := commonPrefix(base, target)
	tail := commonSuffix(base[head:], target[head:])
	if !last {
		tail = 0
	}
	chosen := []match{{0, 0, head}}
	if inner, outer := base[head:len(base)-tail], target[head:len(target)-tail]; min(len(inner), len(outer)) >= chunk {
		for _, found := range ascending(nil, m.search(inner, outer), 0, len(inner)) {
			chosen = append(chosen, match{found.base + head, found.target + head, found.length})
		}
	}
	chosen = append(chosen, match{len(base) - tail, len(target) - tail, tail})
	// A match that was dropped may have kept its neighbour from reaching back.
	for i := 1; i < len(chosen); i++ {
		before, c := chosen[i-1], chosen[i]
		back := commonSuffix(base[before.base+before.length:c.base], target[before.target+before.length:c.target])
		chosen[i] = match{c.base - back, c.target - back, c.length + back}
	}
	return slices.DeleteFunc(chosen, func(c match) bool { return c.length == 0 })
}

// search covers the target with matches from anywhere in the base, greedily.
func (m *matcher) search(base, target []byte) (found []match) {
	m.index(base)
	// Bytes that were overwritten leave the rest in line with the last good match, so that is tried first.
	var good match
	for at, done := 0, 0; at+chunk <= len(target); at++ {
		// Within a match, only a certain one is sought. If it is found, it takes over.
		within := at < done
		from := at - good.target + good.base
		if within || from+chunk > len(base) || !sameChunk(base[from:], target[at:]) {
			if from = m.lookUp(target[at:], good.base+good.length); from < 0 || !sameChunk(base[from:], target[at:]) {
				continue
			}
		}
		if within {
			if min(len(base)-from, len(target)-at) < certain || !bytes.Equal(base[from:][:certain], target[at:][:certain]) {
				continue
			}
			done, found = found[len(found)-1].target, found[:len(found)-1]
		}
		back := commonSuffix(base[:from], target[done:at])
		next := match{from - back, at - back, back + commonPrefix(base[from:], target[at:])}
		if found = append(found, next); next.length >= trusted {
			good = next
		}
		if done = next.target + next.length; next.length >= certain {
			at = done - 1
		}
	}
	return found
}

func (m *matcher) index(base []byte) {
	count := len(base) / chunk
	width := bits.Len(uint(count))
	m.shift = 64 - width
	m.first, m.next = slices.Grow(m.first[:0], 1<<width)[:1<<width], slices.Grow(m.next[:0], count+1)[:count+1]
	clear(m.first)
	for number := count; number > 0; number-- {
		slot := &m.first[m.hash(base[(number-1)*chunk:])]
		m.next[number], *slot = *slot, int32(number)
	}
}

// lookUp returns the offset of a chunk that may equal the start of data, or a negative one. Of several, it prefers the first from least on.
func (m *matcher) lookUp(data []byte, least int) int {
	slot := &m.first[m.hash(data)]
	for *slot != 0 && int(*slot-1)*chunk < least && m.next[*slot] != 0 {
		*slot = m.next[*slot]
	}
	return int(*slot-1) * chunk
}

func (m *matcher) hash(data []byte) uint64 {
	const odd = 0x9E3779B97F4A7C15
	return (bits.RotateLeft64(binary.LittleEndian.Uint64(data)*odd, 29) ^ binary.LittleEndian.Uint64(data[8:])) * odd >> m.shift
}

func sameChunk(a, b []byte) bool { return [chunk]byte(a) == [chunk]byte(b) }

// ascending appends those of the matches that can be kept in order within base[low:high].
// It keeps the longest, and cuts those on either side of it down to their side of the base.
func ascending(chosen, matches []match, low, high int) []match {
	kept, longest := matches[:0], 0
	for i, m := range matches {
		cut := max(low-m.base, 0)
		if m = (match{m.base + cut, m.target + cut, min(m.base+m.length, high) - m.base - cut}); m.length < chunk/2 {
			continue
		}
		// Among equals the middle one wins, which keeps the recursion shallow.
		if kept = append(kept, m); m.length > kept[longest].length || m.length == kept[longest].length && i <= len(matches)/2 {
			longest = len(kept) - 1
		}
	}
	if len(kept) == 0 {
		return chosen
	}
	m := kept[longest]
	chosen = append(ascending(chosen, kept[:longest], low, m.base), m)
	return ascending(chosen, kept[longest+1:], m.base+m.length, high)
}

// stride is how many bytes are compared at once, before the difference is sought among them.
const stride = 64

func commonPrefix(a, b []byte) (n int) {
	most := min(len(a), len(b))
	for n+stride <= most && bytes.Equal(a[n:n+stride], b[n:n+stride]) {
		n += stride
	}
	for n < most && a[n] == b[n] {
		n++
	}
	return n
}

func commonSuffix(a, b []byte) (n int) {
	most := min(len(a), len(b))
	a, b = a[len(a)-most:], b[len(b)-most:]
	for n+stride <= most && bytes.Equal(a[most-n-stride:most-n], b[most-n-stride:most-n]) {
		n += stride
	}
	for n < most && a[most-n-1] == b[most-n-1] {
		n++
	}
	return n
}
