package sandbox

import (
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"
)

// A plan is what a builder is asked for. A confined one comes with the line of each supervisor, the online one first.
type plan struct {
	Mounts   layout
	Confined bool
}

// build runs in new namespaces. For isolation it goes on as the supervisor. In the sandbox
// it is process 1: it starts the supervisors, and when it ends, the kernel ends all the rest.
func build(parent *conn) {
	var wanted plan
	supervisors, err := parent.receive(&wanted)
	if err != nil {
		return
	}
	unlayered, err := wanted.Mounts.apply(wanted.Confined)
	if err == nil {
		err = withholdPrivileges()
	}
	if err == nil && wanted.Confined {
		// A reaping asks every process to end. Obeying at once would cut short the others' time to do so.
		signal.Notify(make(chan os.Signal, 1), syscall.SIGTERM)
		err = startSupervisors(supervisors)
	}
	if parent.send(reply{Unlayered: unlayered}.with(err)) != nil || err != nil {
		return
	}
	if !wanted.Confined {
		supervise(parent)
		return
	}
	go func() {
		_, _ = parent.receive(&wanted) // Nothing more comes, so this returns when the parent has gone.
		syscall.Exit(0)
	}()
	for !errors.Is(err, unix.ECHILD) {
		_, err = unix.Wait4(-1, nil, 0, nil)
	}
}

// withholdPrivileges keeps from this thread's children, root's too, the means to
// undo a mount, to open a file by its handle, or to reach into a process that can.
func withholdPrivileges() error {
	for _, privilege := range []uintptr{unix.CAP_SYS_ADMIN, unix.CAP_SYS_PTRACE, unix.CAP_DAC_READ_SEARCH} {
		if err := unix.Prctl(unix.PR_CAPBSET_DROP, privilege, 0, 0, 0); err != nil {
			return fmt.Errorf("give up privileges: %w", err)
		}
	}
	header := unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}
	var sets [2]unix.CapUserData
	if err := unix.Capget(&header, &sets[0]); err != nil {
		return err
	}
	// The ambient set goes with the inheritable one.
	sets[0].Inheritable, sets[1].Inheritable = 0, 0
	return unix.Capset(&header, &sets[0])
}

func startSupervisors(lines []*os.File) error {
	defer closeAll(lines)
	for n, line := range lines {
		if n > 0 {
			if err := goOffline(); err != nil {
				return fmt.Errorf("make a network of loopback alone: %w", err)
			}
		}
		attributes := &syscall.ProcAttr{Env: os.Environ(), Files: []uintptr{line.Fd(), 1, 2}}
		if _, err := syscall.ForkExec(self, []string{"autocode", asSupervisor}, attributes); err != nil {
			return fmt.Errorf("start a supervisor: %w", err)
		}
	}
	return nil
}

// goOffline moves this thread to a new network, and brings its loopback up.
func goOffline() error {
	if err := unix.Unshare(unix.CLONE_NEWNET); err != nil {
		return err
	}
	socket, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return err
	}
	defer unix.Close(socket)
	loopback, err := unix.NewIfreq("lo")
	if err != nil {
		return err
	}
	loopback.SetUint16(unix.IFF_UP)
	return unix.IoctlIfreq(socket, unix.SIOCSIFFLAGS, loopback)
}

// harden closes what namespaces leave open to this thread's children.
func harden() error {
	// The canary's own folder is a mount, so its being read-only says nothing of the rest.
	if root := new(unix.Statfs_t); unix.Statfs("/", root) != nil || root.Flags&unix.ST_RDONLY == 0 {
		return errors.New("the canary finds the machine writable")
	}
	// A command must not borrow the online supervisor's network by tracing it.
	err := errors.Join(unix.Prctl(unix.PR_SET_DUMPABLE, 0, 0, 0, 0), unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0))
	// A kernel with no keyrings has none to leave.
	_, _ = unix.KeyctlInt(unix.KEYCTL_JOIN_SESSION_KEYRING, 0, 0, 0, 0)
	// Abstract sockets belong to the network, which online commands share. From Linux 6.12 Landlock can fence them off.
	scope := unix.LandlockRulesetAttr{Scoped: unix.LANDLOCK_SCOPE_ABSTRACT_UNIX_SOCKET}
	if rules, _, failure := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, uintptr(unsafe.Pointer(&scope)), unsafe.Sizeof(scope), 0); failure == 0 {
		defer unix.Close(int(rules))
		if _, _, failure := unix.Syscall(unix.SYS_LANDLOCK_RESTRICT_SELF, rules, 0, 0); failure != 0 {
			err = errors.Join(err, failure)
		}
	}
	// Bubblewrap leaves open the file from which it started this program.
	_ = unix.CloseRange(3, ^uint(0)>>1, unix.CLOSE_RANGE_CLOEXEC)
	return err
}
