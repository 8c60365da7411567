package process

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"os"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

func listPIDs() ([]int, error) {
	dir, err := os.Open("/proc")
	if err != nil {
		return nil, err
	}
	defer dir.Close()
	names, err := dir.Readdirnames(0)
	var pids []int
	for _, name := range names {
		if pid, err := strconv.Atoi(name); err == nil {
			pids = append(pids, pid)
		}
	}
	return pids, err
}

// lookUp reads /proc/PID/stat, as proc_pid_stat(5) lays it out.
func lookUp(pid int) (entry, bool) {
	fd, err := unix.Open("/proc/"+strconv.Itoa(pid)+"/stat", unix.O_RDONLY|unix.O_CLOEXEC, 0)
	if err != nil {
		return entry{}, false
	}
	defer unix.Close(fd)
	var buffer [1024]byte
	n, _ := unix.Read(fd, buffer[:])
	line := buffer[:max(n, 0)]
	fields := strings.Fields(string(line[bytes.LastIndexByte(line, ')')+1:]))
	const state, parent, session, threads, started = 0, 1, 3, 17, 19
	if len(fields) <= started {
		return entry{}, false
	}
	// A process whose first thread has exited looks like a zombie while the others run.
	e := entry{identity: identity{pid: pid}, dead: fields[state] == "X" || fields[state] == "Z" && fields[threads] == "1"}
	e.parent, _ = strconv.Atoi(fields[parent])
	e.session, _ = strconv.Atoi(fields[session])
	e.started, _ = strconv.ParseUint(fields[started], 10, 64)
	return e, true
}

// commandBits is how many of a mark's low bits tell the commands under one tag apart.
const commandBits = 22

// mark hides the label in the limit on file locks, which is inherited and which Linux has ignored since 2.4.25.
func mark(pid int, label label) {
	// If this is refused, the environment still has the label.
	_ = unix.Prlimit(pid, unix.RLIMIT_LOCKS, &unix.Rlimit{Cur: label.limit(), Max: unix.RLIM_INFINITY}, nil)
}

func carries(pid int, label label) bool {
	var locks unix.Rlimit
	if unix.Prlimit(pid, unix.RLIMIT_LOCKS, nil, &locks) == nil && locks.Cur != unix.RLIM_INFINITY {
		if differ := locks.Cur ^ label.limit(); differ == 0 || label.command == "" && differ>>commandBits == 0 {
			return true
		}
	}
	environment, _ := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/environ")
	return label.in(environment)
}

// limit is a number too large for anybody to have chosen, and below infinity.
func (l label) limit() uint64 {
	hash := func(tag Tag) uint64 {
		sum := sha256.Sum256([]byte(tag))
		return binary.BigEndian.Uint64(sum[:])
	}
	return 1<<62 | hash(l.tag)>>(2+commandBits)<<commandBits | hash(l.command)>>(64-commandBits)
}
