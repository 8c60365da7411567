package engine

import (
	"context"

	"github.com/autocode/autocode/engine/internal/run/rundir"
	"github.com/autocode/autocode/engine/internal/sandbox/isolation"
	"github.com/autocode/autocode/engine/internal/supply/replay"
	"github.com/autocode/autocode/engine/internal/tools/debug"
)

// Export says what [History.Export] wrote.
type Export = replay.Exported

// Export writes a recording into a new directory: the events, the payloads that they name, and nothing else.
// Source that a saved run's pack has lost is recovered, if its exact bytes are still somewhere in the workspace.
func (h *History) Export(ctx context.Context, dir string, host Host) (Export, error) {
	return replay.Export(ctx, h.inner, dir, host)
}

// Supplies are what a recording's checks need and did not bring along.
type Supplies = replay.Supplies

// Exposing returns how commands will run on a history with these supplies.
func (h *History) Exposing(commands []string, supplies Supplies, host Host) Exposure {
	return supplies.For(host, h.inner).Exposing(commands)
}

// Trust makes a recording count as this user's own from now on, so that only [Verify] and [Share] put it in the sandbox unasked.
func (h *History) Trust(host Host) error { return isolation.Trust(host, h.inner.Digest()) }

// Copy puts a File from outside, such as a .env, at a Path in the workspace. It is never source.
type Copy = rundir.Copy

// ReplayOptions say where and how to replay.
type ReplayOptions = replay.Options

// Exposure is the part of a recording that will run on this machine.
type Exposure = replay.Exposure

// Replay verifies a history and creates a run that follows it. A saved run is exported
// first. Call [TaskRun.Advance] to replay; the history is no longer needed by then.
func Replay(ctx context.Context, history *History, options ReplayOptions, host Host) (*TaskRun, error) {
	started, err := replay.Launch{Original: history.inner, Host: host, Options: options}.Start(ctx)
	return newTaskRun(started, history.inner.Given, err)
}

// ForkOptions say where a fork leaves its history, and how it goes on.
type ForkOptions struct {
	// Before is the dispatch to do anew, such as build#2. Given a tool step such as
	// build#2.7, that dispatch starts from the tree just before the step.
	Before string
	// Message, if set, is a new instruction for the agent that starts there.
	Message string
	// Into, Supplies and Confirm are as in [ReplayOptions]. Without Into, the fork gets a new workspace in the user's state folder.
	Into string
	// FinalChecks takes every round before the fork as it was recorded. The fork's own last round is its proof.
	FinalChecks bool
	Supplies
	Confirm func(Exposure) error
	Roles   []RoleChange
}

// Fork creates a run that replays a history up to a dispatch, with fresh checks,
// and goes on live from there. Call [TaskRun.Advance] to do both.
func Fork(ctx context.Context, history *History, options ForkOptions, host Host) (*TaskRun, error) {
	started, err := debug.Fork(ctx, replay.Launch{
		Original: history.inner, Host: host, Roles: options.Roles, Message: options.Message,
		Options: replay.Options{Into: options.Into, FinalChecks: options.FinalChecks, Supplies: options.Supplies, Confirm: options.Confirm},
	}, options.Before)
	return newTaskRun(started, history.inner.Given, err)
}

// Suite is a set of recordings to replay as tests.
type Suite = replay.Suite

// TestResult is how one recording replayed.
type TestResult = replay.TestResult

// Test replays each of a suite's recordings in a scratch workspace, and returns the
// results in the order of the paths. A path with no recording is an error, and an empty shard is not.
func Test(ctx context.Context, suite Suite, host Host) ([]TestResult, error) {
	return replay.Test(ctx, suite, host)
}
