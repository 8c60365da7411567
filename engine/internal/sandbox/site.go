package sandbox

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"sync"
	"syscall"

	"github.com/autocode/autocode/engine/internal/sandbox/process"
)

// A site is one sandbox that a policy has set up, from the first command to the reaping.
type site struct {
	Policy
	tag process.Tag
	// host is set if the site is confined.
	host *hostInfo
	// env goes on top of each command's environment.
	env []string
	// online and offline lead to the supervisors. Offline is nil if all commands have the network.
	online, offline *conn
	// lines holds those two and any other, whose closing ends a supervisor.
	lines       []*conn
	supervisors sync.WaitGroup
	// complaints has what the supervisors printed, once they have ended.
	complaints []*bytes.Buffer
	// wasOnline is set when an online command has run, and may have left a server to bridge.
	wasOnline bool
	bridge    *bridge
}

func (w way) open(policy Policy, tag process.Tag) (_ *site, err error) {
	s := &site{Policy: policy, tag: tag}
	if policy.Confined {
		if s.host, err = readHostInfo(policy); err != nil {
			return nil, err
		}
	}
	if err = w.raise(s); err == nil {
		err = s.prove(w.kind)
	}
	if err == nil {
		return s, nil
	}
	s.close()
	for _, complaint := range s.complaints {
		if complaint.Len() > 0 {
			return nil, errors.New(strings.TrimSpace(complaint.String()))
		}
	}
	return nil, err
}

// split reports whether some commands get the network and others do not.
func (s *site) split() bool { return s.Confined && !s.Network }

// connect returns a new line, and the end for a supervisor, which the caller closes.
func (s *site) connect() (*conn, *os.File, error) {
	ours, theirs, err := newConn()
	if err == nil {
		s.lines = append(s.lines, ours)
	}
	return ours, theirs, err
}

// start starts a supervisor, or a program that starts one, with a line as its standard input.
func (s *site) start(cmd *exec.Cmd) (*conn, error) {
	ours, theirs, err := s.connect()
	if err != nil {
		return nil, err
	}
	defer theirs.Close()
	complaint := &bytes.Buffer{}
	s.complaints = append(s.complaints, complaint)
	// The supervisor's environment can be read from inside, so it holds nothing of the user's.
	cmd.Stdin, cmd.Stderr, cmd.Dir, cmd.Env = theirs, complaint, "/", s.tag.AddTo(nil)
	if cmd.SysProcAttr == nil {
		cmd.SysProcAttr = &syscall.SysProcAttr{}
	}
	cmd.SysProcAttr.Setsid = true
	started := make(chan error)
	s.supervisors.Go(func() {
		// Bubblewrap dies with the thread that started it.
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		err := cmd.Start()
		if started <- err; err == nil {
			_ = cmd.Wait() // A supervisor that ends early shows as a closed line.
		}
	})
	return ours, <-started
}

// startEach starts the supervisors one by one, for a way that cannot put them in the same sandbox.
func (s *site) startEach(command func(online bool) *exec.Cmd) (err error) {
	if s.online, err = s.start(command(true)); err == nil && s.split() {
		s.offline, err = s.start(command(false))
	}
	return err
}

func (s *site) reaped() bool { return slices.ContainsFunc(s.lines, (*conn).hungUp) }

func (s *site) run(ctx context.Context, spec process.Spec, online bool) (process.Exit, error) {
	supervisor := s.online
	if s.offline != nil && !online {
		supervisor = s.offline
		if s.wasOnline && s.bridge == nil {
			s.bridge = newBridge(s.tag, s.offline)
		}
		s.bridge.update()
	}
	s.wasOnline = s.wasOnline || online
	job := job{Argv: spec.Argv, Dir: spec.Dir, Env: spec.Env, Timeout: int64(spec.Timeout), Tag: spec.Tag, Linger: spec.Linger}
	var files []*os.File
	for n, stream := range []any{spec.Stdin, spec.Stdout, spec.Stderr} {
		if file, ok := stream.(*os.File); ok {
			job.Streams[n], files = true, append(files, file)
		}
	}
	var answer reply
	err := supervisor.send(request{Job: &job}, files...)
	if err == nil {
		sent := make(chan struct{})
		stop := context.AfterFunc(ctx, func() {
			defer close(sent)
			_ = supervisor.send(request{Cancel: true}) // A supervisor that has gone needs no telling.
		})
		if _, err = supervisor.receive(&answer); !stop() {
			<-sent // Any later, it would cancel the next job.
		}
	}
	switch {
	case ctx.Err() != nil:
		return answer.Exit, ctx.Err()
	case err != nil:
		return answer.Exit, fmt.Errorf("the process that isolates %s was ended: %w", spec.Argv[0], err)
	}
	return answer.Exit, answer.err()
}

func (s *site) close() {
	s.bridge.close()
	for _, line := range s.lines {
		line.close()
	}
	s.supervisors.Wait()
}
