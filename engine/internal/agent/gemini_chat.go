package agent

import (
	"cmp"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/autocode/autocode/events"
)

// geminiChat follows the file in which Gemini CLI keeps a session. Its stream has no exit code, nothing
// of a subagent, and only an alias for the model. The file's layout is no promise, so what cannot be read is passed over.
type geminiChat struct {
	path string
	// read is how much of the file has been seen.
	read int64
	// exitCodes has a key for each call that has ended.
	exitCodes map[string]*int
	// lastMessage may be the end of the reply.
	lastMessage string
	// late is set once the file has been waited for in vain.
	late bool
}

type geminiRecord struct {
	Timestamp      time.Time
	Model, Content string
	ToolCalls      []struct {
		ID, Name string
		Args     json.RawMessage
		Result   []struct {
			FunctionResponse struct {
				Response struct{ Output, Error string }
			}
		}
	}
}

// openChat finds the session's file, and passes over what it holds already.
func (g *geminiDriver) openChat(id string) {
	g.chat = geminiChat{exitCodes: map[string]*int{}}
	if g.chat.path = g.chatFile(id); g.chat.path != "" {
		if info, err := os.Stat(g.chat.path); err == nil {
			g.chat.read = info.Size()
		}
	}
}

// chatFile returns the oldest file whose name has the start of the id. A resume may leave another, which stays empty.
func (g *geminiDriver) chatFile(id string) string {
	if len(id) < plausibleID || strings.ContainsAny(id, `*?[\/`) {
		return ""
	}
	return cmp.Or(filesIn(g.agent.Hooks.Folder(g.Env), "tmp/*/chats/session-*-"+id[:plausibleID]+".jsonl")...)
}

// catchUp reads what the file has gained.
func (g *geminiDriver) catchUp() {
	if g.chat.path == "" {
		g.chat = geminiChat{path: g.chatFile(g.sessionID), exitCodes: map[string]*int{}}
	}
	g.chat.read = eachRecord(g.chat.path, g.chat.read, func(record geminiRecord) {
		g.model, g.chat.lastMessage = cmp.Or(record.Model, g.model), cmp.Or(record.Content, g.chat.lastMessage)
		record.eachCall(func(id string, call events.Entry) { g.chat.exitCodes[id] = call.ExitCode })
	})
}

// exitCode waits for the record of a command, which is written just after the stream tells of its end.
func (g *geminiDriver) exitCode(id string) *int {
	for deadline := time.Now().Add(lagLimit); ; time.Sleep(lagLimit / 100) {
		g.catchUp()
		if code, found := g.chat.exitCodes[id]; found || g.chat.path == "" || g.chat.late {
			return code
		}
		g.chat.late = time.Now().After(deadline)
	}
}

// readChat ends the dispatch with its last message, the model that answered, and the calls of subagents.
func (g *geminiDriver) readChat() {
	if g.catchUp(); g.chat.path == "" {
		return
	}
	// In the stream, a reply that broke off runs on into the one that took its place.
	if last := strings.TrimSpace(g.chat.lastMessage); last != "" && strings.HasSuffix(strings.TrimSpace(g.reply), last) {
		g.reply = last
	}
	seen := map[string]bool{}
	for _, path := range geminiHooks().subagentFiles(&Hook{TranscriptPath: g.chat.path, Session: g.sessionID}, g.began) {
		eachRecord(path, 0, func(record geminiRecord) {
			record.eachCall(func(id string, call events.Entry) {
				if id = filepath.Join(path, id); !seen[id] && !record.Timestamp.Before(g.began) {
					seen[id] = true
					g.emit(call)
				}
			})
		})
	}
}

// eachCall visits the calls that have a result.
func (r geminiRecord) eachCall(visit func(id string, call events.Entry)) {
	for _, made := range r.ToolCalls {
		if len(made.Result) == 0 {
			continue
		}
		response := made.Result[0].FunctionResponse.Response
		entry, result := geminiCall(made.Name, made.Args), Call{Output: cmp.Or(response.Error, response.Output)}
		if entry.Tool == "" && response.Error != "" {
			entry.Tool = made.Name
		} else if entry.Tool == "" {
			readGeminiShellResult(&result)
		}
		entry.Output, entry.ExitCode = result.Output, result.ExitCode
		visit(made.ID, entry)
	}
}
