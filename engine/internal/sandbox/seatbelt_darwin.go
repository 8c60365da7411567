package sandbox

import (
	"net/netip"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/autocode/autocode/engine/internal/sandbox/process"
)

func ways(bool) []way { return []way{{Seatbelt, (*site).raiseSeatbelt}} }

func (s *site) raiseSeatbelt() error {
	program, err := os.Executable()
	if err == nil {
		program, err = filepath.EvalSymlinks(program)
	}
	if err != nil {
		return err
	}
	err = s.startEach(func(online bool) *exec.Cmd {
		return exec.Command("/usr/bin/sandbox-exec", "-p", s.profile(program, online), program, asSupervisor)
	})
	if s.Confined {
		s.env = append(s.env, temporaryFolder(s.host.temporary)...)
	}
	return err
}

// build has nothing to do, since sandbox-exec makes the sandbox.
func build(*conn) {}

// harden has nothing to add to the profile.
func harden() error { return nil }

// listeners finds nothing to bridge, since all commands share the machine's loopback.
func listeners() map[string]netip.AddrPort { return nil }

func socketsOf(process.Tag) map[string]bool { return nil }
