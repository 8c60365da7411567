package process

import "golang.org/x/sys/unix"

// zombie is SZOMB of <sys/proc.h>.
const zombie = 5

func listPIDs() ([]int, error) {
	table, err := unix.SysctlKinfoProcSlice("kern.proc.all")
	var pids []int
	for i := range table {
		if pid := int(table[i].Proc.P_pid); pid > 0 {
			pids = append(pids, pid)
		}
	}
	return pids, err
}

func lookUp(pid int) (entry, bool) {
	info, err := unix.SysctlKinfoProc("kern.proc.pid", pid)
	if err != nil || int(info.Proc.P_pid) != pid {
		return entry{}, false
	}
	return entry{
		identity: identity{pid: pid, started: uint64(info.Proc.P_starttime.Nano())},
		parent:   int(info.Eproc.Ppid),
		session:  sessionOf(pid),
		dead:     info.Proc.P_stat == zombie,
	}, true
}

// mark does nothing: macOS cannot set or read another process's limits.
func mark(int, label) {}

func carries(pid int, label label) bool {
	argumentsAndEnvironment, _ := unix.SysctlRaw("kern.procargs2", pid)
	return label.in(argumentsAndEnvironment)
}
