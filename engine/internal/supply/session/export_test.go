package session

import (
	"context"
	"time"
)

// RemoveOldest lets a test choose from when on sessions are spared.
func (w *Workspace) RemoveOldest(ctx context.Context, limit int64, sparedSince time.Time) ([]string, error) {
	return w.removeOldest(ctx, limit, sparedSince)
}
