package worktree

import (
	"time"

	"github.com/autocode/autocode/events"
)

// clock dates the files that Apply writes, so that tools see every version.
//
// Make wants a source to be newer than whatever was built before it. So the
// clock is the exact time, and never goes back. Python and Git take a file as
// unchanged while its size and the second of its time are. So when a path is
// about to get other bytes of a size that it had within the clock's second, the
// clock skips to the next one instead of sleeping. It then stands nearly still
// until real time catches up.
type clock struct {
	last time.Time
	// used holds the versions that were dated in the second of last.
	used map[version]dated
}

// dated is a version's bytes and exact time. It is zero if somebody else wrote them.
type dated struct {
	digest events.Digest
	nanos  int64
}

// version is what a whole-second cache can tell of a file, beside its time.
type version struct {
	path string
	size int64
}

// maxFollowed is how far ahead a file on disk may take the clock. That covers
// the lead that another process left, and not a file dated in another year.
const maxFollowed = 10 * time.Minute

func (c *clock) advance(to time.Time) {
	if !to.After(c.last) {
		return
	}
	if to.Unix() != c.last.Unix() {
		c.used = nil
	}
	c.last = to
}

// saw notes a version that is about to be replaced or removed, whoever wrote it.
func (c *clock) saw(v version, mtime time.Time) {
	if time.Until(mtime) < maxFollowed {
		c.advance(mtime)
	}
	if mtime.Unix() == c.last.Unix() && c.used[v].nanos != mtime.UnixNano() {
		c.use(v, dated{})
	}
}

func (c *clock) use(v version, as dated) {
	if c.used == nil {
		c.used = map[version]dated{}
	}
	c.used[v] = as
}

// date returns one time for files that are written together, so that none looks built from another.
func (c *clock) date(files []placement, now time.Time) time.Time {
	c.advance(c.last.Add(time.Microsecond))
	c.advance(now.Round(0))
	for _, file := range files {
		if earlier, used := c.used[version{file.Path, file.New.Ref.Size}]; used && earlier.digest != file.New.Ref.SHA256 {
			c.advance(c.last.Truncate(time.Second).Add(time.Second))
			break
		}
	}
	for _, file := range files {
		c.use(version{file.Path, file.New.Ref.Size}, dated{file.New.Ref.SHA256, c.last.UnixNano()})
	}
	return c.last
}
