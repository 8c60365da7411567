package engine

import (
	"context"

	"github.com/autocode/autocode/engine/internal/tools/share"
)

// ErrSecrets is the error of [Share] when the file would hold what looks like a secret. [Shared] then lists them.
var ErrSecrets = share.ErrSecrets

// ShareOptions say what [Share] writes.
type ShareOptions = share.Options

// Shared is what [Share] wrote.
type Shared = share.Shared

// Share writes a history as one zip, which [OpenHistory] opens. It writes nothing if that would hold
// a secret, or if checks that passed in the history do not pass away from its workspace.
// A range is thin, and gains a round of checks on its tip if none has passed there.
func Share(ctx context.Context, from *History, options ShareOptions, host Host) (shared Shared, err error) {
	if from.commits == nil {
		return share.Share(ctx, from.inner, options, host)
	}
	defer func() { from.inner = from.commits.History }()
	return share.Range(ctx, from.commits, options, host)
}
