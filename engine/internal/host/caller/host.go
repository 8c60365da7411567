package caller

import (
	"fmt"
	"io/fs"
	"os"

	"github.com/autocode/autocode/controller"
	"github.com/autocode/autocode/engine/internal/host/config"
	"github.com/autocode/autocode/events"
)

// Host is engine.Host, which documents its fields.
type Host struct {
	Env       []string
	Providers map[string][]string
	Observer  Observer
	Outputs   []fs.FileInfo
}

// Environ is the environment for agents, checks and the search for the user's folders.
func (h Host) Environ() []string {
	if h.Env != nil {
		return h.Env
	}
	return os.Environ()
}

// Getenv looks a name up in that environment.
func (h Host) Getenv(name string) string { return config.Getenv(h.Environ())(name) }

// Observer is engine.Observer, which documents its fields. Any of them may be nil.
type Observer struct {
	Event    func(events.Event, controller.State)
	Calling  func(call string)
	Usage    func(events.Usage)
	Checking func(events.Check)
	Checked  func(events.Receipt)
	Progress func(work string, files int, bytes int64)
	Notice   func(string)
	Warning  func(string)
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
