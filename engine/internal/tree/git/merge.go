package git

import (
	"bytes"
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
)

// MergeFile adds to ours the changes that lead from base to theirs. If they clash, clean is
// false and the text has conflict markers. If a version is binary, there is no text.
func MergeFile(ctx context.Context, base, ours, theirs []byte) (merged []byte, clean bool, err error) {
	dir, err := os.MkdirTemp("", "autocode-merge-")
	if err != nil {
		return nil, false, err
	}
	defer os.RemoveAll(dir)
	for name, content := range map[string][]byte{"base": base, "ours": ours, "theirs": theirs} {
		if bytes.IndexByte(content, 0) >= 0 {
			return nil, false, nil
		} else if err := os.WriteFile(filepath.Join(dir, name), content, 0o600); err != nil {
			return nil, false, err
		}
	}
	merged, err = output(unfiltered(ctx, dir, "merge-file", "--stdout", "--quiet", "-L", "now", "-L", "base", "-L", "incoming", "ours", "base", "theirs"))
	// Up to 127, the status counts the conflicts.
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && exit.ExitCode() > 0 && exit.ExitCode() <= 127 {
		return merged, false, nil
	}
	return merged, err == nil, err
}
