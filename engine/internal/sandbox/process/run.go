package process

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"time"
)

// Spec says what to run.
type Spec struct {
	Argv []string
	Dir  string
	// Env is the whole environment. Run adds the tag, and sets PWD to Dir.
	Env []string
	// A nil stream is /dev/null, and an *os.File is passed as it is. Stdout and
	// Stderr are written concurrently unless they are equal, and never after Run returns.
	Stdin          io.Reader
	Stdout, Stderr io.Writer
	// Timeout is zero for none.
	Timeout time.Duration
	// Tag is required. Commands may share one: each Run ends only its own descendants, and [Reap] all of them.
	Tag Tag
	// Linger leaves descendants running after a normal exit. The caller owes a [Reap].
	Linger bool
}

// Exit is how a command ended.
type Exit struct {
	// Code is 128 plus the signal's number if a signal ended the command.
	Code     int
	TimedOut bool
}

// Run runs a command with no controlling terminal. It returns an error if the
// command could not start, its output could not be written, or ctx ended first.
func Run(ctx context.Context, spec Spec) (Exit, error) {
	if len(spec.Argv) == 0 || spec.Tag == "" {
		return Exit{}, errors.New("a process needs a command and a tag")
	}
	if err := ctx.Err(); err != nil {
		return Exit{}, err
	}
	cmd := exec.Command(spec.Argv[0], spec.Argv[1:]...)
	label := label{tag: spec.Tag, command: NewTag()}
	cmd.Dir, cmd.Env = spec.Dir, label.addTo(spec.Env, os.Getenv(tagsVariable))
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if spec.Dir != "" {
		// With Setsid, os/exec would blame the program for a missing directory.
		if _, err := os.Stat(spec.Dir); err != nil {
			return Exit{}, fmt.Errorf("cannot start %s: %w", spec.Argv[0], err)
		}
		if dir, err := filepath.Abs(spec.Dir); err == nil {
			cmd.Env = append(cmd.Env, "PWD="+dir)
		}
	}
	if needsTagFile {
		defer spec.Tag.dropFile()
		defer spec.Tag.handFile(cmd)()
	}
	open, err := gate(cmd)
	if err != nil {
		return Exit{}, fmt.Errorf("cannot start %s: %w", spec.Argv[0], err)
	}
	var streams pipes
	files, err := streams.connect(spec)
	if err == nil {
		cmd.Stdin, cmd.Stdout, cmd.Stderr = files.Stdin, files.Stdout, files.Stderr
		err = cmd.Start()
	}
	if err != nil {
		open()
		streams.abandon()
		return Exit{}, fmt.Errorf("cannot start %s: %w", spec.Argv[0], err)
	}
	descendants := adopt(cmd.Process.Pid, label)
	open()
	streams.handedOver()
	streams.start()
	exit, err := supervise(ctx, cmd, descendants, spec)
	if lost := streams.finish(); lost != nil {
		err = errors.Join(err, fmt.Errorf("cannot keep the output of %s: %w", spec.Argv[0], lost))
	}
	return exit, err
}

// Delegate is for a command that another process runs. It calls run with a spec whose
// streams are all files or nil, and carries their data as [Run] does.
func Delegate(spec Spec, run func(Spec) (Exit, error)) (Exit, error) {
	var streams pipes
	files, err := streams.connect(spec)
	if err != nil {
		streams.abandon()
		return Exit{}, err
	}
	streams.start()
	exit, err := run(files)
	streams.handedOver()
	if lost := streams.finish(); lost != nil {
		err = errors.Join(err, fmt.Errorf("cannot keep the command's output: %w", lost))
	}
	return exit, err
}

// supervise waits for the command's exit, its timeout or ctx, and then ends what must not outlive it.
func supervise(ctx context.Context, cmd *exec.Cmd, descendants *family, spec Spec) (exit Exit, err error) {
	waited := make(chan error, 1)
	go func() { waited <- cmd.Wait() }()
	var timeout <-chan time.Time
	if spec.Timeout > 0 {
		timeout = time.After(spec.Timeout)
	}
	select {
	case failure := <-waited:
		if !spec.Linger {
			_ = descendants.end() // A descendant out of reach does not change how the command ended.
		}
		exit.Code, err = exitCode(cmd, failure)
		return exit, err
	case <-timeout:
		exit.TimedOut = true
	case <-ctx.Done():
	}
	survivors := descendants.end()
	_ = cmd.Process.Kill() // In case the table of processes could not be read.
	select {
	case failure := <-waited:
		exit.Code, err = exitCode(cmd, failure)
	case <-time.After(patience):
		err = errors.Join(fmt.Errorf("%s (process %d) does not end", spec.Argv[0], cmd.Process.Pid), survivors)
	}
	return exit, errors.Join(ctx.Err(), err)
}

func exitCode(cmd *exec.Cmd, failure error) (int, error) {
	if cmd.ProcessState == nil {
		return 0, fmt.Errorf("cannot wait for %s: %w", cmd.Path, failure)
	}
	if status, ok := cmd.ProcessState.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		return 128 + int(status.Signal()), nil
	}
	return cmd.ProcessState.ExitCode(), nil
}
