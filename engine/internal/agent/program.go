package agent

import (
	"context"
	"fmt"
	"io"
	"strings"
	"time"
)

// queryTimeout bounds a call to a CLI that involves no model.
const queryTimeout = 30 * time.Second

// Program is an agent's installed program. The caller of this package supplies the means to run it.
type Program struct {
	Path string
	// Run returns an error if the program could not start, or ctx ended first.
	Run func(ctx context.Context, invocation Invocation) (Exit, error)
}

// Invocation says how to start an agent's program once.
type Invocation struct {
	// Args and Env are added to the program's own.
	Args, Env []string
	Stdin     string
	// MoreStdin, if set, follows Stdin, and so keeps the program's input open until it ends.
	MoreStdin      io.Reader
	Stdout, Stderr io.Writer
	// Timeout is zero for none.
	Timeout time.Duration
}

// Exit is how a program ended.
type Exit struct {
	Code     int
	TimedOut bool
}

// ask runs the program for something other than a model's reply, and returns what it printed if it succeeded.
func (p Program) ask(ctx context.Context, args ...string) (string, error) {
	stdout, stderr := &tail{limit: 8 << 20}, &tail{limit: reasonLimit}
	exit, err := p.Run(ctx, Invocation{Args: args, Stdout: stdout, Stderr: stderr, Timeout: queryTimeout})
	switch command := p.Path + " " + strings.Join(args, " "); {
	case err != nil:
		return "", err
	case exit.TimedOut:
		return "", fmt.Errorf("%s gave no answer within %s", command, queryTimeout)
	case exit.Code != 0:
		return "", fmt.Errorf("%s exited with status %d: %s", command, exit.Code, stderr)
	}
	return stdout.String(), nil
}

// Probe reports the version of a built-in agent's program, and whether it can work here. It makes no model call.
func (a Agent) Probe(ctx context.Context, program Program) (version string, err error) {
	output, err := program.ask(ctx, "--version")
	if err != nil {
		return "", fmt.Errorf("%w; reinstall it (npm install -g %s)", err, a.Package)
	}
	version, _, _ = strings.Cut(output, "\n")
	if a.selfTest != nil {
		err = a.selfTest(ctx, program)
	}
	return beginning(version, 100), err
}

// option returns a flag with its value, or nothing if the value is empty.
func option[T ~string](flag string, value T) []string {
	if value == "" {
		return nil
	}
	return []string{flag, string(value)}
}
