package socket

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"github.com/autocode/autocode/events"
)

// Variable names, in an agent's environment, the socket on which its dispatch takes marks and hooks.
const Variable = "AUTOCODE_MARK_SOCKET"

// A mark's caller sends the label and closes its side. The reply is this, or what went wrong.
const marked = "ok"

// A hook's caller sends the agent's name and the hook's input instead, each after a NUL, which no label holds.
const separator = "\x00"

// HookHandler takes what the named agent gave to a hook, and returns once the tree is captured.
type HookHandler func(agent string, input []byte) error

// Listener takes marks and hooks.
type Listener struct {
	dir      string
	listener net.Listener
}

// Listen opens a socket in a private folder. The caller owes a Close.
func Listen(mark func(label string) error, hook HookHandler) (*Listener, error) {
	// A socket's path is limited to about 100 bytes, which a deep TMPDIR would exceed.
	parent := os.TempDir()
	if len(parent) > 60 {
		parent = "/tmp"
	}
	dir, err := os.MkdirTemp(parent, "autocode-mark-")
	if err != nil {
		return nil, err
	}
	listener, err := net.Listen("unix", filepath.Join(dir, "socket"))
	if err != nil {
		return nil, errors.Join(err, os.Remove(dir))
	}
	go func() {
		for {
			caller, err := listener.Accept()
			if err != nil {
				return
			}
			go answer(caller, mark, hook)
		}
	}()
	return &Listener{dir: dir, listener: listener}, nil
}

func answer(caller net.Conn, mark func(string) error, hook HookHandler) {
	defer caller.Close()
	err := caller.SetReadDeadline(time.Now().Add(time.Minute))
	sent, readErr := io.ReadAll(io.LimitReader(caller, events.MaxOutputLine))
	if err = errors.Join(err, readErr); err == nil {
		if parts := bytes.SplitN(sent, []byte(separator), 3); len(parts) == 3 {
			err = hook(string(parts[1]), parts[2])
		} else {
			err = mark(string(sent))
		}
	}
	reply := marked
	if err != nil {
		reply = err.Error()
	}
	_, _ = io.WriteString(caller, reply) // A caller that has gone needs no reply.
}

// Variable is the NAME=VALUE that lets a process find the listener.
func (l *Listener) Variable() string { return Variable + "=" + l.listener.Addr().String() }

// Close stops taking marks.
func (l *Listener) Close() error { return errors.Join(l.listener.Close(), os.RemoveAll(l.dir)) }

// SendHook is [Send] for what an agent gave to a hook.
func SendHook(ctx context.Context, socket, agent string, input []byte) (bool, error) {
	if socket == "" {
		return false, nil
	}
	return Send(ctx, socket, separator+agent+separator+string(input))
}

// Send asks the dispatch that listens on socket for a mark, and waits for it.
// It reports false if nothing listens there.
func Send(ctx context.Context, socket, label string) (bool, error) {
	if socket == "" {
		return false, nil
	}
	dispatch, err := net.DialUnix("unix", nil, &net.UnixAddr{Name: socket, Net: "unix"})
	if errors.Is(err, syscall.ENOENT) || errors.Is(err, syscall.ECONNREFUSED) {
		return false, nil
	} else if err != nil {
		return false, fmt.Errorf("reach the recording: %w", err)
	}
	defer dispatch.Close()
	defer context.AfterFunc(ctx, func() { dispatch.Close() })()
	_, err = io.WriteString(dispatch, label)
	if err := errors.Join(err, dispatch.CloseWrite()); err != nil {
		return false, fmt.Errorf("reach the recording: %w", err)
	}
	reply, err := io.ReadAll(dispatch)
	switch {
	case err != nil:
		return false, fmt.Errorf("wait for the mark: %w", err)
	case len(reply) > 0 && string(reply) != marked:
		return false, fmt.Errorf("capture the tree: %s", reply)
	}
	return len(reply) > 0, nil
}
