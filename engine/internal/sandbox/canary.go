package sandbox

import (
	"fmt"
	"os"
	"slices"
	"syscall"

	"golang.org/x/sys/unix"
)

// A canary is what a supervisor must find true inside the sandbox before it takes a command.
type canary struct {
	// Confined makes the supervisor first give up what it can of its own accord.
	Confined bool
	// Unseen maps each path to the file that it must not lead to.
	Unseen map[string]fileID
	// Writable is the workspace. ReadOnly is a folder that can be written from outside.
	Writable, ReadOnly string
}

type fileID struct{ Device, Inode uint64 }

// identify returns the file that a path leads to, if it can be opened.
func identify(path string) (fileID, bool) {
	descriptor, err := unix.Open(path, unix.O_RDONLY|unix.O_NONBLOCK|unix.O_CLOEXEC, 0)
	if err != nil {
		return fileID{}, false
	}
	defer unix.Close(descriptor)
	var status syscall.Stat_t
	err = syscall.Fstat(descriptor, &status)
	return fileID{uint64(status.Dev), status.Ino}, err == nil //nolint:unconvert // It is narrower on macOS.
}

// prove has each supervisor run the canary.
func (s *site) prove(kind Kind) error {
	test := canary{Confined: s.Confined, Unseen: map[string]fileID{}, Writable: s.Workspace}
	unseen := slices.Concat(s.Originals, s.Hidden)
	if s.Confined {
		test.ReadOnly, unseen = s.host.canary, slices.Concat(unseen, s.host.hidden, s.host.outOfView())
	}
	for _, path := range unseen {
		if id, ok := identify(path); ok && !slices.Contains(s.Allowed, path) && !Within(path, s.Workspace) {
			test.Unseen[path] = id
		}
	}
	if _, err := s.online.ask(request{Canary: &test}); err != nil || s.offline == nil {
		return err
	}
	if kind != Seatbelt {
		const network = "/proc/self/ns/net"
		test.Unseen[network], _ = identify(network)
	}
	_, err := s.offline.ask(request{Canary: &test})
	return err
}

func (c *canary) verify() error {
	if c.Confined {
		if err := harden(); err != nil {
			return err
		}
		if file, err := os.CreateTemp(c.ReadOnly, ""); err == nil {
			file.Close()
			return fmt.Errorf("the canary wrote %s", file.Name())
		}
	}
	for path, outside := range c.Unseen {
		if inside, ok := identify(path); ok && inside == outside {
			return fmt.Errorf("the canary reached %s", path)
		}
	}
	if err := unix.Access(c.Writable, unix.W_OK); err != nil {
		return fmt.Errorf("the canary cannot write in %s: %w", c.Writable, err)
	}
	return nil
}
