package journal

import (
	"io"

	"github.com/autocode/autocode/events"
)

// PutVersion is like [Pack.Put] for data that replaces previous, such as the next version of a file or a directory.
// Previous is only a hint for saving space: it may be zero, missing or damaged.
func (p *Pack) PutVersion(data []byte, _ events.Ref) (events.Ref, error) { return p.Put(data) }

// PutVersionFrom is to [Pack.PutVersion] what [Pack.PutFrom] is to [Pack.Put].
func (p *Pack) PutVersionFrom(r io.ReadSeeker, _ events.Ref) (events.Ref, error) { return p.PutFrom(r) }
