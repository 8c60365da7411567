package sandbox

import (
	"context"
	"errors"
	"net/netip"
	"os"
	"syscall"
	"time"

	"github.com/autocode/autocode/engine/internal/host/environ"
	"github.com/autocode/autocode/engine/internal/sandbox/process"
)

// The only argument of this program when it is run again.
const (
	// asSupervisor runs commands inside a sandbox that is already set up.
	asSupervisor = "--autocode-sandbox-supervisor"
	// asBuilder makes the sandbox first.
	asBuilder = "--autocode-sandbox-builder"
)

// init is the main function of a supervisor. Go runs it on the first thread and keeps it there,
// which matters because Linux gives up privileges thread by thread.
func init() {
	if len(os.Args) != 2 || os.Args[1] != asSupervisor && os.Args[1] != asBuilder {
		return
	}
	parent, err := connOn(os.Stdin)
	if err != nil {
		syscall.Exit(2)
	}
	if os.Args[1] == asBuilder {
		build(parent)
	} else {
		supervise(parent)
	}
	syscall.Exit(0)
}

// A request to a supervisor has one field set. A Canary and a Job get a reply.
type request struct {
	Canary *canary
	Job    *job
	// Cancel ends the job that is running, if one is.
	Cancel bool
	// Listen comes with a line, over which the supervisor hands out each connection to that address.
	Listen netip.AddrPort
}

// A job is a [process.Spec] on its way to a supervisor.
type job struct {
	Argv, Env []string
	Dir       string
	// Timeout is in nanoseconds.
	Timeout int64
	Tag     process.Tag
	Linger  bool
	// Streams says which of input, output and errors come with the request as files.
	Streams [3]bool
}

type reply struct {
	Exit    process.Exit
	Failure string
	// Errno is the system's error within the failure, if there is one.
	Errno syscall.Errno
	// Unlayered lists the folders over which a builder could put no layer.
	Unlayered []string
}

func (r reply) err() error {
	if r.Failure == "" {
		return nil
	}
	return failure{r.Failure, r.Errno}
}

// A failure is a supervisor's error, as far as it can be told to another process.
type failure struct {
	text  string
	errno syscall.Errno
}

func (f failure) Error() string { return f.text }
func (f failure) Unwrap() error { return f.errno }

func (r reply) with(err error) reply {
	if err != nil {
		r.Failure = err.Error()
		r.Errno, _ = errors.AsType[syscall.Errno](err)
	}
	return r
}

// supervise serves requests until the line closes. Commands start from the calling thread, and inherit its limits.
func supervise(parent *conn) {
	work := make(chan func() reply)
	go func() {
		defer close(work)
		cancel := func() {}
		for {
			var next request
			files, err := parent.receive(&next)
			switch {
			case err != nil:
				cancel()
				return
			case next.Cancel:
				cancel()
			case next.Canary != nil:
				work <- func() reply { return reply{}.with(next.Canary.verify()) }
			case next.Job != nil:
				ctx, stop := context.WithCancel(context.Background())
				cancel = stop
				work <- func() reply {
					defer stop()
					return next.Job.run(ctx, files)
				}
			default:
				handOut(next.Listen, files[0])
			}
		}
	}()
	for do := range work {
		_ = parent.send(do()) // If the parent has gone, the next receive fails.
	}
}

func (j *job) run(ctx context.Context, files []*os.File) reply {
	defer closeAll(files)
	spec := process.Spec{Argv: j.Argv, Dir: j.Dir, Env: j.Env, Timeout: time.Duration(j.Timeout), Tag: j.Tag, Linger: j.Linger}
	if j.Streams[0] {
		spec.Stdin, files = files[0], files[1:]
	}
	if j.Streams[1] {
		spec.Stdout, files = files[0], files[1:]
	}
	if j.Streams[2] {
		spec.Stderr = files[0]
	}
	// A program is looked up in this process's PATH.
	if err := os.Setenv("PATH", environ.Get(j.Env, "PATH")); err != nil {
		return reply{}.with(err)
	}
	exit, err := process.Run(ctx, spec)
	return reply{Exit: exit}.with(err)
}
