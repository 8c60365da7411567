package modeltest

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"
)

// The tokens that every reply claims. The input excludes the cached ones, and the output includes reasoning.
const (
	InputTokens     = 70
	CachedTokens    = 30
	OutputTokens    = 20
	reasoningTokens = 8
)

var (
	heading = regexp.MustCompile(`# AutoCode stage: ([a-z_]+#\d+)`)
	subtask = regexp.MustCompile(subtaskPrompt(`([a-z_]+#\d+)`))
)

// subtaskPrompt has no heading, because it stays in the conversation of the agent that delegated.
func subtaskPrompt(id string) string { return "Do the scripted subtask " + id }

// Script holds the steps of each dispatch, by its id. The last step repeats.
type Script map[string][]Step

// Step is one reply of the model. Set one of Shell, Read, Write, Delegate, Tool, Report and Status, or only Say.
type Step struct {
	Shell string
	// Read and Write are absolute paths. Write creates a file with the CLI's own editing tool.
	Read, Write string
	// Delegate starts a subagent, which follows the steps that the script holds under this id.
	Delegate string
	// Tool names any other tool, and Input is its JSON, if any. Only Codex has a Namespace.
	Tool, Input, Namespace string
	// Parallel holds further calls of the same reply.
	Parallel []Step
	// After holds the reply back until the subagent of this id has been given its last step.
	After string
	// Say is a message, which comes before any call.
	Say string
	// Think is reasoning that comes before the message. Only Claude Code is sent it.
	Think string
	// Report is JSON, given as structured output where the CLI has a tool for that.
	Report string
	// Status is an HTTP error. The CLI is told to try again after RetryAfter, or almost at once.
	Status     int
	RetryAfter time.Duration
	// Truncated ends a message at the token limit, and Cut ends it with no final event.
	Truncated, Cut bool
}

// Request is what a CLI asked of the model.
type Request struct {
	// Dispatch is the latest dispatch in the conversation, and Earlier those before it.
	Dispatch      string
	Earlier       []string
	Model, Effort string
	Body          string
}

// Server is a scripted model on loopback.
type Server struct {
	server   *httptest.Server
	script   Script
	mutex    sync.Mutex
	requests []Request
}

// Start serves a script. The caller owes a Close.
func Start(script Script) *Server {
	s := &Server{script: script}
	mux := http.NewServeMux()
	mux.Handle("POST /v1/responses", s.handler(responses))
	mux.Handle("POST /v1/chat/completions", s.handler(chatWith(opencodeTool)))
	mux.Handle("POST /copilot/v1/chat/completions", s.handler(chatWith(copilotTool)))
	mux.Handle("POST /qwen/v1/chat/completions", s.handler(chatWith(qwenTool)))
	mux.Handle("POST /v1/messages", s.handler(messages))
	mux.Handle("POST /v1beta/models/{method}", s.handler(generateContent))
	s.server = httptest.NewServer(mux)
	return s
}

// Close stops the server.
func (s *Server) Close() { s.server.Close() }

// Requests returns the requests so far.
func (s *Server) Requests() []Request {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return slices.Clone(s.requests)
}

func (s *Server) handler(api func(reply)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		next := s.next(body, strings.TrimSuffix(r.PathValue("method"), ":streamGenerateContent"))
		for next.After != "" && served(s.Requests(), next.After) < len(s.script[next.After]) && r.Context().Err() == nil {
			time.Sleep(10 * time.Millisecond)
		}
		if next.Status != 0 {
			w.Header().Set("Content-Type", "application/json")
			w.Header().Set("Retry-After-Ms", fmt.Sprint(max(10, next.RetryAfter.Milliseconds())))
			w.WriteHeader(next.Status)
			fmt.Fprintf(w, `{"type":"error","error":{"type":"scripted_error","message":"scripted status %d"}}`, next.Status)
			return
		}
		w.Header().Set("Content-Type", "text/event-stream")
		next.out = w
		api(next)
	}
}

// next notes a request, and picks its reply. Only Gemini names the model in the path.
func (s *Server) next(body []byte, modelInPath string) reply {
	var fields struct {
		Model           string
		ReasoningEffort string `json:"reasoning_effort"`
		Reasoning       struct{ Effort string }
		OutputConfig    struct{ Effort string } `json:"output_config"`
	}
	_ = json.Unmarshal(body, &fields) // A test sees what is missing.
	request := Request{Model: cmp.Or(fields.Model, modelInPath), Body: string(body)}
	request.Effort = cmp.Or(fields.ReasoningEffort, fields.Reasoning.Effort, fields.OutputConfig.Effort)
	for _, match := range heading.FindAllStringSubmatch(request.Body, -1) {
		if request.Dispatch != "" {
			request.Earlier = append(request.Earlier, request.Dispatch)
		}
		request.Dispatch = match[1]
	}
	if match := subtask.FindStringSubmatch(request.Body); match != nil && request.Dispatch == "" {
		request.Dispatch = match[1]
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	earlier := served(s.requests, request.Dispatch)
	s.requests = append(s.requests, request)
	next := reply{Step: Step{Status: http.StatusBadRequest}, id: fmt.Sprintf("scripted_%d", len(s.requests)), model: request.Model}
	next.codeMode = strings.Contains(request.Body, `"type":"custom","name":"exec"`)
	if steps := s.script[request.Dispatch]; len(steps) > 0 {
		next.Step = steps[min(earlier, len(steps)-1)]
	}
	return next
}

// served counts the requests of one dispatch.
func served(requests []Request, dispatch string) (count int) {
	for _, request := range requests {
		if request.Dispatch == dispatch {
			count++
		}
	}
	return count
}
