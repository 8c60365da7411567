package main

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"os/signal"
	"slices"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// childSignals are the signals that belong to a recorded command while it runs.
var childSignals = []os.Signal{os.Interrupt, syscall.SIGQUIT, syscall.SIGTERM, syscall.SIGHUP}

// signalDelay is long enough for a signal to a process group to have reached all of it.
const signalDelay = 30 * time.Millisecond

// A signalRouter lets a command share our terminal and process group, and so our job.
// While that command runs, signals are its business; before and after, they stop AutoCode.
type signalRouter struct {
	incoming chan os.Signal
	cancel   context.CancelFunc

	mutex sync.Mutex
	child *os.Process
}

// routeSignals starts to listen. The context ends at a signal that comes while no command runs.
func routeSignals() (context.Context, *signalRouter) {
	ctx, cancel := context.WithCancel(context.Background())
	r := &signalRouter{incoming: make(chan os.Signal, len(childSignals)), cancel: cancel}
	// A signal that is caught is back to its default in the child. One that is ignored must stay so there.
	signal.Notify(r.incoming, slices.DeleteFunc(slices.Clone(childSignals), signal.Ignored)...)
	go func() {
		for received := range r.incoming {
			r.route(received)
		}
	}()
	return ctx, r
}

// route passes a signal on to the command. One from the keyboard has reached it already, as it shares our process group.
func (r *signalRouter) route(received os.Signal) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	fromKeyboard := received == os.Interrupt || received == syscall.SIGQUIT
	switch {
	case r.child == nil:
		r.cancel()
	case !fromKeyboard || foreground() != syscall.Getpgrp():
		_ = r.child.Signal(received) // It may just have ended.
	}
}

// foreground returns the process group that the terminal's keys signal, or 0 if we have no terminal.
func foreground() int {
	terminal, err := os.Open("/dev/tty")
	if err != nil {
		return 0
	}
	defer terminal.Close()
	group, _ := unix.IoctlGetInt(int(terminal.Fd()), unix.TIOCGPGRP)
	return group
}

// handTerminal makes a process group the terminal's foreground.
func handTerminal(group int) {
	terminal, err := os.Open("/dev/tty")
	if err != nil {
		return
	}
	defer terminal.Close()
	signal.Ignore(syscall.SIGTTOU) // Or doing this from the background would stop us.
	defer signal.Reset(syscall.SIGTTOU)
	_ = unix.IoctlSetPointerInt(int(terminal.Fd()), unix.TIOCSPGRP, group) // The group may just have ended.
}

func (r *signalRouter) stop() {
	signal.Stop(r.incoming)
	close(r.incoming)
	r.cancel()
}

// run runs the command to its end, and returns its exit status as a shell would.
func (r *signalRouter) run(command *exec.Cmd) (int, error) {
	r.mutex.Lock()
	err := command.Start()
	r.child = command.Process
	r.mutex.Unlock()
	if err != nil {
		return 0, err
	}
	defer func() {
		// The key that ended the child reached us too, and may still be on its way.
		time.Sleep(signalDelay)
		r.mutex.Lock()
		defer r.mutex.Unlock()
		r.child = nil
	}()
	status, err := awaitJob(command.Process.Pid)
	// A shell that led its own group, and was killed, cannot give the terminal back.
	if foreground() == command.Process.Pid {
		handTerminal(syscall.Getpgrp())
	}
	return status, err
}

// stopWith stops us beside a stopped child that has the terminal, and continues it when we are continued.
func stopWith(child int) {
	ours := syscall.Getpgrp()
	theirs, err := syscall.Getpgid(child)
	if owner := foreground(); err != nil || owner != ours && owner != theirs {
		return
	}
	continued := make(chan os.Signal, 1)
	signal.Notify(continued, syscall.SIGCONT)
	defer signal.Stop(continued)
	_ = syscall.Kill(os.Getpid(), syscall.SIGTSTP) // Signalling ourselves cannot fail.
	if theirs == ours {
		return // `fg` continues the whole group.
	}
	select {
	case <-continued:
	case <-time.After(time.Second): // With no shell above us to continue us, the system does not stop us.
	}
	if foreground() == ours {
		handTerminal(theirs)
	}
	_ = syscall.Kill(-theirs, syscall.SIGCONT) // It may have been killed meanwhile.
}

// awaitJob waits for a child to end. If the child stops only itself, as an editor may on Ctrl-Z,
// we stop too, so that the shell gets its terminal back.
func awaitJob(pid int) (int, error) {
	const changes = syscall.WUNTRACED | syscall.WCONTINUED
	for options := changes; ; {
		var status syscall.WaitStatus
		changed, err := syscall.Wait4(pid, &status, options, nil)
		options = changes
		switch {
		case errors.Is(err, syscall.EINTR):
		case err != nil:
			return 0, err
		case changed == 0:
			stopWith(pid)
		case hasStopped(status):
			// If the whole group was stopped, the child has been continued by the time that we look again.
			time.Sleep(signalDelay)
			options |= syscall.WNOHANG
		case status.Signaled():
			return 128 + int(status.Signal()), nil
		case status.Exited():
			return status.ExitStatus(), nil
		}
	}
}

// hasStopped stands in for [syscall.WaitStatus.Stopped], which is wrong on macOS. That system reports
// `fg` as a stop by SIGCONT, while Go expects SIGSTOP there: it misses a real SIGSTOP, and takes `fg` for a stop.
func hasStopped(status syscall.WaitStatus) bool {
	const stopped = 0x7f
	return status&0xff == stopped && syscall.Signal(status>>8&0xff) != syscall.SIGCONT
}
