package checks

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/autocode/autocode/engine/internal/read/evidence"
	"github.com/autocode/autocode/engine/internal/run/rundir"
	"github.com/autocode/autocode/engine/internal/sandbox/process"
	"github.com/autocode/autocode/engine/internal/tree/spool"
	"github.com/autocode/autocode/events"
)

// OutputTail is how much of a command's output an error or a refusal shows.
const OutputTail = 2000

// ErrSetup marks the error of a set-up command that did not succeed.
var ErrSetup = errors.New("the set-up command failed")

// ErrInstall is the ErrSetup of a command that was only inferred. What passes without it has passed all the same.
var ErrInstall = fmt.Errorf("%w to install what the original workspace had", ErrSetup)

// Setup runs the run's set-up command or, in a fresh round without one, the inferred installs. The caller owes a Reap of the tag.
func (r Round) Setup(ctx context.Context) error {
	command := r.State.Created.Policy.Setup
	if command == "" {
		return r.supply.install(ctx, r)
	}
	failure, err := r.prepare(ctx, r.inWorkdir(r.supply.quicken(command)), ", so no check was judged")
	if failure != "" {
		return fmt.Errorf("%w %s", ErrSetup, failure)
	}
	return err
}

// prepare runs a command of the set-up, and describes its failure if it fails.
func (r Round) prepare(ctx context.Context, spec process.Spec, consequence string) (failure string, err error) {
	if r.Preparing != nil {
		r.Preparing(spec.Argv[len(spec.Argv)-1])
	}
	result, output, err := r.execute(ctx, spec, true, "")
	if err != nil || result.Holds() {
		return "", err
	}
	tail, err := evidence.Tail(r.Store, output, OutputTail)
	if err != nil {
		return "", err
	}
	return fmt.Sprintf("(%s)%s: %s\n%s", result.Ending(), consequence, spec.Argv[len(spec.Argv)-1], strings.TrimRight(tail, "\n")), nil
}

func (r Round) check(ctx context.Context, check events.Check, tree events.Digest, preface string) (events.Receipt, error) {
	r.Checking(check)
	began, spec := time.Now(), r.inWorkdir(check.Command)
	if check.Case != "" {
		spec.Env = append(slices.Clone(spec.Env), "AUTOCODE_CASE="+check.Case)
	}
	result, output, err := r.execute(ctx, spec, false, preface)
	if err != nil {
		return events.Receipt{}, err
	}
	result.Check = check
	receipt := events.Receipt{Result: result, Output: output, Source: tree, Duration: events.Duration(time.Since(began).Round(time.Millisecond))}
	r.Checked(receipt)
	return receipt, nil
}

func (r Round) inWorkdir(command string) process.Spec {
	dir, whole := rundir.Workdir(r.Root, r.State.Created.Workdir)
	if !whole { // A workdir that the Builder removed fails the check, as `cd` would, and not the run.
		command = `echo "autocode: the run's workdir is not a folder in this tree"; exit 126`
	}
	return shellIn(dir, command, r.supply.activate(r.Env))
}

func shellIn(dir, command string, env []string) process.Spec {
	return process.Spec{Argv: process.Script(command), Dir: dir, Env: env}
}

func (r Round) execute(ctx context.Context, spec process.Spec, setup bool, preface string) (result events.Result, ref events.Ref, err error) {
	output, err := spool.New()
	if err != nil {
		return result, ref, err
	}
	defer output.Close()
	if _, err := output.WriteString(preface); err != nil {
		return result, ref, err
	}
	spec.Stdout, spec.Stderr, spec.Timeout = output, output, time.Duration(r.State.Created.Policy.CheckTimeout)
	spec.Tag, spec.Linger = r.Tag, true // What one command starts may serve the next, as in a shell.
	exit, err := r.Start(ctx, spec, r.Root, setup)
	if err != nil {
		return result, ref, err
	}
	result.ExitCode, result.TimedOut = exit.Code, exit.TimedOut
	info, err := output.Stat()
	if err != nil {
		return result, ref, err
	}
	// Past the limit of a payload, the end of the output is what explains the result.
	kept := min(info.Size(), events.MaxFileSize/2)
	ref, err = spool.Store(r.Store, func(w io.Writer) error {
		return r.Secrets().Copy(w, io.NewSectionReader(output, info.Size()-kept, kept))
	})
	return result, ref, err
}
