package live

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/autocode/autocode/engine/internal/checks"
	"github.com/autocode/autocode/engine/internal/host/caller"
	"github.com/autocode/autocode/engine/internal/host/config"
	"github.com/autocode/autocode/engine/internal/host/fsutil"
	"github.com/autocode/autocode/engine/internal/read/history"
	"github.com/autocode/autocode/engine/internal/run"
	"github.com/autocode/autocode/engine/internal/run/dirlock"
	"github.com/autocode/autocode/engine/internal/run/rundir"
	"github.com/autocode/autocode/engine/internal/tree/git"
	"github.com/autocode/autocode/engine/internal/tree/source"
	"github.com/autocode/autocode/events"
)

// Task is what a new run is to do, and where.
type Task struct {
	Brief string
	// Dir is where agents and checks start. It defaults to the current folder, or to Workspace if that lies elsewhere.
	Dir string
	// Workspace defaults to the nearest folder from Dir upwards with a .autocode or .git, else Dir.
	Workspace string
	Settings  config.Settings
	// Command, if set, makes this a run of the record workflow.
	Command Command
}

// Start creates a live run and captures its initial source. The supplier holds the user's own command, if there is one.
func Start(ctx context.Context, task Task, host caller.Host) (*run.Run, *Supplier, error) {
	workspace, workdir, err := task.locate(host)
	if err != nil {
		return nil, nil, err
	}
	if task.Command == nil || task.Brief != "" {
		if err := CheckText("brief", task.Brief); err != nil {
			return nil, nil, err
		}
	}
	launch, err := task.resolve(workspace, host)
	if err != nil {
		return nil, nil, err
	}
	name := cmp.Or(launch.Name, time.Now().Format("20060102-150405-")+strings.ToLower(rand.Text()[:4]))
	if !validName(name) {
		return nil, nil, fmt.Errorf("%q cannot name a run: use no slash or control character, and no dot or dash at the start", name)
	}
	draft := run.Draft{Host: host, Workspace: workspace, Dir: filepath.Join(rundir.RunsDir(workspace), name), Facts: rundir.NewFacts()}
	if draft.Lock, err = dirlock.Acquire(workspace); err != nil {
		return nil, nil, err
	}
	if err := makeRunDir(draft.Dir); err != nil {
		return nil, nil, errors.Join(err, draft.Lock.Close())
	}
	version := events.Newest()
	draft.Created = &events.RunCreated{
		Format: version.Format, Rules: version.Rules, Origin: events.Origin{Kind: events.OriginLive},
		Brief: task.Brief, Workdir: workdir, Workflow: launch.Workflow, Roles: launch.Roles, Policy: launch.Policy,
		System: caller.System,
	}
	draft.Complete = func(r *run.Run) error { return describeStart(ctx, r, draft.Created) }
	r, err := run.Create(draft)
	if err != nil {
		return nil, nil, errors.Join(err, os.RemoveAll(draft.Dir), draft.Lock.Close())
	}
	if unfit := history.Unsupported(draft.Created); unfit != nil {
		host.Observer.Warn("this run cannot be exported or replayed. %s", unfit.Message)
	}
	return r, &Supplier{run: r, command: task.Command}, nil
}

// describeStart captures the initial source, and completes the first event with what follows from it.
func describeStart(ctx context.Context, r *run.Run, created *events.RunCreated) (err error) {
	files, err := r.Files()
	if err != nil {
		return err
	}
	if created.Source, err = files.Capture(ctx, events.Digest{}); err != nil {
		return err
	}
	if workdir, err := source.Lookup(r.Pack(), created.Source, created.Workdir); err != nil {
		return err
	} else if workdir.Kind != events.Directory {
		return fmt.Errorf("%s is not part of the source, so nothing done there would be recorded; start elsewhere, or add --include", created.Workdir)
	}
	if created.Git, err = baseline(ctx, r, created); err != nil {
		return err
	}
	if created.Protected, err = history.CountProtected(r.Pack(), created); err != nil {
		return err
	} else if created.Protected == 0 && len(created.Policy.Protect) > 0 {
		r.Host.Observer.Warn("--protect matches no file of the source, so it only keeps such files from being added")
	}
	known := r.SecretsAt(created, created.Source)
	for _, name := range files.LeftOut() {
		created.LeftOut = append(created.LeftOut, known.Mask(name))
	}
	if created.Dependencies, err = checks.NoteDependencies(r.Workspace, r.Pack(), created.Workdir, created.Source, r.Host.Environ(), known); err != nil {
		return err
	}
	created.Brief = maskInput("brief", created.Brief, known, r.Host.Observer)
	created.Policy.VisualRefs = slices.Clone(created.Policy.VisualRefs)
	for n, ref := range created.Policy.VisualRefs {
		if !strings.Contains(ref, "://") && !fsutil.Exists(ref) && !fsutil.Exists(filepath.Join(r.Workspace, created.Workdir, ref)) {
			r.Host.Observer.Warn("the visual reference %s is neither a link nor a file", known.Mask(ref))
		}
		created.Policy.VisualRefs[n] = maskInput("visual reference", ref, known, r.Host.Observer)
	}
	return nil
}

// baseline keeps the commit, which names its author, only where a regression proof may need it.
func baseline(ctx context.Context, r *run.Run, created *events.RunCreated) (*events.Baseline, error) {
	if !git.IsRepository(r.Workspace) {
		return nil, nil
	}
	format, err := git.ObjectFormat(ctx, r.Workspace)
	if err != nil {
		return nil, err
	}
	baseline := &events.Baseline{ObjectFormat: format}
	if baseline.Head, err = git.Head(ctx, r.Workspace); err != nil || created.Workflow != "" && created.Workflow != events.WorkflowBugfix {
		return baseline, err
	}
	commit, err := git.PristineCommit(ctx, r.Workspace, r.Pack(), created.Source)
	if commit != nil {
		baseline.Commit, err = r.Pack().Put(commit)
	}
	return baseline, err
}

// locate returns the workspace, and the workdir within it.
func (t Task) locate(host caller.Host) (workspace, workdir string, err error) {
	dir, err := fsutil.ExistingFolder(t.Dir)
	if err != nil {
		return "", "", err
	}
	if t.Workspace != "" {
		workspace, err = fsutil.ExistingFolder(t.Workspace)
	} else {
		workspace, err = rundir.FindWorkspace(dir, host.Getenv("HOME"))
	}
	if err != nil {
		return "", "", err
	}
	workdir, err = filepath.Rel(workspace, dir)
	switch outside := err != nil || !filepath.IsLocal(workdir); {
	case outside && t.Dir == "":
		return workspace, ".", nil
	case outside:
		return "", "", fmt.Errorf("%s is not inside the workspace %s", dir, workspace)
	case !utf8.ValidString(workdir):
		return "", "", fmt.Errorf("the folder name %q is not UTF-8; start from a folder above it", workdir)
	}
	return workspace, filepath.ToSlash(workdir), nil
}

func validName(name string) bool {
	return utf8.ValidString(name) && !strings.ContainsAny(name[:1], ".-") &&
		!strings.ContainsFunc(name, func(c rune) bool { return c == '/' || unicode.IsControl(c) })
}

// makeRunDir creates a run's folder. It takes the place of one that a crash left before its first event.
func makeRunDir(dir string) error {
	if err := os.MkdirAll(filepath.Dir(dir), 0o777); err != nil {
		return err
	}
	if rundir.NeverBegan(dir) {
		if err := os.RemoveAll(dir); err != nil {
			return err
		}
	}
	err := os.Mkdir(dir, 0o700)
	if errors.Is(err, fs.ErrExist) {
		return fmt.Errorf("a run named %s exists already in %s; choose another --name, or continue it with `autocode resume`",
			filepath.Base(dir), filepath.Dir(dir))
	}
	return err
}
