package worktree

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"

	"github.com/autocode/autocode/engine/internal/tree/source"
	"github.com/autocode/autocode/refusal"
)

// failure names the path in an error, and says what to do about a file that may not be read.
func failure(action, path string, err error) error {
	if action == "read" && errors.Is(err, fs.ErrPermission) && refusal.As(err) == nil {
		return fmt.Errorf("cannot read %q: %w; make it readable, or leave it out with --exclude", cmp.Or(path, "."), err)
	}
	return source.Failure(action, path, err)
}
