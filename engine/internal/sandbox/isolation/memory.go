package isolation

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/autocode/autocode/engine/internal/host/caller"
	"github.com/autocode/autocode/engine/internal/host/fsutil"
	"github.com/autocode/autocode/engine/internal/read/history"
	"github.com/autocode/autocode/engine/internal/run/rundir"
	"github.com/autocode/autocode/events"
)

// Remember notes in the user's state folder where a history came from and whether it is their own, since its recording
// will not say. Written is that recording, which differs from the history only if sharing rewrote it.
func Remember(host caller.Host, h, written *history.History) error {
	if IsOwn(host, h) {
		if err := Trust(host, written.Digest()); err != nil {
			return err
		}
	}
	known := recall(host, written.Created())
	var news strings.Builder
	for _, origin := range Origins(host, h) {
		if !slices.Contains(known, origin) {
			news.WriteString(origin + "\x00")
		}
	}
	if news.Len() == 0 {
		return nil
	}
	path, err := memoryOf(host, written.Created())
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	// Appending loses nothing to another export of the same task.
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	_, err = file.WriteString(news.String())
	return errors.Join(err, file.Close())
}

// Origins returns the workspaces in which a history is known to have run, the one in which it was made first.
func Origins(host caller.Host, h *history.History) (found []string) {
	if found = []string{h.Workspace}; h.IsRun() {
		facts, _ := rundir.LoadFacts(h.Dir) // The memory may still know what damaged facts do not.
		found = append([]string{facts.Sandbox.Home, h.Workspace}, facts.Sandbox.Originals...)
	}
	return distinct(append(found, recall(host, h.Created())...))
}

// memoryOf names a task by how it began. So a copy of a recording, a later export, a replay and a fork all find the same file.
func memoryOf(host caller.Host, created *events.RunCreated) (string, error) {
	state, err := host.StateDir()
	return filepath.Join(state, "origins", events.Sum([]byte(created.Source.String()+created.Brief)).String()), err
}

func recall(host caller.Host, created *events.RunCreated) []string {
	path, err := memoryOf(host, created)
	if err != nil {
		return nil
	}
	paths := strings.Split(string(fsutil.ReadSmall(path)), "\x00")
	return distinct(paths[:len(paths)-1]) // The last is empty, or was cut short.
}

// distinct returns the absolute paths, each once.
func distinct(paths []string) (kept []string) {
	for _, path := range paths {
		if filepath.IsAbs(path) && !slices.Contains(kept, path) {
			kept = append(kept, path)
		}
	}
	return kept
}
