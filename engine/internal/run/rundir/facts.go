package rundir

import (
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"github.com/autocode/autocode/engine/internal/agent"
	"github.com/autocode/autocode/engine/internal/host/config"
	"github.com/autocode/autocode/engine/internal/host/fsutil"
	"github.com/autocode/autocode/engine/internal/host/sealed"
	"github.com/autocode/autocode/engine/internal/host/text"
	"github.com/autocode/autocode/events"
	"github.com/autocode/autocode/refusal"
)

const (
	factsFile  = "local.json"
	ignoreFile = ".gitignore"
)

// Facts are a run's secrets and ties to this machine. No decision of the controller depends on them.
type Facts struct {
	Created time.Time `json:"created"`
	// Secret makes the run's tokens.
	Secret string `json:"secret"`
	// TagPrefix is the run's own part of its [Facts.Tag].
	TagPrefix string `json:"mark"`
	// Sessions holds the providers' own ids for the dispatches that can be continued.
	Sessions map[events.DispatchID]agent.Session `json:"sessions,omitempty"`
	// PassEnv and CopyIn are what a replay was given for its checks.
	PassEnv []string `json:"pass_env,omitempty"`
	CopyIn  []Copy   `json:"copy_in,omitempty"`
	// OwnSetup says that a replay was given its set-up, and FinalChecks that it takes all rounds but the last as recorded.
	OwnSetup    bool `json:"own_setup,omitempty"`
	FinalChecks bool `json:"final_checks,omitempty"`
	// Sandbox says what the commands of a replay or a fork may reach.
	Sandbox SandboxPolicy `json:"walls,omitzero"`
	// Fork is set until a fork has gone live.
	Fork *Fork `json:"fork,omitempty"`
	// Opening is set for a fork of a session.
	Opening Opening `json:"opening,omitzero"`
	// Outputs are the files in the workspace to which a command that advanced the run wrote its own output. They are never source.
	Outputs text.Paths `json:"outputs,omitempty"`
	// Folder identifies the run's folder on this disk, so that a run which came from elsewhere cannot pass for the user's own.
	Folder string `json:"folder,omitempty"`

	madeHere bool
}

// Opening is what the first live dispatch of a session's fork knows of the conversation before it.
type Opening struct {
	Dispatch events.DispatchID `json:"dispatch"`
	// Session is the provider's id for the shortened conversation, in which that of the Original may come up.
	Session  string `json:"session,omitzero"`
	Original string `json:"original,omitzero"`
	Provider string `json:"provider,omitzero"`
	// Preface goes before the dispatch's prompt.
	Preface string `json:"preface,omitzero"`
}

// Copy is a file from outside that checks need, and its path in the workspace.
type Copy struct {
	File string `json:"file"`
	Path string `json:"path"`
}

// Fork says where a fork leaves its recording, and with what changes.
type Fork struct {
	// Shared is the number of recorded events to replay.
	Shared int `json:"shared"`
	// Source is the tree from which to go on.
	Source events.Digest       `json:"source"`
	Roles  []config.RoleChange `json:"roles,omitempty"`
	// Message is the new instruction for the agent, if there is one.
	Message string `json:"message,omitempty"`
}

// CopiedFiles lists the files from which copies are made.
func CopiedFiles(copies []Copy) (files []string) {
	for _, copied := range copies {
		files = append(files, copied.File)
	}
	return files
}

// NewFacts returns the facts of a new run.
func NewFacts() Facts {
	return Facts{Created: time.Now(), Secret: rand.Text(), TagPrefix: rand.Text(), madeHere: true}
}

// MadeHere reports whether the run is still in the folder in which it was created, and not in a copy of that.
func (f Facts) MadeHere() bool { return f.madeHere }

// Adopted returns the facts for a run that may be somebody else's: they hand over no file or variable of this machine.
func (f Facts) Adopted(policy SandboxPolicy) Facts {
	if f.Secret == "" {
		f = NewFacts()
	}
	f.Sandbox, f.PassEnv, f.CopyIn, f.madeHere = policy, nil, nil, true
	return f
}

func folderID(dir string) string {
	inode, created := fsutil.Birth(dir)
	return fmt.Sprintf("%d-%d", inode, created)
}

// LoadFacts reads a run's facts. If the file is missing they are zero, and Secret is empty.
func LoadFacts(dir string) (facts Facts, err error) {
	path := filepath.Join(dir, factsFile)
	data, err := fsutil.ReadRegular(path, events.MaxDocument)
	if errors.Is(err, fs.ErrNotExist) {
		return Facts{}, nil
	} else if err != nil && !errors.Is(err, fsutil.ErrNotRegular) {
		return Facts{}, err
	}
	if !sealed.Decode(data, &facts) {
		return Facts{}, refusal.New(refusal.Format, "%s is damaged.", path).
			WithHint("The journal does not depend on it. Delete it and run `autocode resume`: the run gets new tokens and new sessions.")
	}
	facts.madeHere = facts.Folder == folderID(dir)
	return facts, nil
}

// Save replaces the facts in dir atomically, and keeps dir out of `git status`.
func (f Facts) Save(dir string) error {
	if f.madeHere {
		f.Folder = folderID(dir)
	}
	data, err := sealed.Encode(f)
	if err != nil {
		return err
	}
	if info, err := os.Stat(filepath.Join(dir, ignoreFile)); (err != nil || info.Size() == 0) && !IsSession(dir) {
		if err := fsutil.Replace(filepath.Join(dir, ignoreFile), []byte("*\n")); err != nil {
			return err
		}
	}
	if err := fsutil.Replace(filepath.Join(dir, factsFile), data); err != nil {
		return fmt.Errorf("save the run's local facts: %w", err)
	}
	return nil
}

// Tag labels the processes that the run starts, so that they can be ended after a crash.
// It stays when the workspace moves, and differs in a copy, whose processes are its own.
func (f Facts) Tag(workspace string) string {
	var folder syscall.Stat_t
	_ = syscall.Stat(workspace, &folder) // In a workspace that is gone, nothing starts.
	return fmt.Sprintf("%s-%d-%d", f.TagPrefix, folder.Dev, folder.Ino)
}

// Private returns the facts that must be masked, should an agent or a check print them.
func (f Facts) Private() []string {
	private := []string{f.Secret, f.Opening.Session, f.Opening.Original}
	for _, session := range f.Sessions {
		private = append(private, session.ID)
	}
	return private
}

// Token binds one request in one run. The number of earlier decisions tells apart two requests that read the same.
func (f Facts) Token(decisions int, request *events.PublicRequest) string {
	if f.Secret == "" {
		return ""
	}
	encoded, _ := events.Marshal(request) // A request holds only strings and digests, which always encode.
	mac := hmac.New(sha256.New, []byte(f.Secret))
	fmt.Fprintf(mac, "%d %s", decisions, encoded)
	return hex.EncodeToString(mac.Sum(nil)[:8])
}
