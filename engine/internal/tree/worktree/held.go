package worktree

import (
	"sync"
	"sync/atomic"

	"golang.org/x/sys/unix"
)

// heldDirs are directories that stay open from scan to scan. A replay compares the same tree
// before each dispatch, and would spend a fifth of that on opening and closing them.
type heldDirs struct {
	mu  sync.Mutex
	all []descriptor
}

// holdAfter is how many comparisons show that more will come. Holding would only slow a short process down.
const holdAfter = 3

// A heldDir is a directory that stays open. While it is open, nothing else can get its id.
type heldDir struct {
	fd descriptor
	id fileID
}

// heldCount counts them over all workspaces, and maxHeld leaves most descriptors to the rest of the process.
var (
	heldCount atomic.Int64
	growTable sync.Once
	maxHeld   = sync.OnceValue(func() int64 {
		var files unix.Rlimit
		_ = unix.Getrlimit(unix.RLIMIT_NOFILE, &files) // If it fails, none is held.
		return int64(min(files.Cur/4, 4096))
	})
)

// hold takes over a descriptor, unless there is no room.
func (h *heldDirs) hold(fd descriptor) bool {
	if heldCount.Add(1) > maxHeld() {
		heldCount.Add(-1)
		return false
	}
	// Linux stalls for milliseconds whenever it doubles its table of descriptors, so that is done at one go.
	growTable.Do(func() {
		if last, err := unix.FcntlInt(uintptr(fd), unix.F_DUPFD_CLOEXEC, int(maxHeld())); err == nil {
			descriptor(last).close()
		}
	})
	h.mu.Lock()
	defer h.mu.Unlock()
	h.all = append(h.all, fd)
	return true
}

func (h *heldDirs) close() {
	for _, fd := range h.all {
		fd.close()
	}
	heldCount.Add(-int64(len(h.all)))
	h.all = nil
}

// openBelow opens the directory that an item names, and gives its status. The caller closes it unless below holds it.
func (v *visit) openBelow(it *item, below *directory) (descriptor, status, error) {
	if held := below.held; held != nil {
		// The name is asked, not the descriptor, since another directory may have taken its place.
		if now, err := v.fd.statTerminated(v.terminatedName(it)); err == nil && now.id() == held.id {
			return held.fd, now, nil
		}
		below.held = nil
	}
	fd, err := v.fd.open(v.name(it), searchOnly|unix.O_DIRECTORY, 0)
	if err != nil {
		return -1, status{}, err
	}
	now, err := fd.status()
	if err != nil {
		fd.close()
	} else if v.holding && v.heldDirs.hold(fd) {
		below.held = &heldDir{fd, now.id()}
	}
	return fd, now, err
}
