package git

import (
	"bytes"
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"regexp"

	"github.com/autocode/autocode/engine/internal/tree/source"
	"github.com/autocode/autocode/events"
)

// PristineCommit returns the body of HEAD's commit if its tree is byte for byte source, empty directories aside.
// It returns nil if there is no repository or commit, or if anything differs: an edit, a new file, converted
// line ends, a submodule. Authenticate accepts whatever it returns.
func PristineCommit(ctx context.Context, dir string, store source.Reader, source events.Digest) ([]byte, error) {
	if !IsRepository(dir) {
		return nil, nil
	}
	format, err := ObjectFormat(ctx, dir)
	if err != nil {
		return nil, err
	}
	head, err := Head(ctx, dir)
	if err != nil || head == "" {
		return nil, err
	}
	commit, err := output(unfiltered(ctx, dir, "cat-file", "commit", string(head)))
	if err != nil {
		return nil, fmt.Errorf("read HEAD in %s: %w", dir, err)
	}
	_, err = Authenticate(cancellable{ctx, store}, format, commit, source)
	switch {
	case errors.Is(err, errMalformed) || errors.Is(err, errOtherTree):
		return nil, nil
	case err != nil:
		return nil, err
	}
	return commit, nil
}

// cancellable ends a long walk over a store when its context does.
type cancellable struct {
	ctx context.Context
	source.Reader
}

func (c cancellable) Read(ref events.Ref) ([]byte, error) {
	if err := c.ctx.Err(); err != nil {
		return nil, err
	}
	return c.Reader.Read(ref)
}

var (
	errMalformed = errors.New("the baseline is not a well-formed Git commit")
	errOtherTree = errors.New("the baseline commit does not hold the initial source")
)

// Authenticate checks, from recorded bytes alone, that commit is the body of a Git commit whose tree is source.
// It returns the commit's id. Errors of the store pass through.
func Authenticate(store source.Reader, format events.ObjectFormat, commit []byte, source events.Digest) (id string, err error) {
	h, err := newHasher(store, format)
	if err != nil {
		return "", err
	}
	named, ok := treeOf(commit, 2*h.newHash().Size())
	if !ok {
		return "", fmt.Errorf("%w in the %s format", errMalformed, format)
	}
	tree, err := h.source(source)
	if err != nil {
		return "", err
	}
	if named != hex.EncodeToString(tree) {
		return "", fmt.Errorf("%w: it names the tree %s, and the recorded files make %x", errOtherTree, named, tree)
	}
	return hex.EncodeToString(h.object("commit", commit)), nil
}

// treeOf returns the tree that a commit names, if its header is in order and its ids have this many digits.
func treeOf(commit []byte, digits int) (string, bool) {
	const person = ` [^<>\n]*<[^<>\n]*> -?\d+ [+-]\d+\n`
	required := regexp.MustCompile(fmt.Sprintf(`^tree ([0-9a-f]{%d})\n(?:parent [0-9a-f]{%[1]d}\n)*author%[2]scommitter%[2]s`, digits, person))
	match := required.FindSubmatch(commit)
	header, _, _ := bytes.Cut(commit, []byte("\n\n"))
	if match == nil || len(commit) > events.MaxDocument || bytes.Contains(header, []byte{0}) || bytes.Contains(header, []byte("\ntree ")) {
		return "", false
	}
	return string(match[1]), true
}
