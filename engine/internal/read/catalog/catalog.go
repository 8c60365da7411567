package catalog

import (
	"cmp"
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/autocode/autocode/engine/internal/host/caller"
	"github.com/autocode/autocode/engine/internal/host/fsutil"
	"github.com/autocode/autocode/engine/internal/read/history"
	"github.com/autocode/autocode/engine/internal/run/rundir"
	"github.com/autocode/autocode/engine/internal/supply/session"
	"github.com/autocode/autocode/engine/internal/supply/turnlog"
	"github.com/autocode/autocode/events"
	"github.com/autocode/autocode/refusal"
)

// Entry sums up one of a workspace's runs.
type Entry struct {
	Name    string    `json:"name"`
	Dir     string    `json:"run_dir"`
	Created time.Time `json:"created"`
	// Status is empty for a run that cannot be opened, and Problem then says why.
	Status  history.Status `json:"status"`
	Problem string         `json:"problem,omitempty"`
	// Size is in bytes.
	Size  int64  `json:"size"`
	Brief string `json:"brief"`
	// Agent is set for a session, whose Size leaves out the payloads that it shares with others.
	Agent string `json:"agent,omitempty"`
	// From is set for a recording that was imported or pulled.
	From string `json:"from,omitempty"`

	// active is when a session was last added to, and when a task run was created.
	active time.Time
	// summary is set for a session or an import that can be read.
	summary           *session.Summary
	session, imported bool
}

// Catalog knows the task runs in a workspace, and the sessions of its repository.
type Catalog struct {
	workspace string
	// recorded is nil if the user has no state folder.
	recorded *session.Workspace
	// about, if it has any paths, hides each import that changed none of them.
	about []string
}

// Of returns the catalog of a workspace.
func Of(workspace string, host caller.Host) (Catalog, error) {
	workspace, err := fsutil.ExistingFolder(workspace)
	if err != nil {
		return Catalog{}, err
	}
	worktree, _ := session.At(workspace, host) // With no state folder there are no sessions, and there are still task runs.
	return Catalog{workspace: workspace, recorded: worktree}, nil
}

// taskRuns lists the task runs without opening them, newest first.
func (c Catalog) taskRuns() (entries []Entry, err error) {
	runs, err := rundir.Runs(c.workspace)
	for _, run := range runs {
		entries = append(entries, Entry{Name: filepath.Base(run.Dir), Dir: run.Dir, Created: run.Created, active: run.Created})
	}
	return entries, err
}

// sessions describes the sessions, on every core, with the latest activity first.
func (c Catalog) sessions(ctx context.Context) []Entry {
	if c.recorded == nil {
		return nil
	}
	return describeAll(ctx, c.recorded.Sessions(), true)
}

// describeAll describes sessions, or else imports.
func describeAll(ctx context.Context, dirs []string, sessions bool) []Entry {
	entries := make([]Entry, len(dirs))
	onEveryCore(len(dirs), func(n int) {
		entry := Entry{Name: filepath.Base(dirs[n]), Dir: dirs[n], session: sessions, imported: !sessions}
		if entry.imported {
			entry.From = ArrivalOf(entry.Dir).From
		}
		if summary, err := session.Summarize(ctx, entry.Dir, false); err == nil {
			if entry.imported { // Even one that ends with an undo is no record of one that was made here.
				summary.Target = history.Position{}
			}
			entry.Created, entry.active, entry.summary = summary.Created, summary.Active, &summary
			entry.Status, entry.Brief, entry.Agent, entry.Size = summary.Status, summary.Brief, summary.Agent, summary.Size
		} else if info, statErr := lastWritten(entry.Dir); statErr == nil {
			entry.Created, entry.active, entry.Problem = info.ModTime(), info.ModTime(), problemOf(err)
		}
		entries[n] = entry
	})
	// One with neither a summary nor a problem was pruned meanwhile.
	return latestFirst(slices.DeleteFunc(entries, func(entry Entry) bool { return entry.active.IsZero() }))
}

// onEveryCore calls work for each index below count.
func onEveryCore(count int, work func(n int)) {
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for n := range count {
		group.Go(func() error { work(n); return nil })
	}
	_ = group.Wait() // No work fails.
}

func latestFirst(entries []Entry) []Entry {
	slices.SortStableFunc(entries, func(a, b Entry) int { return cmp.Compare(b.order(), a.order()) })
	return entries
}

func problemOf(err error) string {
	if refused := refusal.As(err); refused != nil {
		return refused.Message
	}
	return err.Error()
}

// List describes the task runs, sessions and imports, newest first. A damaged one is listed with its problem.
func (c Catalog) List(ctx context.Context) ([]Entry, error) {
	runs, err := c.taskRuns()
	for n := range runs {
		runs[n].Size = fsutil.FolderSize(runs[n].Dir)
		if err := runs[n].describe(); err != nil {
			runs[n].Problem = problemOf(err)
		}
	}
	return latestFirst(append(runs, c.recordedAnywhere(ctx)...)), err
}

// describe fills in what a task run's journal says.
func (e *Entry) describe() error {
	saved, err := history.Open(e.Dir)
	if err != nil {
		return err
	}
	defer saved.Close()
	standing, err := saved.Standing()
	if err != nil {
		return err
	} else if standing.Mismatch != nil {
		return standing.Mismatch
	}
	if _, err := rundir.LoadFacts(e.Dir); err != nil {
		return err
	}
	e.Status, e.Brief = standing.Status, saved.Created().Brief
	return nil
}

// lastWritten describes the part of a session's folder that hooks change, and readers do not.
func lastWritten(dir string) (fs.FileInfo, error) {
	if info, err := os.Stat(filepath.Join(dir, turnlog.Folder)); err == nil {
		return info, nil
	}
	return os.Stat(dir)
}

// order places an entry's latest activity.
func (e Entry) order() events.Order {
	if e.summary != nil {
		return e.summary.Order
	}
	return events.OrderAt(e.active)
}
