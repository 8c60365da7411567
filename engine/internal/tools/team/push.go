package team

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/dustin/go-humanize"

	"github.com/autocode/autocode/engine/internal/host/caller"
	"github.com/autocode/autocode/engine/internal/host/shell"
	"github.com/autocode/autocode/engine/internal/read/catalog"
	"github.com/autocode/autocode/engine/internal/read/history"
	"github.com/autocode/autocode/engine/internal/read/stitch"
	"github.com/autocode/autocode/engine/internal/supply/session"
	"github.com/autocode/autocode/engine/internal/tools/share"
	"github.com/autocode/autocode/engine/internal/tree/git"
	"github.com/autocode/autocode/engine/internal/tree/replica"
	"github.com/autocode/autocode/events"
)

// PushOptions say what [Push] sends, and where.
type PushOptions struct {
	Workspace string
	// Range is A..B. The default is HEAD since the remote's default branch.
	Range string
	// Remote is the name of one. The default is the one that Git would push to.
	Remote string
	// Share says what goes into the file. Its Out is not used.
	Share share.Options
	// Confirm, if set, sees what would be sent, and stops that by returning an error. DryRun stops there in any case.
	Confirm func(Pushed) error
	DryRun  bool
}

// Pushed is what [Push] sends.
type Pushed struct {
	share.Shared
	Remote string `json:"remote"`
	Ref    string `json:"ref"`
	Range  string `json:"range"`
	// Size is that of the file, in bytes.
	Size  int64        `json:"size"`
	Turns []PushedTurn `json:"turns"`
	// Sent is false after a dry run.
	Sent bool `json:"sent"`
}

// PushedTurn is one of the turns that go.
type PushedTurn struct {
	Position history.Position `json:"position"`
	Prompt   string           `json:"prompt"`
}

// Push shares a range, and puts the file under one ref of a remote. Pushing the same work again replaces that ref.
func Push(ctx context.Context, options PushOptions, host caller.Host) (pushed Pushed, err error) {
	remote, err := git.FindRemote(ctx, options.Workspace, options.Remote, true)
	if err != nil {
		return pushed, err
	}
	if pushed.Remote, pushed.Range = remote.Name, options.Range; pushed.Range == "" {
		trunk, err := remote.DefaultBranch(ctx)
		if err != nil {
			return pushed, err
		}
		pushed.Range = trunk + "..HEAD"
	}
	known, err := catalog.Of(options.Workspace, host)
	if err != nil {
		return pushed, err
	}
	r, err := stitch.OfRange(ctx, known, pushed.Range, host)
	if err != nil {
		return pushed, err
	}
	defer func() { err = errors.Join(err, r.History.Close()) }()
	if !remote.Has(ctx, r.Base) { // The ref would take it there, with all commits before it.
		return pushed, fmt.Errorf("%s begins on commit %.12s, which is on no branch of %s; push that with Git first, or name a range that begins on one", pushed.Range, r.Base, remote.Name)
	}
	folder, err := replica.TempDir()
	if err != nil {
		return pushed, err
	}
	defer func() { err = errors.Join(err, replica.RemoveAll(folder)) }()
	options.Share.Out = filepath.Join(folder, fileName)
	if err := pushed.prepare(ctx, r, options.Share, host); err != nil {
		return pushed, err
	}
	if options.Confirm != nil {
		err = options.Confirm(pushed)
	}
	if err == nil && !options.DryRun {
		err = pushed.send(ctx, r, remote, options.Share.Out, host)
	}
	return pushed, err
}

// prepare writes the file, and describes it.
func (p *Pushed) prepare(ctx context.Context, r *stitch.Range, options share.Options, host caller.Host) (err error) {
	p.Shared, err = share.Range(ctx, r, options, host)
	if p.Path = ""; err != nil {
		return err
	}
	info, err := os.Stat(options.Out)
	if err != nil {
		return err
	} else if p.Size = info.Size(); p.Size > maxPushed {
		return fmt.Errorf("the history takes %s, and a push may take 50 MB, so nothing was sent; drop large files with --without GLOB, or send a file: %s",
			humanize.Bytes(uint64(p.Size)), shell.Join([]string{"autocode", "share", p.Range, "--out", "../history.zip"}))
	}
	turns, err := r.History.Turns(ctx, 0)
	for _, turn := range history.JoinTurns(turns) {
		p.Turns = append(p.Turns, PushedTurn{history.ParsePosition(turn.Notes.Position), turn.Prompt})
	}
	if err != nil {
		return err
	}
	workspace, err := session.At(r.History.Workspace, host)
	if err != nil {
		return err
	}
	// An amend or a rebase keeps all three, while another person, or later work on a branch of the same name, gets another ref.
	first := r.Commits[len(r.Commits)-1]
	id := events.Sum(fmt.Appendln(nil, filepath.Base(workspace.Store()), first.Authored.Unix(), p.Turns[0].Position))
	p.Ref = refName(cmp.Or(r.Branch, "detached"), id.Short())
	return nil
}

func (p *Pushed) send(ctx context.Context, r *stitch.Range, remote git.Remote, file string, host caller.Host) error {
	message := fmt.Sprintf("History of %.12s..%.12s\n\nRecording %s", r.Base, r.Tip, p.Digest)
	id, err := git.CommitFile(ctx, remote.Dir, file, fileName, message, r.Base, r.Commits[0].Time)
	if err == nil {
		err = remote.Push(ctx, id, p.Ref)
	}
	if err != nil {
		return fmt.Errorf("push %s to %s: %w", p.Ref, remote.Name, err)
	}
	p.Sent = true
	if workspace, err := session.At(remote.Dir, host); err == nil && workspace.Store() != "" {
		seen := loadSeen(workspace.Store())
		seen[seenKey(remote, p.Ref)] = seenRef{ID: string(id), Name: r.Turns[0].Name}
		seen.save(workspace.Store())
	}
	return nil
}
