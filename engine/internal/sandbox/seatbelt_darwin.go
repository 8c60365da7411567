package sandbox

import (
	"errors"
	"maps"
	"slices"
	"strings"

	"net/netip"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/autocode/autocode/engine/internal/host/environ"
	"github.com/autocode/autocode/engine/internal/host/toolcache"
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
	if s.Confined {
		s.host.private = append(s.host.private, Real(os.TempDir())...)
		if s.env, err = s.host.moveHomes(); err != nil {
			return err
		}
	}
	return s.startEach(func(online bool) *exec.Cmd {
		return exec.Command("/usr/bin/sandbox-exec", "-p", s.profile(program, online), program, asSupervisor)
	})
}

// moveHomes returns the variables that lead tools to the sandbox's own folders, since nothing can be mounted over the
// user's. Those get a link to each tool chain, and their caches start empty.
func (h *hostInfo) moveHomes() (env []string, err error) {
	targets := maps.Clone(h.links)
	for _, path := range slices.Concat(h.tools, h.readable) {
		targets[path] = path
	}
	for _, path := range slices.Backward(slices.Sorted(maps.Keys(targets))) {
		if own := h.inHome(path); own != "" && !WithinAny(targets[path], h.caches) {
			err = errors.Join(err, clearWay(h.own, strings.TrimPrefix(own, h.own)), os.RemoveAll(own), os.MkdirAll(filepath.Dir(own), 0o700), os.Symlink(targets[path], own))
		}
	}
	for _, name := range toolcache.Variables() {
		path := environ.Get(h.env, name)
		switch own := h.inHome(path); {
		case own != "":
			env = append(env, name+"="+own)
		case WithinAny(append(Real(path), "")[0], h.caches):
			env = append(env, h.redirect([]string{name})...)
		}
	}
	if downloads := h.goDownloads(); downloads != "" {
		env = append(env, h.goProxy(downloads))
	}
	return slices.Concat(env, h.redirect(h.moved), temporaryFolder(h.temporary)), err
}

// build has nothing to do, since sandbox-exec makes the sandbox.
func build(*conn) {}

// harden has nothing to add to the profile.
func harden() error { return nil }

// listeners finds nothing to bridge, since all commands share the machine's loopback.
func listeners() map[string]netip.AddrPort { return nil }

func socketsOf(process.Tag) map[string]bool { return nil }
