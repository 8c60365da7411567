package engine

import (
	"context"
	"errors"
	"path/filepath"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/autocode/autocode/engine/internal/host/caller"
	"github.com/autocode/autocode/engine/internal/run/rundir"
	"github.com/autocode/autocode/engine/internal/sandbox/isolation"
	"github.com/autocode/autocode/engine/internal/supply/replay"
	"github.com/autocode/autocode/engine/internal/tools/debug"
	"github.com/autocode/autocode/engine/internal/tree/replica"
	"github.com/autocode/autocode/events"
)

// Export says what [History.Export] wrote.
type Export struct {
	// Manifest is the path of the recording's recording.json.
	Manifest string        `json:"manifest"`
	Digest   events.Digest `json:"recording_sha256"`
	// Secrets lists what looks secret in the recording. Source, check commands and ids are never masked.
	Secrets []Match `json:"secrets"`
	// NamesAuthor says that the recording holds a Git commit, with its author, committer and message.
	NamesAuthor bool `json:"names_author"`
}

// Export writes a recording into a new directory: the events, the payloads that they name, and nothing else.
// Source that a saved run's pack has lost is recovered, if its exact bytes are still somewhere in the workspace.
func (h *History) Export(ctx context.Context, dir string, host Host) (Export, error) {
	done, err := replay.Export(ctx, h.inner, dir, host.inner())
	return Export{done.Manifest, done.Digest, convert(done.Secrets, matchOf), done.NamesAuthor}, err
}

// Supplies are what a recording's checks need and did not bring along.
type Supplies struct {
	// Setup, if not nil, takes the place of the recorded set-up command.
	Setup  *string
	CopyIn []Copy
	// PassEnv names the secrets that stay in the checks' environment.
	PassEnv []string
	// Allow lists paths that the checks may use though they are in the original workspace, or hidden by the sandbox.
	Allow []string
	// Sandbox lets set-up and checks write only the workspace and read no credential. It gives
	// checks no network but loopback, unless Network is set. Where there is none, the error is [ErrNoSandbox].
	Sandbox, Network bool
}

// Copy puts a File from outside, such as a .env, at a Path in the workspace. It is never source.
type Copy = rundir.Copy

// ReplayOptions say where and how to replay.
type ReplayOptions struct {
	// Into is WORKSPACE/.autocode/runs/NAME, in a workspace that is absent or empty.
	Into string
	// RecordedChecks makes the replay a simulation, which runs nothing and proves nothing.
	RecordedChecks bool
	// FinalChecks takes every round but the last as it was recorded. The last alone is the proof of the final tree.
	FinalChecks bool
	// Expect, if set, is the only digest that the recording may have.
	Expect *events.Digest
	Supplies
	// Confirm, if set, is shown what will run, after the recording is verified and
	// before anything is created. Its error stops the replay. A simulation does not call it.
	Confirm func(Exposure) error
}

// Exposure is the part of a recording that will run on this machine.
type Exposure struct {
	Commands []string
	// AgentSettings are files in the tree that configure the agents which a fork starts.
	AgentSettings []string
	// Sandbox says that the commands run in one, and Network that checks have the network. A set-up always has it.
	Sandbox, Network bool
}

func innerConfirm(confirm func(Exposure) error) func(replay.Exposure) error {
	if confirm == nil {
		return nil
	}
	return func(exposure replay.Exposure) error { return confirm(Exposure(exposure)) }
}

// Replay verifies a history and creates a run that follows it. A saved run is exported
// first. Call [TaskRun.Advance] to replay; the history is no longer needed by then.
func Replay(ctx context.Context, history *History, options ReplayOptions, host Host) (*TaskRun, error) {
	launch := replay.Launch{
		Original: history.inner, Host: host.inner(), Origin: events.Origin{Kind: events.OriginFresh},
		Into: options.Into, Expect: options.Expect, FinalChecks: options.FinalChecks,
		Supplies: replay.Supplies(options.Supplies), Confirm: innerConfirm(options.Confirm),
	}
	if options.RecordedChecks {
		launch.Origin.Kind, launch.Supplies = events.OriginRecorded, replay.Supplies{} // Nothing runs, so nothing is needed.
	}
	started, err := launch.Start(ctx)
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
		Original: history.inner, Host: host.inner(), Roles: options.Roles, Message: options.Message, FinalChecks: options.FinalChecks,
		Into: options.Into, Supplies: replay.Supplies(options.Supplies), Confirm: innerConfirm(options.Confirm),
	}, options.Before)
	return newTaskRun(started, history.inner.Given, err)
}

// Suite is a set of recordings to replay as tests.
type Suite struct {
	// Paths are recordings, or folders with recordings anywhere below them.
	Paths []string
	// Jobs is how many replay at once. The default is 1.
	Jobs int
	// Shard, from 1, picks one of Shards parts of the recordings. Zero takes all.
	Shard, Shards int
	// RecordedChecks, FinalChecks, Supplies and Confirm are as in [ReplayOptions]. Confirm is asked once, for all.
	RecordedChecks bool
	FinalChecks    bool
	Supplies
	Confirm func(Exposure) error
	// Tested, if set, is told of each result as it comes, by one goroutine at a time.
	Tested func(TestResult)
}

// TestResult is how one recording replayed.
type TestResult struct {
	Path     string
	Duration time.Duration
	// View is the replay's last. Err is nil if the recorded outcome was reproduced.
	View View
	Err  error
}

// Test replays each of a suite's recordings in a scratch workspace, and returns the
// results in the order of the paths. A path with no recording is an error, and an empty shard is not.
func Test(ctx context.Context, suite Suite, host Host) ([]TestResult, error) {
	paths, err := replay.Recordings(suite.Paths, suite.Shard, suite.Shards)
	if err != nil {
		return nil, err
	}
	if !suite.RecordedChecks {
		if _, err := isolation.Ask(suite.Allow, suite.Sandbox, suite.Network); err != nil {
			return nil, err
		}
	}
	if suite.Confirm != nil && !suite.RecordedChecks {
		if err := suite.Confirm(Exposure(replay.ExposureOf(paths, replay.Supplies(suite.Supplies)))); err != nil {
			return nil, err
		}
	}
	var (
		results = make([]TestResult, len(paths))
		workers errgroup.Group
		telling sync.Mutex
	)
	workers.SetLimit(max(1, suite.Jobs))
	for n, path := range paths {
		workers.Go(func() error {
			began := time.Now()
			view, err := suite.replay(ctx, path, host)
			if ctx.Err() != nil {
				return ctx.Err()
			}
			results[n] = TestResult{Path: path, Duration: time.Since(began), View: view, Err: err}
			telling.Lock()
			defer telling.Unlock()
			caller.Tell(suite.Tested, results[n])
			return nil
		})
	}
	return results, workers.Wait()
}

func (s Suite) replay(ctx context.Context, path string, host Host) (view View, err error) {
	if err := ctx.Err(); err != nil {
		return view, err
	}
	history, err := OpenHistory(path)
	if err != nil {
		return view, err
	}
	defer history.Close()
	return replayInScratch(ctx, history, ReplayOptions{RecordedChecks: s.RecordedChecks, FinalChecks: s.FinalChecks, Supplies: s.Supplies}, host)
}

// replayInScratch replays to the end in a workspace that it removes again, and returns the last view.
func replayInScratch(ctx context.Context, history *History, options ReplayOptions, host Host) (view View, err error) {
	workspace, err := replica.TempDir()
	if err != nil {
		return view, err
	}
	defer func() { err = errors.Join(err, replica.RemoveAll(workspace)) }()
	options.Into = filepath.Join(rundir.RunsDir(workspace), "test")
	run, err := Replay(ctx, history, options, host)
	if err != nil {
		return view, err
	}
	defer func() { err = errors.Join(err, run.Close()) }()
	if err = run.Advance(ctx); ctx.Err() != nil {
		return view, ctx.Err()
	}
	view, statusErr := run.Status(ctx)
	return view, errors.Join(err, statusErr)
}
