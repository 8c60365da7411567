package checks

import (
	"context"

	"github.com/autocode/autocode/engine/internal/checks/dependencies"
	"github.com/autocode/autocode/engine/internal/secret"
	"github.com/autocode/autocode/engine/internal/tree/git"
	"github.com/autocode/autocode/engine/internal/tree/source"
	"github.com/autocode/autocode/events"
)

// Notes remember enough of a run's earlier rounds to note the next one's conditions cheaply. The zero value is ready to use.
type Notes struct {
	viewer git.Viewer
	times  timeLog
}

func (n *Notes) conditions(ctx context.Context, r Round) (noted events.Conditions, err error) {
	created, known := r.State.Created, r.Secrets()
	if noted.Dependencies, err = NoteDependencies(r.Root, r.Store, created.Workdir, r.State.Source, r.Env, known); err != nil {
		return noted, err
	}
	if !r.State.Rules.NoteSettings {
		noted.Variables = nil
	}
	// A session's hooks capture its files, so this process has yet to learn their times and what lies beside them.
	if created.Workflow == events.WorkflowSession {
		if _, err := r.Tree.Capture(ctx, r.State.Source); err != nil {
			return noted, err
		}
	}
	for _, name := range r.Tree.LeftOut() {
		noted.LeftOut = append(noted.LeftOut, known.Mask(name))
	}
	if noted.Times, err = n.times.next(r.Store, r.History, r.State.Source, r.Tree.TimeOrder()); err != nil || !git.IsRepository(r.Root) {
		return noted, err
	}
	checkout := git.Checkout{Dir: r.Root, Store: r.Store, Source: r.State.Source, NoteSettings: r.State.Rules.NoteSettings}
	if created.Git != nil {
		checkout.Base = created.Git.Head
	}
	if checkout.Exclude, err = source.NewGlobs(created.Policy.Exclude); err != nil {
		return noted, err
	}
	if noted.Git, err = n.viewer.View(ctx, checkout); err == nil {
		err = noted.Validate()
	}
	if err != nil && ctx.Err() == nil {
		noted.Git = nil
		r.Warn("a replay's checks will not see what Git shows here: %v", err)
	}
	return noted, ctx.Err()
}

// NoteDependencies returns what is installed in a workspace that holds the tree, for checks that get env.
func NoteDependencies(root string, store source.Payloads, workdir string, tree events.Digest, env []string, known *secret.Set) (events.Dependencies, error) {
	noted, err := dependencies.Note(dependencies.Workspace{Root: root, Store: store, Source: tree, Workdir: workdir}, env)
	for n, install := range noted.Installs {
		noted.Installs[n].Command = known.Mask(install.Command)
	}
	return noted, err
}
