package worktree

import (
	"context"
	"errors"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/autocode/autocode/events"
)

// index is what one repository tracks. It is known by the digest of its
// listing, which is read only if some path's selection depends on it.
type index struct {
	digest events.Digest
	paths  func() (trackedPaths, error)
	// lost says that the stat cache no longer had the listing, so Git must be asked again.
	lost atomic.Bool
}

// errIndexLost ends a scan that must be repeated.
var errIndexLost = errors.New("the stat cache lost the list of the files that Git tracks")

// newIndex takes a listing as listIndex returns it.
func newIndex(listing string) *index {
	return &index{
		digest: events.Sum([]byte(listing)),
		paths:  sync.OnceValues(func() (trackedPaths, error) { return parseListing(listing), nil }),
	}
}

// cachedIndex stands for a listing that an earlier process left in a file.
func cachedIndex(digest events.Digest, file string) *index {
	x := &index{digest: digest}
	x.paths = sync.OnceValues(func() (trackedPaths, error) {
		listing, err := os.ReadFile(file)
		if err != nil || events.Sum(listing) != digest {
			x.lost.Store(true)
			return nil, errIndexLost
		}
		return parseListing(string(listing)), nil
	})
	return x
}

// listIndex returns the tracked paths, each ended by a NUL. A submodule is there
// a second time, behind a slash. Contents are left out, so that the listing stays
// the same when a change is staged or committed.
func listIndex(ctx context.Context, dir string, ignoreCase bool) (string, error) {
	printed, err := ask(ctx, dir, "ls-files", "-z", "--stage")
	var listing strings.Builder
	for line := range strings.SplitAfterSeq(printed, "\x00") {
		details, path, _ := strings.Cut(line, "\t")
		listing.WriteString(path)
		if strings.HasPrefix(details, "160000") {
			listing.WriteString("/" + path)
		}
	}
	return foldCase(listing.String(), ignoreCase), err
}

// trackedPaths holds the lines of a listing, sorted.
type trackedPaths []string

func parseListing(listing string) trackedPaths {
	paths := trackedPaths(strings.Split(listing, "\x00"))
	slices.Sort(paths)
	return paths
}

func (p trackedPaths) hasFile(path string) bool {
	_, found := slices.BinarySearch(p, path)
	return found
}

func (p trackedPaths) hasSubmodule(path string) bool { return p.hasFile("/" + path) }

func (p trackedPaths) hasBelow(dir string) bool {
	i, _ := slices.BinarySearch(p, dir+"/")
	return i < len(p) && strings.HasPrefix(p[i], dir+"/")
}
