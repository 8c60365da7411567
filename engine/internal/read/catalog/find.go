package catalog

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/autocode/autocode/engine/internal/host/spelling"
	"github.com/autocode/autocode/engine/internal/run/rundir"
	"github.com/autocode/autocode/events"
	"github.com/autocode/autocode/journal"
)

// Named returns the folder of the task run, session or import with a name.
func (c Catalog) Named(name string) (string, error) {
	runs, err := rundir.Runs(c.workspace)
	if err != nil {
		return "", err
	}
	var dirs, names []string
	for _, run := range runs {
		dirs = append(dirs, run.Dir)
	}
	if c.recorded != nil {
		dirs = slices.Concat(dirs, c.recorded.Sessions(), c.imports())
	}
	for _, dir := range dirs {
		if names = append(names, filepath.Base(dir)); filepath.Base(dir) == name {
			return dir, nil
		}
	}
	advice := "`autocode runs` lists the names"
	if nearest := spelling.Nearest(name, names); nearest != "" {
		advice = fmt.Sprintf("did you mean %q?", nearest)
	}
	return "", fmt.Errorf("%s is neither a saved run nor a recording: there is no such file, run or session; %s", name, advice)
}

// Newest returns the folder of the task run that was created last, or of the session that was added to last if that is later.
func (c Catalog) Newest(ctx context.Context) (string, error) {
	runs, err := c.wholeTaskRuns()
	if err != nil {
		return "", err
	}
	return c.first(latestFirst(append(runs, c.ownSessions(ctx)...)))
}

// NewestTaskRun falls back on a session only if there is no task run.
func (c Catalog) NewestTaskRun(ctx context.Context) (string, error) {
	runs, err := c.wholeTaskRuns()
	if err != nil {
		return "", err
	} else if len(runs) == 0 {
		runs = c.ownSessions(ctx)
	}
	return c.first(runs)
}

// NewestSession returns the folder of the session in this worktree that was added to last.
func (c Catalog) NewestSession(ctx context.Context) (string, error) {
	for _, entry := range c.ownSessions(ctx) {
		if c.recorded.Holds(entry.Dir) {
			return entry.Dir, nil
		}
	}
	return "", fmt.Errorf("there is no session in %s; %s", c.workspace, c.howToRecord())
}

// ownSessions are the agents' sessions in this worktree or, if it has had none, in the repository's others.
func (c Catalog) ownSessions(ctx context.Context) []Entry {
	all := slices.DeleteFunc(c.sessions(ctx), func(entry Entry) bool { return entry.summary == nil || entry.Agent == events.ProviderAutoCode })
	if own := slices.DeleteFunc(slices.Clone(all), func(entry Entry) bool { return !c.recorded.Holds(entry.Dir) }); len(own) > 0 {
		return own
	}
	return all
}

func (c Catalog) first(entries []Entry) (string, error) {
	if len(entries) == 0 {
		return "", fmt.Errorf("there is no run in %s; start one with `autocode run`, or %s", c.workspace, c.howToRecord())
	}
	return entries[0].Dir, nil
}

// howToRecord is the next step for someone who has no session here.
func (c Catalog) howToRecord() string {
	if c.recorded != nil && c.recorded.Enabled() {
		return "start your agent anew, since recording is on here (`autocode doctor` shows whether its hooks fire)"
	}
	return "record your agent's sessions with `autocode enable`"
}

// wholeTaskRuns leaves out each folder that has no journal, such as one that was half deleted.
func (c Catalog) wholeTaskRuns() ([]Entry, error) {
	runs, err := c.taskRuns()
	return slices.DeleteFunc(runs, func(entry Entry) bool { return !journal.IsRun(entry.Dir) }), err
}
