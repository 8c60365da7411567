package engine

import (
	"context"

	"github.com/autocode/autocode/engine/internal/host/caller"
	"github.com/autocode/autocode/engine/internal/host/shell"
	"github.com/autocode/autocode/engine/internal/host/spelling"
	"github.com/autocode/autocode/engine/internal/supply/live"
	"github.com/autocode/autocode/engine/internal/supply/session"
)

// Host is what the calling program lends to a run. The zero value uses this
// process's environment and the user's configuration, and reports nothing.
type Host = caller.Host

// Observer is told what a run is doing. Any field may be nil. Calls can come from
// several goroutines at once, and must not call back into the run.
type Observer = caller.Observer

// Health is how one part of the set-up stands.
type Health = caller.Health

// The states of health.
const (
	HealthOK = caller.Healthy
	// HealthAbsent is something optional that is not there.
	HealthAbsent = caller.Absent
	// HealthWarning is something that may not work.
	HealthWarning = caller.Doubtful
	// HealthBroken is something that is there, or is needed, and does not work.
	HealthBroken = caller.Broken
)

// Diagnosis is one thing that [Doctor] examined.
type Diagnosis = caller.Diagnosis

// Doctor reports what is installed, configured and usable for runs in a workspace. It calls no model.
func Doctor(ctx context.Context, workspace string, host Host) []Diagnosis {
	all := live.Doctor(ctx, workspace, host)
	if repository, err := session.At(workspace, host); err == nil {
		all = append(all, repository.Examine()...)
		if report := repository.TrimReport(); report != "" {
			all = append(all, Diagnosis{Subject: "history", Health: HealthWarning, Detail: report})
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
