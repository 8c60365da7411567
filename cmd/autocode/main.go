package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"runtime/debug"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/autocode/autocode/cmd/autocode/internal/term"
	"github.com/autocode/autocode/cmd/autocode/internal/ui"
	"github.com/autocode/autocode/engine"
	"github.com/autocode/autocode/refusal"
)

// An exitCode, returned as an error, ends the command with nothing more to say.
type exitCode int

const (
	exitError   exitCode = 1
	exitUsage   exitCode = 2
	exitRefused exitCode = 3
	exitWaiting exitCode = 4
)

func (c exitCode) Error() string { return fmt.Sprintf("exit status %d", int(c)) }

// A usageError is a command line that cannot be right, whatever is on disk.
type usageError struct{ error }

func usagef(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

func main() {
	if isHook(os.Args[1:]) {
		runHook(os.Args[2:])
		return
	}
	paceCollector()
	a := &app{Terminal: term.New(os.Stdin, os.Stdout, os.Stderr)}
	// A reader that has gone away must not kill a run in the middle of a dispatch.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	err := recovering(func() error { return a.execute(os.Args[1:]) })
	a.Status(nil)
	a.EndPaging()
	offerRetry(refusal.As(err), a.command, os.Args[1:])
	os.Exit(int(a.conclude(err)))
}

// recovering turns a panic into an error, so that no stack trace reaches a user.
func recovering(work func() error) (err error) {
	defer func() {
		if fault := recover(); fault != nil {
			err = fmt.Errorf("internal error: %v. Please report it; AUTOCODE_TRACE=1 shows where it arose", fault)
			if os.Getenv("AUTOCODE_TRACE") != "" {
				debug.PrintStack()
			}
		}
	}()
	return work()
}

// untilSignal returns a context that ends at one of the signals. Another one, a moment later, kills at once.
// It listens until the process ends, because undoing that would only slow every command down.
func untilSignal(signals ...os.Signal) context.Context {
	// Listening for a signal would undo the `nohup` that ignores it.
	signals = slices.DeleteFunc(signals, func(s os.Signal) bool { return s == syscall.SIGHUP && signal.Ignored(s) })
	if len(signals) == 0 {
		return context.Background()
	}
	ctx, stop := signal.NotifyContext(context.Background(), signals...)
	context.AfterFunc(ctx, func() { time.AfterFunc(time.Second, stop) })
	return ctx
}

// untilInterrupted gives up on work that has not ended a moment after its context did. The process must then exit,
// so this is only for work that leaves nothing to clean up. It reaches what no context does, such as a write to a full pipe.
func untilInterrupted(ctx context.Context, work func() error) error {
	done := make(chan error, 1)
	go func() { done <- recovering(work) }()
	select {
	case err := <-done:
		return err
	case <-ctx.Done():
	}
	select {
	case err := <-done:
		return err
	case <-time.After(200 * time.Millisecond):
		return ctx.Err()
	}
}

// apartFrom returns err, unless all that it reports is the one cause.
func apartFrom(cause, err error) error {
	if cause == nil || !errors.Is(err, cause) {
		return err
	}
	switch wrapper := err.(type) { //nolint:errorlint // This walks the tree of errors itself.
	case interface{ Unwrap() []error }:
		var others []error
		for _, part := range wrapper.Unwrap() {
			others = append(others, apartFrom(cause, part))
		}
		return errors.Join(others...)
	case interface{ Unwrap() error }:
		if errors.Is(wrapper.Unwrap(), cause) && apartFrom(cause, wrapper.Unwrap()) != nil {
			return err
		}
	}
	return nil
}

// conclude says what went wrong, and turns it into an exit status.
func (a *app) conclude(err error) exitCode {
	// The command's own outcome stands, whatever became of its output. Lost output makes a success
	// a failure, unless the reader chose to stop, as `head` does.
	lost := a.Out.Failure()
	if errors.Is(lost, syscall.EPIPE) {
		err, lost = apartFrom(lost, err), nil
	}
	if err = apartFrom(lost, err); err == nil {
		err = lost
	} else if lost != nil {
		a.warn(lost.Error())
	}
	if code, silent := errors.AsType[exitCode](err); silent || err == nil {
		return code
	}
	if refused := refusal.As(err); refused != nil {
		switch {
		case a.json:
			ui.WriteJSON(a.Err, ui.RefusalJSON(refused))
		case a.replaying:
			ui.PrintRefusal(a.Err, err)
		default:
			ui.PrintRefusalOutsideReplay(a.Err, err)
		}
		return exitRefused
	}
	code, name, message := exitError, "ERROR", err.Error()
	var paths []string
	if conflict, ok := errors.AsType[*engine.ConflictError](err); ok {
		name, paths = "CONFLICT", conflict.Paths
	} else if _, usage := errors.AsType[usageError](err); usage {
		code, name = exitUsage, "USAGE"
		message += "\nSee `" + strings.TrimSpace("autocode help "+a.command) + "`."
	} else if errors.Is(err, context.Canceled) {
		message = strings.Replace(message, context.Canceled.Error(), "interrupted", 1)
	}
	if a.json {
		ui.WriteJSON(a.Err, struct {
			Code    string   `json:"code"`
			Message string   `json:"message"`
			Paths   []string `json:"paths,omitempty"`
		}{name, message, paths})
	} else {
		a.Err.Printf("%s %s\n", a.Err.Paint(term.Red, "autocode:"), term.Block("", message))
	}
	return code
}
