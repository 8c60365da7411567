package page

import "github.com/autocode/autocode/events"

// A budget bounds the reading that a page does. A small recording can name one huge payload or tree at
// every step, so the first reading of a payload is free, and each further one and each comparison of trees is paid for.
type budget struct {
	// left counts bytes. Once it is spent, steps say what they leave out and which command prints it.
	left int64
	read map[events.Ref]bool
	// markdown counts the bytes that may still be parsed as such. Later text is shown as it was written.
	markdown int
}

// affords reports whether the payloads may be read, and pays for them.
func (b *budget) affords(refs ...events.Ref) bool {
	var cost int64
	for _, ref := range refs {
		if b.read[ref] {
			cost += ref.Size
		}
	}
	if cost > max(b.left, 0) {
		return false
	}
	b.left -= cost
	for _, ref := range refs {
		b.read[ref] = true
	}
	return true
}
