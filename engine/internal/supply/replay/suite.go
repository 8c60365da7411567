package replay

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/autocode/autocode/engine/internal/host/fsutil"
	"github.com/autocode/autocode/engine/internal/read/history"
	"github.com/autocode/autocode/engine/internal/run/rundir"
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

// ExposureOf lists the commands of all the recordings. One that cannot be read is refused in its turn.
func ExposureOf(paths []string, s Supplies) Exposure {
	all := s.Exposing(nil)
	for _, path := range paths {
		h, err := archive.Open(context.Background(), path)
		if err != nil {
			continue
		}
		commands, _ := s.Commands(h)
		all.Commands = append(all.Commands, commands...)
		h.Close()
	}
	slices.Sort(all.Commands)
	all.Commands = slices.Compact(all.Commands)
	return all
}

// isRecording also accepts one that has lost its manifest, so that it is refused and not passed over.
func isRecording(dir string) bool {
	has := func(name string) bool { return fsutil.Exists(filepath.Join(dir, name)) }
	return has(history.ManifestName) || has("events.jsonl") && has("payloads.pack")
}
