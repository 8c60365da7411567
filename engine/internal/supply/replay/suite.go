package replay

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/autocode/autocode/engine/internal/host/caller"
	"github.com/autocode/autocode/engine/internal/host/fsutil"
	"github.com/autocode/autocode/engine/internal/read/history"
	"github.com/autocode/autocode/engine/internal/run/rundir"
	"github.com/autocode/autocode/engine/internal/sandbox/isolation"
	"github.com/autocode/autocode/engine/internal/tools/archive"
	"github.com/autocode/autocode/journal"
)

// Recordings lists the recordings at or below the paths. Shard, from 1, picks one of that many parts, and zero takes all.
func Recordings(paths []string, shard, shards int) (found []string, err error) {
	if shard < 0 || shard > shards {
		return nil, fmt.Errorf("there is no shard %d of %d", shard, shards)
	}
	for _, path := range paths {
		below, err := recordingsBelow(path)
		if err != nil {
			return nil, err
		}
		if len(below) == 0 {
			return nil, fmt.Errorf("there is no recording below %s", path)
		}
		found = append(found, below...)
	}
	if len(found) == 0 {
		return nil, errors.New("a suite needs a path")
	}
	slices.Sort(found)
	found = slices.Compact(found)
	if shard == 0 {
		return found, nil
	}
	var picked []string
	for n := shard - 1; n < len(found); n += shards {
		picked = append(picked, found[n])
	}
	return picked, nil
}

func recordingsBelow(top string) (found []string, err error) {
	info, err := os.Stat(top)
	switch {
	case err != nil:
		return nil, err
	case !info.IsDir() && info.Name() == history.ManifestName:
		return []string{filepath.Dir(top)}, nil
	case !info.IsDir() || journal.IsRun(top):
		return []string{top}, nil
	}
	// The trailing separator makes the walk follow top itself, if that is a link.
	err = filepath.WalkDir(top+string(filepath.Separator), func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.Name() == ".git" || entry.Name() == rundir.Home:
			if entry.IsDir() {
				return filepath.SkipDir
			}
		case !entry.Type().IsRegular() && isRecording(path), filepath.Ext(path) == ".zip" && archive.IsShared(path):
			found = append(found, filepath.Clean(path))
		}
		return nil
	})
	return found, err
}

// exposuresOf lists the commands of all the recordings: those that run with no sandbox, and those that run in one.
// A recording that cannot be read is refused in its turn.
func exposuresOf(ctx context.Context, paths []string, s Supplies, host caller.Host) (all []Exposure) {
	commands := map[bool][]string{}
	for _, path := range paths {
		h, err := archive.Open(ctx, path)
		if err != nil {
			continue
		}
		own, _ := s.Commands(h)
		confined := s.For(host, h).Sandbox
		commands[confined] = append(commands[confined], own...)
		h.Close()
	}
	for _, s.Sandbox = range []bool{false, true} {
		if listed, some := commands[s.Sandbox]; some {
			slices.Sort(listed)
			all = append(all, s.Exposing(slices.Compact(listed)))
		}
	}
	return all
}

// isRecording also accepts one that has lost its manifest, so that it is refused and not passed over.
func isRecording(dir string) bool {
	has := func(name string) bool { return fsutil.Exists(filepath.Join(dir, name)) }
	return has(history.ManifestName) || has("events.jsonl") && has("payloads.pack")
}

// Suite is a set of recordings to replay as tests.
type Suite struct {
	// Paths are recordings, or folders with recordings anywhere below them.
	Paths []string
	// Jobs is how many replay at once. The default is 1.
	Jobs int
	// Shard, from 1, picks one of Shards parts of the recordings. Zero takes all.
	Shard, Shards int
	// RecordedChecks, FinalChecks, Supplies and Confirm are as in [Options]. Confirm is asked once for all that run in the sandbox, and once for the rest.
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
	View history.View
	Err  error
}

// Test replays each of a suite's recordings in a scratch workspace, and returns the
// results in the order of the paths. A path with no recording is an error, and an empty shard is not.
func Test(ctx context.Context, suite Suite, host caller.Host) ([]TestResult, error) {
	paths, err := Recordings(suite.Paths, suite.Shard, suite.Shards)
	if err != nil {
		return nil, err
	}
	if !suite.RecordedChecks {
		if _, err := isolation.Ask(suite.Allow, suite.Sandbox, suite.Network); err != nil {
			return nil, err
		}
	}
	if suite.Confirm != nil && !suite.RecordedChecks {
		for _, exposure := range exposuresOf(ctx, paths, suite.Supplies, host) {
			if err := suite.Confirm(exposure); err != nil {
				return nil, err
			}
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

func (s Suite) replay(ctx context.Context, path string, host caller.Host) (view history.View, err error) {
	if err := ctx.Err(); err != nil {
		return view, err
	}
	h, err := archive.Open(ctx, path)
	if err != nil {
		return view, err
	}
	defer h.Close()
	return Scratch{Options: Options{RecordedChecks: s.RecordedChecks, FinalChecks: s.FinalChecks, Supplies: s.Supplies}}.Replay(ctx, h, host)
}
