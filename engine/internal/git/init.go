package git

import (
	"context"

	"github.com/autocode/autocode/engine/internal/source"
	"github.com/autocode/autocode/events"
)

// Init gives dir, which holds the files of tree, a repository whose one commit is exactly those bytes.
func Init(ctx context.Context, dir string, store source.Store, format events.ObjectFormat, tree events.Digest) error {
	return (&StandIn{Dir: dir, Store: store, Format: format}).Show(ctx, Committed(tree))
}
