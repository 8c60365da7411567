package main

import (
	"syscall"
	"testing"
)

func TestAContinuedChildHasNotStopped(t *testing.T) {
	by := func(signal syscall.Signal) syscall.WaitStatus { return syscall.WaitStatus(signal)<<8 | 0x7f }
	const continuedOnLinux, exited127 = 0xffff, 0x7f00
	for status, want := range map[syscall.WaitStatus]bool{
		by(syscall.SIGTSTP): true, by(syscall.SIGSTOP): true, by(syscall.SIGCONT): false, continuedOnLinux: false, exited127: false,
	} {
		if hasStopped(status) != want {
			t.Errorf("the status %#x is a stop: got %t", uint32(status), !want)
		}
	}
}
