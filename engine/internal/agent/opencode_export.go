package agent

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// exportOpencodeSession goes through a file, because OpenCode may exit before a pipe has taken all that it wrote.
func exportOpencodeSession(ctx context.Context, program Program, scratch, session string, into any) error {
	file, err := os.Create(filepath.Join(scratch, "export.json"))
	if err != nil {
		return err
	}
	defer file.Close()
	stderr := &tail{limit: reasonLimit}
	if exit, err := program.Run(ctx, Invocation{Args: []string{"export", session}, Stdout: file, Stderr: stderr, Timeout: queryTimeout}); err != nil {
		return err
	} else if exit.Code != 0 {
		return fmt.Errorf("`opencode export` failed: %s", stderr)
	}
	text, err := os.ReadFile(file.Name())
	if err != nil {
		return err
	}
	return json.Unmarshal(text, into)
}

// opencodeID matches a string that is all id. Its first 12 digits give the order of messages and parts, and the rest is random.
var opencodeID = lazyRegexp(`"(?:msg|prt)_[0-9a-f]{12}[0-9A-Za-z]{14}"`)

// shortenOpencodeSession exports a session and imports its beginning. OpenCode's own
// fork can end early only through a server, which would open the user's sessions to a port.
func shortenOpencodeSession(ctx context.Context, mark Bookmark, program Program) (string, error) {
	scratch, err := os.MkdirTemp("", "autocode-rewind-")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(scratch)
	var session struct {
		Info     map[string]json.RawMessage `json:"info"`
		Messages []json.RawMessage          `json:"messages"`
	}
	if err := exportOpencodeSession(ctx, program, scratch, mark.Session, &session); err != nil {
		return "", err
	}
	prompt := opencodePromptAt(mark, session.Messages)
	if prompt < 0 {
		return "", errNoPrompt
	} else if prompt == 0 {
		return "", nil
	}
	session.Messages = session.Messages[:prompt]
	delete(session.Info, "revert")
	delete(session.Info, "share")
	text, err := json.Marshal(session)
	if err != nil {
		return "", err
	}
	// An import passes over whatever has an id that OpenCode knows already.
	ending := rand.Text()[:7] // The first half of the random part keeps the ids apart.
	renamed := func(id string) string { return id[:max(len(id)-len(ending), 0)] + ending }
	id := renamed(mark.Session)
	text = opencodeID().ReplaceAllFunc(text, func(old []byte) []byte { return []byte(jsonString(renamed(decode[string](old)))) })
	text = bytes.ReplaceAll(text, []byte(jsonString(mark.Session)), []byte(jsonString(id)))
	path := filepath.Join(scratch, "import.json")
	if err := os.WriteFile(path, text, 0o600); err != nil {
		return "", err
	}
	if said, err := program.ask(ctx, "import", path); err != nil {
		return "", err
	} else if !strings.Contains(said, id) {
		return "", fmt.Errorf("`opencode import` did not take the shortened session: %s", beginning(said, reasonLimit))
	}
	return id, nil
}

// opencodePromptAt returns the index of a prompt's message, or -1. A turn has the id of the message that began it.
func opencodePromptAt(mark Bookmark, messages []json.RawMessage) int {
	for i, message := range slices.Backward(messages) {
		info := decode[struct {
			Info struct {
				ID, Role string
				Time     struct{ Created int64 }
			}
		}](message).Info
		if info.ID == mark.Turn && !mark.Queued || mark.Queued && info.Role == "user" && info.Time.Created <= mark.At.UnixMilli() {
			return i
		}
	}
	return -1
}
