package caller

import (
	"fmt"
	"io/fs"
	"os"

	"github.com/autocode/autocode/controller"
	"github.com/autocode/autocode/engine/internal/host/environ"
	"github.com/autocode/autocode/events"
)

// Host is what the calling program lends to a run. The zero value uses this
// process's environment and the user's configuration, and reports nothing.
type Host struct {
	// Env replaces this process's environment for agents, checks and the search for the user's configuration.
	Env []string
	// Providers adds command providers to those of the user's configuration.
	Providers map[string][]string
	Observer  Observer
	// Outputs are the files to which the program writes its own output. One that lies in the workspace is never source.
	Outputs []fs.FileInfo
}

// Environ is the environment for agents, checks and the search for the user's folders.
func (h Host) Environ() []string {
	if h.Env != nil {
		return h.Env
	}
	return os.Environ()
}

// Getenv looks a name up in that environment.
func (h Host) Getenv(name string) string { return environ.Get(h.Environ(), name) }

// Observer is told what a run is doing. Any field may be nil. Calls can come from
// several goroutines at once, and must not call back into the run.
type Observer struct {
	// Event follows each event that is journalled, with the state after it.
	Event func(events.Event, controller.State)
	// Calling and Usage tell of a working agent's current tool call, and its usage so far.
	Calling func(call string)
	Usage   func(events.Usage)
	// Preparing tells of each command of a set-up as it starts.
	Preparing func(command string)
	// Checking and Checked tell of each check as it starts and ends.
	Checking func(events.Check)
	Checked  func(events.Receipt)
	// Progress comes now and then during long work on files.
	Progress func(work string, files int, bytes int64)
	// Notice is a choice that was made for the user, and Warning something that may surprise them later.
	Notice  func(string)
	Warning func(string)
}

// Tell calls one of an observer's functions, unless that is nil.
func Tell[T any](observe func(T), value T) {
	if observe != nil {
		observe(value)
	}
}

// Warn tells of something that may surprise the user later.
func (o Observer) Warn(format string, args ...any) { Tell(o.Warning, fmt.Sprintf(format, args...)) }

// Working returns the function that reports the progress of one piece of work, such as "capturing".
func (o Observer) Working(work string) func(files int, bytes int64) {
	return func(files int, bytes int64) {
		if o.Progress != nil {
			o.Progress(work, files, bytes)
		}
	}
}
