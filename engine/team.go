package engine

import (
	"context"

	"github.com/autocode/autocode/engine/internal/tools/team"
)

// PushOptions say what [Push] sends, and where.
type PushOptions = team.PushOptions

// Pushed is what [Push] sends.
type Pushed = team.Pushed

// Push does as [Share] with a range, and puts the file under one ref in a remote's refs/autocode/.
// Pushing the same work again replaces that ref. No hook of Git's runs, and no branch moves.
func Push(ctx context.Context, options PushOptions, host Host) (Pushed, error) {
	return team.Push(ctx, options, host)
}

// ImportOptions say where [Import] adds a history, and what it asks of it.
type ImportOptions = team.ImportOptions

// PullOptions say from where to [Pull].
type PullOptions = team.PullOptions

// Arrivals lists what was imported, and what was skipped.
type Arrivals = team.Arrivals

// Pull imports each history that was pushed to a remote and is not here yet. A ref that is junk, damaged or past a limit is skipped.
func Pull(ctx context.Context, options PullOptions, host Host) (Arrivals, error) {
	return team.Pull(ctx, options, host)
}

// Import verifies a shared file, a recording, a saved run or each session of another store, and adds it to a
// repository's history. It runs none of their commands. What is here already is passed over.
func Import(ctx context.Context, path string, options ImportOptions, host Host) (Arrivals, error) {
	return team.Import(ctx, path, options, host)
}
