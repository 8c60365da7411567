package history

import (
	"context"
	"io"

	"github.com/autocode/autocode/engine/internal/tree/source"
	"github.com/autocode/autocode/events"
)

// Verifiable holds payloads and can verify many at once, as a journal's pack does.
type Verifiable interface {
	source.Payloads
	Verify(ctx context.Context, refs []events.Ref) (lost []events.Ref, err error)
}

// Layer returns a store that reads from two, and writes only to the one above.
func Layer(below, above Verifiable) Verifiable { return layered{above, below} }

type layered struct {
	Verifiable
	below Verifiable
}

func (l layered) holder(digest events.Digest) Verifiable {
	if _, ok := l.below.Size(digest); ok {
		return l.below
	}
	return l.Verifiable
}

func (l layered) Size(digest events.Digest) (int64, bool)    { return l.holder(digest).Size(digest) }
func (l layered) Read(ref events.Ref) ([]byte, error)        { return l.holder(ref.SHA256).Read(ref) }
func (l layered) Open(ref events.Ref) (io.ReadCloser, error) { return l.holder(ref.SHA256).Open(ref) }

func (l layered) Verify(ctx context.Context, refs []events.Ref) ([]events.Ref, error) {
	missing, err := l.below.Verify(ctx, refs)
	if err != nil {
		return nil, err
	}
	return l.Verifiable.Verify(ctx, missing)
}
