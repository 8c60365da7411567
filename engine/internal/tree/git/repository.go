package git

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/autocode/autocode/events"
)

// IsRepository reports whether dir itself has a .git directory, or the .git file of a worktree or submodule.
func IsRepository(dir string) bool {
	info, err := os.Stat(filepath.Join(dir, ".git"))
	return err == nil && (info.IsDir() || info.Mode().IsRegular())
}

// UserEmail returns the user.email that applies in dir, which need not be a repository, or "" if it is unset.
func UserEmail(ctx context.Context, dir string) (string, error) {
	email, err := output(unfiltered(ctx, dir, "config", "--get", "user.email"))
	if err != nil && !absent(err) {
		return "", fmt.Errorf("read Git's user.email in %s: %w", dir, err)
	}
	return strings.TrimSpace(string(email)), nil
}

// ObjectFormat returns the hash with which the repository of dir names its objects.
func ObjectFormat(ctx context.Context, dir string) (events.ObjectFormat, error) {
	printed, err := output(unfiltered(ctx, dir, "rev-parse", "--show-object-format"))
	if err != nil {
		return "", fmt.Errorf("read the repository in %s: %w", dir, err)
	}
	format := events.ObjectFormat(strings.TrimSpace(string(printed)))
	if format != events.ObjectFormatSHA1 && format != events.ObjectFormatSHA256 {
		return "", fmt.Errorf("the repository in %s has the unknown object format %q; use Git 2.29 or later, with sha1 or sha256", dir, format)
	}
	return format, nil
}
