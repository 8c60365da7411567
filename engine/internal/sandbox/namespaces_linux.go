package sandbox

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

// self is this program, even if its file is hidden or has been replaced.
const self = "/proc/self/exe"

func ways(confined bool) []way {
	all := []way{
		{Namespaces, func(s *site) error { return s.raiseNamespaces(asUser()) }},
		{Bubblewrap, (*site).raiseBubblewrap},
	}
	if os.Geteuid() == 0 && !confined {
		// Root needs no user namespace, and in one could not listen on a low port.
		plain := way{Namespaces, func(s *site) error { return s.raiseNamespaces(&syscall.SysProcAttr{}) }}
		return append([]way{plain}, all...)
	}
	return all
}

// asUser asks for a user namespace in which ids stay what they are, and the builder may mount.
func asUser() *syscall.SysProcAttr {
	attributes := &syscall.SysProcAttr{Cloneflags: unix.CLONE_NEWUSER}
	if os.Geteuid() == 0 {
		groups, _ := os.ReadFile("/proc/self/setgroups")
		attributes.UidMappings, attributes.GidMappings = everyID("/proc/self/uid_map"), everyID("/proc/self/gid_map")
		attributes.GidMappingsEnableSetgroups = strings.HasPrefix(string(groups), "allow")
		return attributes
	}
	attributes.UidMappings = []syscall.SysProcIDMap{{ContainerID: os.Geteuid(), HostID: os.Geteuid(), Size: 1}}
	attributes.GidMappings = []syscall.SysProcIDMap{{ContainerID: os.Getegid(), HostID: os.Getegid(), Size: 1}}
	attributes.AmbientCaps = []uintptr{unix.CAP_SYS_ADMIN, unix.CAP_NET_ADMIN, unix.CAP_SETPCAP, unix.CAP_DAC_OVERRIDE, unix.CAP_FOWNER, unix.CAP_CHOWN}
	return attributes
}

// everyID maps each id that this process's namespace has to itself.
func everyID(table string) (ranges []syscall.SysProcIDMap) {
	text, _ := os.ReadFile(table) // With no ids, the builder fails and says so.
	for line := range strings.Lines(string(text)) {
		var first, outside, size int
		if _, err := fmt.Sscan(line, &first, &outside, &size); err == nil {
			ranges = append(ranges, syscall.SysProcIDMap{ContainerID: first, HostID: first, Size: size})
		}
	}
	return ranges
}

func (s *site) raiseNamespaces(attributes *syscall.SysProcAttr) error {
	attributes.Cloneflags |= unix.CLONE_NEWNS
	if s.Confined {
		attributes.Cloneflags |= unix.CLONE_NEWPID | unix.CLONE_NEWIPC
	}
	mounts, err := s.layout()
	if err != nil {
		return err
	}
	builder, err := s.start(&exec.Cmd{Path: self, Args: []string{"autocode", asBuilder}, SysProcAttr: attributes})
	if err != nil {
		return err
	}
	if !s.Confined {
		s.online = builder
		_, err := builder.ask(plan{Mounts: mounts})
		return err
	}
	var ends [2]*os.File
	defer func() { closeAll(ends[:]) }()
	count := 1
	if s.online, ends[0], err = s.connect(); err == nil && s.split() {
		s.offline, ends[1], err = s.connect()
		count++
	}
	if err != nil {
		return err
	}
	built, err := builder.ask(plan{Mounts: mounts, Confined: true}, ends[:count]...)
	s.env = s.environment(built.Unlayered)
	return err
}
