package process

import (
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// needsTagFile is true on macOS, which does not show the environment of Apple's own programs, such as sh and sleep.
// There a command also inherits an open file that is named after its tag, and [Reap] ends whatever holds that.
const needsTagFile = runtime.GOOS == "darwin"

// tagDescriptor is above those that shell scripts use.
const tagDescriptor = 77

func (t Tag) file() string {
	return filepath.Join(os.TempDir(), "autocode-tag-"+filepath.Base(string(t)))
}

// handFile lets the command inherit the tag's file, with a shared lock that lasts while any descendant holds it.
// The caller owes a call of release when the command has started or failed to. Without the file, the environment still has the tag.
func (t Tag) handFile(cmd *exec.Cmd) (release func()) {
	file, err := os.OpenFile(t.file(), os.O_RDONLY|os.O_CREATE|unix.O_NOFOLLOW, 0o600)
	if err != nil {
		return func() {}
	}
	_ = unix.Flock(int(file.Fd()), unix.LOCK_SH) // It fails only where there are no locks.
	cmd.ExtraFiles = append(make([]*os.File, tagDescriptor-3), file)
	return func() { file.Close() }
}

// dropFile removes the tag's file unless a process holds it, and reports whether it is gone.
func (t Tag) dropFile() bool {
	file, err := os.OpenFile(t.file(), os.O_RDONLY|unix.O_NOFOLLOW, 0)
	if err != nil {
		return true
	}
	defer file.Close()
	return unix.Flock(int(file.Fd()), unix.LOCK_EX|unix.LOCK_NB) == nil && os.Remove(t.file()) == nil
}

// holders returns the processes that hold the tag's file. The lock spares the slow call of lsof when there is none.
func (t Tag) holders() map[int]bool {
	if t.dropFile() {
		return nil
	}
	lsof, _ := exec.LookPath("lsof")
	printed, _ := exec.Command(cmp.Or(lsof, "/usr/sbin/lsof"), "-t", "-w", "-a", "-d", strconv.Itoa(tagDescriptor), "--", t.file()).Output() // It fails if they have just ended.
	pids := map[int]bool{}
	for word := range strings.FieldsSeq(string(printed)) {
		if pid, err := strconv.Atoi(word); err == nil {
			pids[pid] = true
		}
	}
	return pids
}
