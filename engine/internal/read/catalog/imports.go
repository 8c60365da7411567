package catalog

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/autocode/autocode/engine/internal/host/fsutil"
	"github.com/autocode/autocode/engine/internal/host/sealed"
	"github.com/autocode/autocode/engine/internal/read/credit"
	"github.com/autocode/autocode/engine/internal/read/history"
	"github.com/autocode/autocode/engine/internal/run/rundir"
	"github.com/autocode/autocode/engine/internal/tree/git"
	"github.com/autocode/autocode/events"
	"github.com/autocode/autocode/journal"
	"github.com/autocode/autocode/refusal"
)

// Arrival is what an import's [rundir.ArrivalFile] holds.
type Arrival struct {
	// From is the signer, or else the file or remote.
	From string
	At   time.Time
	// Named says that the import has the name that its session had, by which undos name their targets.
	Named bool
}

// imports lists the folders of the recordings that came from elsewhere.
func (c Catalog) imports() (dirs []string) {
	if !c.hasImports() {
		return nil
	}
	parent := filepath.Join(c.recorded.Store(), rundir.ImportsFolder)
	entries, _ := os.ReadDir(parent) // What cannot be listed is left out, as with sessions.
	for _, entry := range entries {
		if entry.IsDir() && !strings.HasPrefix(entry.Name(), ".") {
			dirs = append(dirs, filepath.Join(parent, entry.Name()))
		}
	}
	return dirs
}

// About returns a catalog whose log reads only the imports that changed a file, under any name that Git knows it to have had.
func (c Catalog) About(ctx context.Context, path string) Catalog {
	if c.hasImports() {
		c.about = append(git.FormerNames(ctx, c.workspace, path), path)
	}
	return c
}

func (c Catalog) importsAbout(ctx context.Context) (dirs []string) {
	if len(c.about) == 0 {
		return c.imports()
	}
	wanted := markSet{}
	for _, path := range c.about {
		wanted.add(credit.PathMark(path))
	}
	for _, entry := range c.index(ctx).with(wanted) {
		if entry.imported {
			dirs = append(dirs, entry.Dir)
		}
	}
	return dirs
}

// hasImports reports whether anything was ever imported or pulled.
func (c Catalog) hasImports() bool {
	return c.recorded != nil && c.recorded.Store() != "" && fsutil.Exists(filepath.Join(c.recorded.Store(), rundir.ImportsFolder))
}

// recordedAnywhere describes the sessions and the imports, with the latest activity first.
func (c Catalog) recordedAnywhere(ctx context.Context) []Entry {
	return latestFirst(append(c.sessions(ctx), describeAll(ctx, c.imports(), false)...))
}

// ArrivalOf says where the import in dir came from. It never returns an empty From, since that is what sets an import apart.
func ArrivalOf(dir string) Arrival {
	arrival := Arrival{From: "elsewhere", At: time.Now()}
	sealed.Load(filepath.Join(dir, rundir.ArrivalFile), &arrival)
	return arrival
}

// adopt marks the turns of an import. None can claim to be later than its arrival, or to take back a turn that was recorded here.
func adopt(turns []Turn, arrival Arrival) {
	for n := range turns {
		turn := &turns[n]
		turn.Origin, turn.Worktree, turn.Here = arrival.From, "", false
		turn.nameless = !arrival.Named && turn.Notes.Position == ""
		turn.Order = min(turn.Order, events.OrderAt(arrival.At)-events.Order(n))
	}
}

// Identity is the same for a turn in every recording that holds it, also in one that was redacted.
type Identity struct {
	agent string
	at    int64
	order events.Order
}

// IdentityOf returns a turn's.
func IdentityOf(turn history.Turn) Identity {
	return Identity{turn.Agent, turn.At.UnixMilli(), turn.Notes.Order}
}

// compactImports gives back the space of all that no import names.
func (c Catalog) compactImports(ctx context.Context) error {
	if !c.hasImports() {
		return nil
	}
	store, err := journal.OpenStore(filepath.Join(c.recorded.Store(), rundir.ImportsFolder))
	if err != nil {
		return err
	}
	defer store.Close()
	listing, listed := history.NewListing(store.Pack()), map[events.Digest]bool{}
	return store.Compact(ctx, func(keep func(events.Ref)) error {
		for _, dir := range c.imports() {
			recording, err := journal.OpenRecording(dir)
			if err == nil && !listed[recording.Digest()] {
				listed[recording.Digest()], err = true, listing.AddEvents(recording.Events())
			}
			if recording != nil {
				recording.Close()
			}
			if err != nil && refusal.As(err) == nil && fsutil.Exists(dir) { // What only a damaged one names is given up.
				return err
			}
		}
		for _, payload := range listing.Payloads {
			keep(payload.Ref)
		}
		return ctx.Err()
	})
}

// isBetterCopy prefers the copy that was recorded here, then the fullest, then one whose undos can be found.
func isBetterCopy(turn, other *Turn) bool {
	if turn.Origin == "" || other.Origin == "" {
		return other.Origin != ""
	}
	return len(turn.Calls) > len(other.Calls) || len(turn.Calls) == len(other.Calls) && other.nameless && !turn.nameless
}

// withoutCopies keeps one of each turn that several recordings hold.
func withoutCopies(turns []Turn) []Turn {
	identify := func(turn *Turn) Identity { return IdentityOf(turn.Turn) }
	if !slices.ContainsFunc(turns, func(turn Turn) bool { return turn.Origin != "" }) {
		return turns
	}
	best := map[Identity]*Turn{}
	for n := range turns {
		turn := &turns[n]
		if other := best[identify(turn)]; other == nil || isBetterCopy(turn, other) {
			best[identify(turn)] = turn
		}
	}
	var kept []Turn
	for n, turn := range turns {
		if turn.Origin == "" || best[identify(&turn)].Dir == turn.Dir {
			kept = append(kept, turns[n])
		}
	}
	return kept
}
