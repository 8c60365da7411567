package git

import (
	"bytes"
	"context"
	"fmt"
	"strings"

	"github.com/autocode/autocode/events"
)

// ReadFile returns a file of a commit, or nil if it has none at that path. In a partial clone it may have to [Fetch] that.
func ReadFile(ctx context.Context, dir string, commit events.CommitID, name string) ([]byte, error) {
	listing, err := output(unfiltered(ctx, dir, "--literal-pathspecs", "ls-tree", "-z", "--full-tree", string(commit), "--", name))
	entries := parseListing(listing, 2)
	if err != nil || len(entries) == 0 {
		return nil, err
	}
	if unfiltered(ctx, dir, "cat-file", "-e", entries[0].id).Run() != nil {
		if err := fetchObjects(ctx, dir, []string{entries[0].id}); err != nil {
			return nil, err
		}
	}
	return output(unfiltered(ctx, dir, "cat-file", "blob", entries[0].id))
}

// Fetch has a partial clone download what it lacks of a commit's tree, as a checkout would. That follows
// the repository's own settings, so dir must be the one that the user works in.
func Fetch(ctx context.Context, dir string, commit events.CommitID) error {
	// A clone without trees learns of the files only with those.
	for range 2 {
		lacking := missingObjects(ctx, dir, commit)
		if len(lacking) == 0 {
			return nil
		} else if err := fetchObjects(ctx, dir, lacking); err != nil {
			return err
		}
	}
	return nil
}

// promisor returns the remote from which a partial clone gets its objects, and nothing for any other repository.
func promisor(ctx context.Context, dir string) string {
	setting, _, _ := strings.Cut(ask(ctx, dir, "config", "--bool", "--get-regexp", `^remote\..*\.promisor$`), ".promisor true")
	if _, remote, found := strings.Cut(setting[strings.LastIndex(setting, "\n")+1:], "remote."); found {
		return remote
	}
	return ask(ctx, dir, "config", "--get", "extensions.partialClone")
}

func missingObjects(ctx context.Context, dir string, commit events.CommitID) (ids []string) {
	if promisor(ctx, dir) == "" {
		return nil
	}
	for line := range strings.Lines(ask(ctx, dir, "rev-list", "--objects", "--no-object-names", "--no-walk", "--missing=print", string(commit), "--")) {
		if id, missing := strings.CutPrefix(strings.TrimSpace(line), "?"); missing {
			ids = append(ids, id)
		}
	}
	return ids
}

func fetchObjects(ctx context.Context, dir string, ids []string) error {
	cmd := connected(ctx, dir, "-c", "fetch.negotiationAlgorithm=noop", "fetch", "--quiet", "--no-tags",
		"--no-write-fetch-head", "--no-auto-gc", "--recurse-submodules=no", "--filter=blob:none", "--stdin", "--", promisor(ctx, dir))
	cmd.Stdin = bytes.NewBufferString(strings.Join(ids, "\n") + "\n")
	if _, err := output(cmd); err != nil {
		return fmt.Errorf("fetch the files that the partial clone in %s lacks: %w", dir, err)
	}
	return nil
}
