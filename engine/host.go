package engine

import (
	"context"
	"io/fs"

	"github.com/autocode/autocode/controller"
	"github.com/autocode/autocode/engine/internal/host/caller"
	"github.com/autocode/autocode/engine/internal/host/shell"
	"github.com/autocode/autocode/engine/internal/host/spelling"
	"github.com/autocode/autocode/engine/internal/supply/live"
	"github.com/autocode/autocode/engine/internal/supply/session"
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

// Observer is told what a run is doing. Any field may be nil. Calls can come from
// several goroutines at once, and must not call back into the run.
type Observer struct {
	// Event follows each event that is journalled, with the state after it.
	Event func(events.Event, controller.State)
	// Calling and Usage tell of a working agent's current tool call, and its usage so far.
	Calling func(call string)
	Usage   func(events.Usage)
	// Checking and Checked tell of each check as it starts and ends.
	Checking func(events.Check)
	Checked  func(events.Receipt)
	// Progress comes now and then during long work on files.
	Progress func(work string, files int, bytes int64)
	// Notice is a choice that was made for the user, and Warning something that may surprise them later.
	Notice  func(string)
	Warning func(string)
}

func (h Host) inner() caller.Host {
	return caller.Host{Env: h.Env, Providers: h.Providers, Observer: caller.Observer(h.Observer), Outputs: h.Outputs}
}

// Health is how one part of the set-up stands.
type Health string

// The states of health.
const (
	HealthOK Health = "ok"
	// HealthAbsent is something optional that is not there.
	HealthAbsent Health = "absent"
	// HealthWarning is something that may not work.
	HealthWarning Health = "warning"
	// HealthBroken is something that is there, or is needed, and does not work.
	HealthBroken Health = "broken"
)

// Diagnosis is one thing that [Doctor] examined.
type Diagnosis struct {
	Subject string `json:"subject"`
	Health  Health `json:"health"`
	Detail  string `json:"detail"`
}

// Doctor reports what is installed, configured and usable for runs in a workspace. It calls no model.
func Doctor(ctx context.Context, workspace string, host Host) []Diagnosis {
	all := convert(live.Doctor(ctx, workspace, host.inner()), func(d live.Diagnosis) Diagnosis {
		return Diagnosis{d.Subject, Health(d.Health), d.Detail}
	})
	if worktree, err := session.At(workspace, host.inner()); err == nil {
		for _, report := range worktree.Examine() {
			health := HealthOK
			if report.Broken {
				health = HealthBroken
			} else if report.Absent {
				health = HealthAbsent
			}
			all = append(all, Diagnosis{report.Subject, health, report.Detail})
		}
	}
	return all
}

// CommandLine returns a line that a person can paste into a shell to run argv.
func CommandLine(argv ...string) string { return shell.Join(argv) }

// Nearest returns the known word that is nearest to a misspelt one, or "" if none is near.
func Nearest(word string, known []string) string { return spelling.Nearest(word, known) }

// convert gives each of an inner package's values the public type.
func convert[Inner, Public any](items []Inner, public func(Inner) Public) (converted []Public) {
	for _, item := range items {
		converted = append(converted, public(item))
	}
	return converted
}
