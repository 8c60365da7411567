package session

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/autocode/autocode/engine/internal/host/caller"
	"github.com/autocode/autocode/engine/internal/host/fsutil"
	"github.com/autocode/autocode/events"
)

const (
	// troubleFile, in the state folder, has a line for each thing that went wrong in a hook.
	troubleFile = "hook-troubles.jsonl"
	// troubleSize is the size past which that file gives way to a new one.
	troubleSize = 256 << 10
	// troubleAge is how long a trouble is worth showing.
	troubleAge = 24 * time.Hour
	// firedPrefix and the digest of an agent's name make a file in a store, whose time is when that agent's hook last began or ended a turn.
	firedPrefix = "fired-"
)

// Trouble is something that went wrong in a hook.
type Trouble struct {
	At    time.Time `json:"at"`
	Agent string    `json:"agent"`
	// Store is that of the repository, if the hook got as far as to know it.
	Store   string `json:"store,omitempty"`
	Message string `json:"message"`
}

// logTrouble has nobody to tell if it fails too. Where recording was never on, there is no state folder and it writes nothing.
func logTrouble(host caller.Host, agent string, s *Session, cause error) {
	state, err := host.StateDir()
	if err != nil {
		return
	}
	trouble := Trouble{At: time.Now(), Agent: agent, Message: fmt.Sprintf("%.2000s", cause)}
	if s != nil {
		trouble.Store = s.workspace.id
	}
	path := filepath.Join(state, troubleFile)
	if info, err := os.Stat(path); err == nil && info.Size() > troubleSize {
		_ = os.Rename(path, path+".old")
	}
	if file, err := fsutil.OpenRegular(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE); err == nil {
		_ = json.NewEncoder(file).Encode(trouble)
		file.Close()
	}
}

// Troubles returns what lately went wrong in hooks for this repository, or for one that they could not tell. The latest comes last.
func (w *Workspace) Troubles() (troubles []Trouble, log string) {
	log = filepath.Join(w.state, troubleFile)
	for line := range bytes.Lines(fsutil.ReadSmall(log)) {
		var trouble Trouble
		if json.Unmarshal(line, &trouble) == nil && time.Since(trouble.At) < troubleAge && (trouble.Store == w.id || trouble.Store == "") {
			troubles = append(troubles, trouble)
		}
	}
	return troubles, log
}

// TroubleSummary sums those up in a sentence, and is empty if there are none.
func (w *Workspace) TroubleSummary() string {
	troubles, log := w.Troubles()
	if len(troubles) == 0 {
		return ""
	}
	last := troubles[len(troubles)-1]
	return fmt.Sprintf("%d in the last day, listed in %s. The latest, of %s at %s: %s", len(troubles), log, last.Agent, last.At.Local().Format(time.DateTime), last.Message)
}

func firedFile(agent string) string { return firedPrefix + events.Sum([]byte(agent)).Short() }

// forgetFired takes back [Workspace.noteFired] in every repository.
func forgetFired(state, agent string) {
	stores, _ := os.ReadDir(filepath.Join(state, storesFolder))
	for _, store := range stores {
		_ = os.Remove(filepath.Join(state, storesFolder, store.Name(), firedFile(agent))) // Most have none.
	}
}

// noteFired lets `doctor` show that an agent really calls its hooks.
func (w *Workspace) noteFired(agent string) {
	_ = os.WriteFile(filepath.Join(w.Store(), firedFile(agent)), []byte("\n"), 0o600)
}

// Fired returns when the agent's hooks last began or ended a turn in this repository. That is zero if they never did.
func (w *Workspace) Fired(agent string) time.Time {
	if info, err := os.Stat(filepath.Join(w.Store(), firedFile(agent))); err == nil && w.id != "" {
		return info.ModTime()
	}
	return time.Time{}
}
