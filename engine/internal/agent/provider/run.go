package provider

import (
	"context"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/autocode/autocode/engine/internal/agent"
	"github.com/autocode/autocode/engine/internal/sandbox"
	"github.com/autocode/autocode/engine/internal/sandbox/process"
)

// Run serves one dispatch, whose processes get the tag. It returns an error only if ctx ended, and then with the result so far.
func (p Provider) Run(ctx context.Context, request Request, tag process.Tag, observer Observer) (Result, error) {
	running, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	if p.builtin && !request.Stage.Writable() {
		hidden, settings := sandbox.Credentials(request.Env)
		request.Credentials = slices.DeleteFunc(append(hidden, settings...), func(path string) bool { return sandbox.Within(request.Workspace, path) })
	}
	dispatch := p.agent.Begin(request, observer, stop)
	scratch, err := os.MkdirTemp("", "autocode-dispatch-")
	if err != nil {
		return dispatch.Conclude(agent.Exit{}, err), nil
	}
	defer os.RemoveAll(scratch)

	var exit agent.Exit
	program := p.program(request.Dir, request.Env, tag)
	invocation, err := dispatch.Prepare(running, program, scratch)
	if err == nil {
		exit, err = program.Run(running, invocation)
	}
	// A program that was stopped reports only that it was cancelled, while the cause says why.
	if cause := context.Cause(running); cause != nil {
		err = cause
	}
	dispatch.Gather(ctx)
	return dispatch.Conclude(exit, err), ctx.Err()
}

// program gives a descriptor the means to start the provider in dir, with env as its whole environment.
func (p Provider) program(dir string, env []string, tag process.Tag) agent.Program {
	run := func(ctx context.Context, invocation agent.Invocation) (agent.Exit, error) {
		var stdin io.Reader = strings.NewReader(invocation.Stdin)
		if invocation.MoreStdin != nil {
			stdin = io.MultiReader(stdin, invocation.MoreStdin)
		}
		exit, err := process.Run(ctx, process.Spec{
			Argv: slices.Concat(p.argv, invocation.Args), Dir: dir, Env: slices.Concat(env, invocation.Env),
			Stdin: stdin, Stdout: invocation.Stdout, Stderr: invocation.Stderr,
			Timeout: invocation.Timeout, Tag: tag,
		})
		return agent.Exit{Code: exit.Code, TimedOut: exit.TimedOut}, err
	}
	return agent.Program{Path: p.argv[0], Run: run}
}

// Program gives a built-in agent's descriptor the means to start it in dir, for work that needs no model.
// It is looked for on PATH only when it is run.
func Program(name, dir string, env []string) agent.Program {
	return Provider{argv: []string{name}}.program(dir, env, process.NewTag())
}
