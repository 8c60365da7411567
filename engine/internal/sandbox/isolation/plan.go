package isolation

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/autocode/autocode/engine/internal/host/caller"
	"github.com/autocode/autocode/engine/internal/host/fsutil"
	"github.com/autocode/autocode/engine/internal/read/history"
	"github.com/autocode/autocode/engine/internal/run/rundir"
	"github.com/autocode/autocode/engine/internal/sandbox"
)

// ErrNoSandbox marks the error of a sandbox that was asked for and cannot be had.
var ErrNoSandbox = errors.New("this machine gives no sandbox")

// Ask checks the flags, and returns a policy that names no original yet. Its Kind is the best that passes its canary.
func Ask(allow []string, confined, network bool) (rundir.SandboxPolicy, error) {
	limits := rundir.SandboxPolicy{Sandbox: confined, Network: network}
	for _, path := range allow {
		absolute, err := filepath.Abs(path)
		if err == nil {
			absolute, err = filepath.EvalSymlinks(absolute)
		}
		if err != nil {
			return limits, fmt.Errorf("--allow: %w", err)
		}
		limits.Allow = append(limits.Allow, absolute)
	}
	kind, err := sandbox.Available(confined)
	if err != nil && confined {
		return limits, noSandbox(err)
	}
	limits.Kind = string(kind)
	return limits, nil
}

func noSandbox(why error) error {
	needs := "On Linux it takes user namespaces, which a container often forbids, or bubblewrap"
	if strings.TrimSpace(string(fsutil.ReadSmall("/proc/sys/kernel/apparmor_restrict_unprivileged_userns"))) == "1" {
		needs = "AppArmor forbids user namespaces here, as on Ubuntu 24.04. To lift that until the next boot:\n" +
			"  sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0"
	} else if runtime.GOOS == "linux" {
		needs += ". AppArmor can forbid them too"
	}
	return fmt.Errorf("%w:\n%w\n%s\nIf you trust the recording, or this machine is disposable, add --no-sandbox", ErrNoSandbox, why, needs)
}

// Around completes the policy for a history that can run these commands. Recording is the history itself or its export, and is verified.
func Around(limits rundir.SandboxPolicy, host caller.Host, h, recording *history.History, commands []string) rundir.SandboxPolicy {
	env := host.Environ()
	named := editablePaths(env)
	for _, text := range slices.Concat(commands, pointers(env)) {
		named = append(named, pathsIn(text, host.Getenv("HOME"))...)
	}
	known := Origins(host, h)
	if at := slices.IndexFunc(known, fsutil.Exists); at >= 0 && !limits.Foreign {
		limits.Home = known[at]
	}
	// What is recognized goes before the current repository, which may merely hold it.
	limits.Originals = distinct(slices.Concat(known, lookalikes(recording, named), currentRepository(host)))
	if len(commands) == 0 || len(placesOf(limits, "", env).originals) == 0 && !limits.Sandbox {
		limits.Kind = ""
	}
	return limits
}

// currentRepository returns the workspace in which this program was started, and the repository around that.
func currentRepository(host caller.Host) (found []string) {
	dir, err := os.Getwd()
	if err != nil {
		return nil
	}
	for dir = resolved(dir); !rundir.NoProject(dir, host.Getenv("HOME")); dir = filepath.Dir(dir) {
		if isProject(dir) {
			found = append(found, dir)
		}
		if fsutil.Exists(filepath.Join(dir, ".git")) {
			break
		}
	}
	return found
}

func isProject(dir string) bool {
	return fsutil.Exists(filepath.Join(dir, ".git")) || fsutil.Exists(filepath.Join(dir, rundir.Home))
}
