package session

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/autocode/autocode/engine/internal/agent"
	"github.com/autocode/autocode/engine/internal/host/fsutil"
	"github.com/autocode/autocode/engine/internal/host/shell"
	"github.com/autocode/autocode/engine/internal/run/rundir"
	"github.com/autocode/autocode/engine/internal/secret"
	"github.com/autocode/autocode/engine/internal/secret/masking"
)

// secrets returns what to mask, in the light of the latest capture.
func (s *Session) secrets() *secret.Set {
	files := s.secretFiles
	if s.files == nil || files == nil {
		files = s.latest().SecretFiles
	}
	files = slices.Concat(files, s.secretFilesElsewhere, []string{filepath.Join(s.workspace.Root, ".env")}) // That one may be newer than the capture.
	return new(masking.Known).Refresh(s.workspace.host.Environ(), append(rundir.ShownIDs(s.workspace.Store()), s.id), files)
}

// namedSecretFiles returns the .env and credential files that a hook's call spells out.
func namedSecretFiles(hook agent.Hook, home string) (files []string) {
	add := func(dir string, names []string) {
		for _, name := range names {
			if !masking.SetsSecrets(name) {
				continue
			}
			file := hook.Dir
			for _, step := range []string{dir, name} {
				if below, inHome := strings.CutPrefix(step, "~/"); inHome {
					file, step = home, below
				} else if filepath.IsAbs(step) {
					file = ""
				}
				file = filepath.Join(file, step)
			}
			files = append(files, file)
		}
	}
	add("", hook.Call.Paths)
	for _, command := range shell.Commands(hook.Call.Command) {
		add(command.Dir, command.Args)
		add(command.Dir, command.Writes)
	}
	return files
}

// learnSecretFiles remembers the files whose values a session would not know to mask: one that a call names outside
// the worktree in which the agent stands, and all those of a turn that is recorded in several. It reports whether any is new.
func (c *conversation) learnSecretFiles(hook agent.Hook, home *Workspace, workspaces []*Workspace) (learned bool) {
	files := namedSecretFiles(hook, c.host.Getenv("HOME"))
	if slices.ContainsFunc(workspaces, func(w *Workspace) bool { return w != nil && w != home }) {
		for n, w := range workspaces {
			if w != nil && w.name != "" && slices.Index(workspaces, w) == n {
				files = append(files, w.Session(c.agent, c.id).latest().SecretFiles...)
			}
		}
	} else {
		files = slices.DeleteFunc(files, func(file string) bool { return home == nil || c.find(file) == home })
	}
	for _, file := range files {
		if !slices.Contains(c.turn.SecretFiles, file) && fsutil.Exists(file) {
			c.turn.SecretFiles, learned = append(c.turn.SecretFiles, file), true
		}
	}
	return learned
}
