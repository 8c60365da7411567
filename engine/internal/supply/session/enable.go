package session

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/autocode/autocode/engine/internal/agent"
	"github.com/autocode/autocode/engine/internal/agent/hooks"
	"github.com/autocode/autocode/engine/internal/host/caller"
	"github.com/autocode/autocode/engine/internal/host/fsutil"
	"github.com/autocode/autocode/engine/internal/host/spelling"
)

// Hooked says how an agent's hooks were installed.
type Hooked struct {
	Agent string `json:"agent"`
	// File holds the hooks, and Changed is false if they were there already.
	File    string `json:"file"`
	Changed bool   `json:"changed"`
	// Advice says what the user must still do, if anything.
	Advice string `json:"advice,omitempty"`
}

// Enable installs the hooks of the named agents, or of those found, to call binary, and warns of each that cannot be hooked.
// If one was, it then records this worktree's repository or, if the worktree is nil, every repository.
func Enable(ctx context.Context, w *Workspace, agents []string, binary string, host caller.Host) (all []Hooked, err error) {
	state, err := host.StateDir()
	if err != nil {
		return nil, err
	}
	if agents, err = chooseAgents(agents, host); err != nil {
		return nil, err
	}
	if w != nil {
		if _, err := w.settings(); err != nil {
			return nil, err
		} else if err := w.checkReadable(ctx); err != nil {
			return nil, err
		}
	}
	var failures []error
	for _, name := range agents {
		if installed, err := hooks.Install(name, binary, host.Environ()); err != nil {
			failures = append(failures, fmt.Errorf("%s is not recorded: %w", name, err))
		} else {
			all = append(all, Hooked{name, installed.File, installed.Changed, installed.Advice})
			if installed.Changed { // That the old hooks fired says nothing of these. Codex must trust them anew.
				forgetFired(state, name)
			}
		}
	}
	if len(all) == 0 {
		return nil, errors.Join(failures...)
	}
	for _, failure := range failures {
		host.Observer.Warn("%v", failure)
	}
	if w == nil {
		return all, errors.Join(os.MkdirAll(state, 0o700), os.WriteFile(filepath.Join(state, allFile), nil, 0o600))
	}
	if err := w.switchTo(enabledFile, disabledFile); err != nil {
		return nil, err
	}
	if err := w.captureAhead(ctx); err != nil {
		host.Observer.Warn("recording is on, but the files could not be captured: %v", err)
	}
	return all, ctx.Err()
}

func chooseAgents(named []string, host caller.Host) ([]string, error) {
	for _, name := range named {
		if !slices.Contains(agent.Names(), name) {
			return nil, spelling.Unknown("agent", name, agent.Names())
		}
	}
	if len(named) == 0 {
		named = hooks.Found(host.Environ())
	}
	if len(named) == 0 {
		return nil, fmt.Errorf("none of %s was found; install one, or name it with --agent", strings.Join(agent.Names(), ", "))
	}
	return slices.DeleteFunc(agent.Names(), func(name string) bool { return !slices.Contains(named, name) }), nil
}

// switchTo leaves the first of the two files in the store.
func (w *Workspace) switchTo(file, other string) error {
	if err := w.prepare(); err != nil {
		return err
	}
	return errors.Join(os.WriteFile(filepath.Join(w.Store(), file), nil, 0o600), os.RemoveAll(filepath.Join(w.Store(), other)))
}

// captureAhead makes the first capture, which is the slow one, while no agent waits for it.
func (w *Workspace) captureAhead(ctx context.Context) error {
	s := &Session{workspace: w}
	defer s.Close()
	if err := s.lockWorktree(ctx); err != nil {
		return err
	}
	_, err := s.capture(ctx)
	return err
}

// Disable stops recording this worktree's repository or, if the worktree is nil, every repository.
// With none left it takes the hooks out, and returns the agents that had them. History stays.
func Disable(w *Workspace, host caller.Host) (unhooked []string, err error) {
	state, err := host.StateDir()
	if err != nil {
		return nil, err
	}
	switches := func() []string {
		found, _ := fs.Glob(os.DirFS(state), storesFolder+"/*/"+enabledFile) // The pattern is sound.
		if fsutil.Exists(filepath.Join(state, allFile)) {
			found = append(found, allFile)
		}
		return found
	}
	if w == nil {
		for _, file := range switches() {
			err = errors.Join(err, os.Remove(filepath.Join(state, file)))
		}
	} else if w.Enabled() {
		err = w.switchTo(disabledFile, enabledFile)
	}
	if err != nil || len(switches()) > 0 {
		return nil, err
	}
	for _, name := range agent.Names() {
		removed, removeErr := hooks.Remove(name, host.Environ())
		if removed {
			unhooked = append(unhooked, name)
		}
		err = errors.Join(err, removeErr, hooks.RemoveSkill(name, host.Environ()))
	}
	return unhooked, err
}
