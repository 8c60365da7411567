//go:build faults

package faults

import (
	"errors"
	"fmt"
	"os/exec"
	"runtime"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

// Kind is what goes wrong.
type Kind string

// The kinds of fault.
const (
	// Kill ends the process with SIGKILL just before the call.
	Kill Kind = "kill"
	// NoSpace fails that one call with ENOSPC, which shows an error that is dropped.
	NoSpace Kind = "enospc"
	// FullDisk cuts the call short if it is a write, and fails it and all later ones but removals with ENOSPC.
	FullDisk Kind = "full"
	// BadSync fails that one sync with EIO.
	BadSync Kind = "eio"
	// PowerLoss is Kill, after which every file loses what was written to it since its last sync. If the process ends first, that happens then.
	PowerLoss Kind = "power"
)

// Hits reports whether this kind of fault can happen to the call.
func (k Kind) Hits(call Call) bool {
	switch k {
	case Kill, PowerLoss:
		return true
	case BadSync:
		return strings.HasSuffix(call.Name, "sync")
	}
	return call.Name != "unlink"
}

// Fault strikes the call numbered At, from 1, among those that its Kind hits. The zero Fault never strikes.
type Fault struct {
	Kind Kind
	At   int
	// Unsynced, if set, carries over what earlier processes wrote and did not sync.
	Unsynced *Unsynced
}

// Result is what a traced process did.
type Result struct {
	// Status is the exit status, or -1 after a signal.
	Status int
	Calls  []Call
	// Struck is nil if the process ended before the fault was due.
	Struck *Call
}

// Run runs cmd with a fault in its changes below root, which must hold no link. The streams of cmd must be files or nil.
func Run(cmd *exec.Cmd, root string, fault Fault) (Result, error) {
	// The kernel takes a tracer's requests only from the thread that started the child.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	cmd.SysProcAttr = &syscall.SysProcAttr{Ptrace: true, Setpgid: true}
	if err := cmd.Start(); err != nil {
		return Result{}, err
	}
	defer func() { _ = cmd.Process.Release() }() // It is waited for below.
	if fault.Unsynced == nil && fault.Kind == PowerLoss {
		fault.Unsynced = &Unsynced{}
	}
	t := tracer{pid: cmd.Process.Pid, root: root, fault: fault}
	err := t.follow()
	if err != nil {
		_ = cmd.Process.Kill()
	}
	if fault.Kind == PowerLoss {
		err = errors.Join(err, fault.Unsynced.Lose())
	}
	return t.Result, err
}

type tracer struct {
	Result
	pid   int
	root  string
	fault Fault
	hits  int
}

func (t *tracer) follow() error {
	const syscallStop = unix.SIGTRAP | 0x80
	for first := true; ; first = false {
		var status unix.WaitStatus
		// Waiting on the group leaves the caller's other children alone.
		thread, err := unix.Wait4(-t.pid, &status, unix.WALL, nil)
		var pass unix.Signal
		switch stop := status.StopSignal(); {
		case errors.Is(err, unix.EINTR):
			continue
		case err != nil:
			return fmt.Errorf("wait for the traced process: %w", err)
		case !status.Stopped() && thread == t.pid:
			t.Status = status.ExitStatus()
			return nil
		case !status.Stopped():
			continue
		case first:
			err = unix.PtraceSetOptions(thread, unix.PTRACE_O_TRACECLONE|unix.PTRACE_O_TRACESYSGOOD|unix.PTRACE_O_EXITKILL)
		case stop == syscallStop:
			err = t.examine(thread)
		case stop != unix.SIGTRAP && stop != unix.SIGSTOP: // Those two announce a new thread.
			pass = stop
		}
		if err == nil {
			err = unix.PtraceSyscall(thread, int(pass))
		}
		if err != nil && !errors.Is(err, unix.ESRCH) { // A thread can die while it is stopped.
			return fmt.Errorf("trace thread %d: %w", thread, err)
		}
	}
}

func (t *tracer) examine(thread int) error {
	var regs unix.PtraceRegs
	if err := unix.PtraceGetRegs(thread, &regs); err != nil {
		return err
	}
	if entering := regs.Rax == failure(unix.ENOSYS); !entering {
		return nil
	}
	call := callOf(thread, &regs)
	if !strings.HasPrefix(call.Path+"/", t.root+"/") {
		return nil
	}
	t.Calls = append(t.Calls, call)
	if t.fault.Unsynced != nil && t.hits+1 != t.fault.At {
		t.fault.Unsynced.note(call)
	}
	if t.fault.At == 0 || !t.fault.Kind.Hits(call) {
		return nil
	}
	if t.hits++; t.hits == t.fault.At {
		t.Struck = &call
	} else if t.hits < t.fault.At || t.fault.Kind != FullDisk {
		return nil
	}
	const noCall = ^uint64(0)
	switch kind := t.fault.Kind; {
	case kind == Kill || kind == PowerLoss:
		return unix.Kill(t.pid, unix.SIGKILL)
	case kind == FullDisk && t.hits == t.fault.At && strings.HasSuffix(call.Name, "write") && regs.Rdx > 1:
		regs.Rdx /= 2
	case kind == BadSync:
		regs.Orig_rax, regs.Rax = noCall, failure(unix.EIO)
	default:
		regs.Orig_rax, regs.Rax = noCall, failure(unix.ENOSPC)
	}
	return unix.PtraceSetRegs(thread, &regs)
}

func failure(errno unix.Errno) uint64 { return -uint64(errno) }
