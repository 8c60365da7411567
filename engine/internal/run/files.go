package run

import (
	"context"
	"errors"
	"slices"

	"github.com/autocode/autocode/engine/internal/run/rundir"
	"github.com/autocode/autocode/engine/internal/secret"
	"github.com/autocode/autocode/engine/internal/secret/masking"
	"github.com/autocode/autocode/engine/internal/supply/turnlog"
	"github.com/autocode/autocode/engine/internal/tree/replica"
	"github.com/autocode/autocode/engine/internal/tree/worktree"
	"github.com/autocode/autocode/events"
)

// Files returns the run's view of the files on disk.
func (r *Run) Files() (*worktree.Worktree, error) {
	err := r.openFiles(r.State().Created)
	return r.files, err
}

func (r *Run) openFiles(created *events.RunCreated) (err error) {
	if r.files != nil {
		return nil
	}
	selection, work := replica.Selection(created, r.Facts.CopyIn), "restoring"
	if r.followed == nil {
		selection, work = ownSelection(selection, created), "capturing"
	}
	selection.Never = append(selection.Never, r.Facts.Outputs...)
	selection.NeverFiles = r.Host.Outputs
	if r.files, err = worktree.Open(r.Workspace, r.Pack(), selection); err != nil {
		return err
	}
	r.files.OnProgress(r.Host.Observer.Working(work))
	// A recording's commands may have written anywhere, so nothing on disk vouches for a replay's files.
	if cache := rundir.CacheOf(r.Dir); cache != "" && r.followed == nil {
		r.files.LoadCache(cache)
	}
	if rules, _ := created.Version().RuleSet(); rules.KeepIgnoredOut && r.followed == nil {
		r.keptOut = rundir.Ignored(r.Dir)
		r.files.KeepOut(r.keptOut)
	}
	return nil
}

// OwnSelection says what is source among a person's own files.
func OwnSelection(created *events.RunCreated) worktree.Selection {
	return ownSelection(replica.Selection(created, nil), created)
}

// ownSelection differs from a replica's in that the person's Git settings have a say.
func ownSelection(selection worktree.Selection, created *events.RunCreated) worktree.Selection {
	selection.IgnoreGit, selection.MaxFile = false, created.Policy.MaxFile
	selection.Lenient = created.IsLenient()
	return selection
}

// NotCaptured names the first of the paths that the last capture had to leave out.
func NotCaptured(files *worktree.Worktree) (named []events.NotCaptured) {
	for _, skipped := range files.Skipped() {
		named = turnlog.AddNotCaptured(named, events.NotCaptured(skipped))
	}
	return named
}

func (r *Run) closeFiles() (err error) {
	if r.files == nil {
		return nil
	}
	// A reader leaves the run as it is, and a run that was deleted must not come back as a cache alone.
	if r.lock != nil && r.journal.Intact() {
		_ = r.files.SaveCache() // Without it, the next command is only slower.
	}
	err, r.files = r.files.Close(), nil
	return err
}

// Capture examines the disk and stores the tree that is there.
func (r *Run) Capture(ctx context.Context) (events.Digest, error) {
	files, err := r.Files()
	if err != nil {
		return events.Digest{}, err
	}
	tree, err := files.Capture(ctx, r.State().Source)
	if err != nil {
		return tree, err
	}
	return tree, errors.Join(r.rememberOutputs(), r.rememberIgnored())
}

// rememberIgnored keeps what was ignored out of the source in later commands too.
func (r *Run) rememberIgnored() error {
	if !r.State().Rules.KeepIgnoredOut || r.followed != nil {
		return nil
	}
	ignored := r.files.Ignored()
	if slices.Equal(ignored, r.keptOut) {
		return nil
	}
	if err := r.keepIntact(); err != nil {
		return err
	}
	r.keptOut = ignored
	return rundir.SaveIgnored(r.Dir, ignored)
}

// rememberOutputs keeps the caller's own output out of the source in later commands too, whose output goes elsewhere.
func (r *Run) rememberOutputs() error {
	known := len(r.Facts.Outputs)
	for _, path := range r.files.Outputs() {
		if !slices.Contains(r.Facts.Outputs, path) {
			r.Facts.Outputs = append(r.Facts.Outputs, path)
		}
	}
	if len(r.Facts.Outputs) == known {
		return nil
	}
	return r.SaveFacts()
}

// Secrets returns what to mask: the secrets of the environment, of the
// run's own local facts, and of the .env files that are left out or were copied in.
func (r *Run) Secrets() *secret.Set { return r.SecretsAt(r.State().Created, r.State().Source) }

// SecretsAt is [Run.Secrets] for a first event and a tree that the controller has yet to see.
func (r *Run) SecretsAt(created *events.RunCreated, tree events.Digest) *secret.Set {
	var leftOut []string
	if r.files != nil {
		leftOut = r.files.LeftOut()
	}
	files := append(rundir.CopiedFiles(r.Facts.CopyIn), masking.DotenvFiles(r.Pack(), r.Workspace, created.Workdir, tree, leftOut)...)
	return r.secrets.Refresh(r.Host.Environ(), r.Facts.Private(), files)
}

// SaveWritten notes what a replay has written to its workspace.
func (r *Run) SaveWritten(written rundir.Written) error {
	if err := r.keepIntact(); err != nil {
		return err
	}
	return written.Save(r.Dir)
}
