//go:build realcli

package main_test

import (
	"bytes"
	"encoding/json"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// realCLIStep is a Step of the engine's package modeltest, which cannot be imported from here.
type realCLIStep struct {
	Shell, Read, Write, Delegate, Tool, Input, Namespace, After, Say, Report string
	Parallel                                                                 []realCLIStep
}

type realCLIRequest struct {
	Dispatch, Model, Effort, Body string
	Earlier                       []string
}

// realCLIModel is the scripted model's process, which also refuses to serve outside an isolated network.
type realCLIModel struct {
	Model  string
	Env    []string
	home   string
	input  io.Closer
	output *json.Decoder
}

func realCLIProgram(t *testing.T, name string) string {
	dir := os.Getenv("AUTOCODE_TEST_PROGRAMS")
	if dir == "" {
		t.Fatal("$AUTOCODE_TEST_PROGRAMS does not say where the programs are; run .ci/real-clis")
	}
	return filepath.Join(dir, name)
}

func realCLIStartModel(t *testing.T, cli string, steps map[string][]realCLIStep) *realCLIModel {
	script, _ := json.Marshal(steps)
	home := t.TempDir()
	cmd := exec.CommandContext(t.Context(), realCLIProgram(t, "scripted"), cli, home, string(script))
	cmd.Stderr = os.Stderr
	input, _ := cmd.StdinPipe()
	output, _ := cmd.StdoutPipe()
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = cmd.Wait() })
	model := &realCLIModel{home: home, input: input, output: json.NewDecoder(output)}
	if err := model.output.Decode(model); err != nil {
		t.Fatalf("the scripted model did not start: %v", err)
	}
	return model
}

// stop ends the model, and returns what it was asked.
func (m *realCLIModel) stop(t *testing.T) (requests []realCLIRequest) {
	m.input.Close()
	if err := m.output.Decode(&requests); err != nil {
		t.Fatal(err)
	}
	return requests
}

type realCLIOutput struct {
	RunDir string `json:"run_dir"`
	View   struct {
		Status  string
		Current bool `json:"completion_current"`
		Needs   struct{ Token string }
	}
}

// realCLIAutocode runs the binary, and returns the first JSON value of its output, and all of it.
func realCLIAutocode(t *testing.T, dir string, env []string, status int, args ...string) (first realCLIOutput, all []byte) {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), realCLIProgram(t, "autocode"), append(args, "--json")...)
	var stderr bytes.Buffer
	cmd.Dir, cmd.Env, cmd.Stderr = dir, env, &stderr
	all, err := cmd.Output()
	if cmd.ProcessState.ExitCode() != status || json.NewDecoder(bytes.NewReader(all)).Decode(&first) != nil {
		t.Fatalf("autocode %s: %v, want status %d and JSON\n%s\n%s", strings.Join(args, " "), err, status, all, &stderr)
	}
	return first, all
}
