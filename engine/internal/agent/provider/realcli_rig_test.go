//go:build realcli

package provider

import (
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/autocode/autocode/engine/internal/agent/modeltest"
	"github.com/autocode/autocode/engine/internal/agent/schema"
	"github.com/autocode/autocode/engine/internal/sandbox/process"
	"github.com/autocode/autocode/events"
)

var captureTo = flag.String("capture", "", "write the streams for the parser tests below this `directory`")

// rig is a real CLI with a scripted model, a new home, and a repository in whose sub-folder it starts.
type rig struct {
	*testing.T
	cli, root, home, workspace, dir string
	model                           string
	effort                          events.Effort
	server                          *modeltest.Server
	provider                        Provider
	env                             []string
	// limits holds the fields of each request that the rig does not set.
	limits Request
}

// codeMode names Codex with its default model, which like most of them calls its tools from JavaScript.
const codeMode = "codex-code-mode"

func eachCLI(t *testing.T, test func(*rig)) { eachOf(t, append(Builtin(), codeMode), test) }

func eachOf(t *testing.T, clis []string, test func(*rig)) {
	t.Parallel()
	for _, cli := range clis {
		t.Run(cli, func(t *testing.T) { test(newRig(t, cli)) })
	}
}

func newRig(t *testing.T, cli string) *rig {
	t.Parallel()
	root := t.TempDir()
	r := &rig{T: t, cli: cli, root: root, home: root + "/home", workspace: root + "/project", dir: root + "/project/sub", effort: events.EffortHigh}
	if r.model = modeltest.Model(cli); cli == codeMode {
		r.cli = "codex"
	}
	r.write(r.home+"/.keep", "")
	r.write(r.dir+"/.keep", "")
	r.write(r.workspace+"/top.txt", "text at the top\n")
	if output, err := exec.Command("git", "init", "-q", r.workspace).CombinedOutput(); err != nil {
		t.Fatalf("git init: %v: %s", err, output)
	}
	return r
}

func (r *rig) serve(script modeltest.Script) {
	r.server = modeltest.Start(script)
	r.Cleanup(r.server.Close)
	var err error
	if r.env, err = r.server.Environment(r.cli, r.home); err != nil {
		r.Fatal(err)
	}
	if r.provider, err = Find(r.cli, nil); err != nil {
		r.Fatal(err)
	}
}

// write appends to a file.
func (r *rig) write(path, text string) {
	before, _ := os.ReadFile(path)
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		r.Fatal(err)
	}
	if err := os.WriteFile(path, append(before, text...), 0o700); err != nil {
		r.Fatal(err)
	}
}

// run serves a dispatch. A stream with a name is one that the parser tests use.
func (r *rig) run(stage events.Stage, occurrence int, session Session, name string) (Result, []events.Entry) {
	r.Helper()
	provider := r.provider
	if name != "" && *captureTo != "" && r.model != "" {
		raw := filepath.Join(r.root, name)
		provider.argv = append([]string{"/bin/bash", "-c", `set -o pipefail; "$@" | tee "$0"`, raw}, provider.argv...)
		defer r.capture(raw, filepath.Join(*captureTo, r.cli, name+".jsonl"))
	}
	var entries []events.Entry
	result, err := provider.Run(r.Context(), Request{
		Stage: stage, Occurrence: occurrence, Session: session, Schema: schema.For(stage),
		Route:     events.Route{Provider: r.cli, Model: r.model, Effort: r.effort},
		Prompt:    fmt.Sprintf("# AutoCode stage: %s#%d\n\nFollow the script, not @top.\n", stage, occurrence),
		Workspace: r.workspace, Dir: r.dir, Env: r.env, Timeout: 3 * time.Minute,
		Budget: r.limits.Budget, Patience: r.limits.Patience, Network: r.limits.Network,
	}, process.NewTag(), Observer{Entry: func(entry events.Entry) { entries = append(entries, entry) }})
	if err != nil {
		r.Fatal(err)
	}
	r.Logf("%s#%d: %s %s %s\n%s", stage, occurrence, result.Outcome, result.Report, result.Reason, modeltest.Describe(entries))
	return result, entries
}

// probe swaps the test's environment, which Probe hands on, for the rig's.
func (r *rig) probe() (string, error) {
	provider := r.provider
	provider.argv = slices.Concat([]string{"env", "-i"}, r.env, provider.argv)
	return provider.Probe(r.Context())
}

func (r *rig) capture(from, to string) {
	stream, err := os.ReadFile(from)
	if err != nil {
		r.Fatal(err)
	}
	text := strings.NewReplacer(r.root, "", r.root[1:]+"/", "", strings.ReplaceAll(r.root, "/", "-"), "").Replace(string(stream))
	text = regexp.MustCompile(`"[^"]*\.sock"`).ReplaceAllString(text, `"/socket"`)
	if err := os.MkdirAll(filepath.Dir(to), 0o755); err != nil {
		r.Fatal(err)
	}
	if err := os.WriteFile(to, []byte(text), 0o644); err != nil {
		r.Fatal(err)
	}
}

func (r *rig) want(result Result, outcome events.Outcome, reason string) {
	r.Helper()
	if result.Outcome != outcome || !strings.Contains(result.Reason, reason) {
		r.Errorf("got %s (%s), want %s (%s)", result.Outcome, result.Reason, outcome, reason)
	}
}

func (r *rig) lastRequest() modeltest.Request {
	requests := r.server.Requests()
	if len(requests) == 0 {
		r.Fatal("the model was never asked")
	}
	return requests[len(requests)-1]
}
