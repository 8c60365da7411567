package source

import (
	"context"

	"github.com/autocode/autocode/events"
)

// A Sieve finds the changes of files and links that match some globs. It remembers the pairs of
// directories that had none, so shared subtrees are compared once however many sources have them.
// It is not safe for concurrent use.
type Sieve struct {
	globs  Globs
	barren map[comparison]bool
}

// A comparison is all that decides what a sieve finds between two directories.
type comparison struct {
	before, after events.Ref
	// matched says that the globs match the directory, and so all that is in it.
	matched bool
	// place is the directory's path and a slash, if what the globs match in it depends on that.
	place string
}

// worthRemembering is the effort from which a comparison costs more than its memory does.
const worthRemembering = 16 << 10

// NewSieve returns a sieve that has compared nothing.
func NewSieve(globs Globs) *Sieve { return &Sieve{globs, map[comparison]bool{}} }

// WalkDiff is like the function [WalkDiff], but visits only what passes the sieve.
func (s *Sieve) WalkDiff(ctx context.Context, store Payloads, from, to events.Digest, visit func(Change) error) (effort int64, err error) {
	d := &differ{store: store}
	found := 0
	d.visit = func(change Change) error {
		if err := ctx.Err(); err != nil || !OfFile(change) || !s.globs.Match(change.Path) {
			return err
		}
		found++
		return visit(change)
	}
	d.enter = func(dir string, before, after events.Ref, depth int) error {
		key := comparison{before: before, after: after, matched: s.globs.matchAbove(dir + "/")}
		if !key.matched && s.globs.list.DependsOn(dir) {
			key.place = dir + "/"
		}
		if s.barren[key] {
			return nil
		}
		foundBefore, effortBefore := found, d.effort
		err := d.directory(dir, before, after, depth)
		if err == nil && found == foundBefore && d.effort-effortBefore >= worthRemembering {
			s.barren[key] = true
		}
		return err
	}
	return d.walk(from, to)
}
