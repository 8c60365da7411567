package team

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/autocode/autocode/engine/internal/host/caller"
	"github.com/autocode/autocode/engine/internal/host/sealed"
	"github.com/autocode/autocode/engine/internal/run/rundir"
	"github.com/autocode/autocode/engine/internal/tools/archive"
	"github.com/autocode/autocode/engine/internal/tree/git"
	"github.com/autocode/autocode/engine/internal/tree/replica"
)

const (
	// refPrefix begins each pushed ref, and fileName is the one file of its commit.
	refPrefix = "refs/autocode/"
	fileName  = "recording.zip"
	// maxPushed is the size of the largest file that is pushed or pulled. Hosts warn of larger ones, or refuse them.
	maxPushed = 50_000_000
	// seenFile, in a store, is a cache of its [seenRefs].
	seenFile = "summary-refs"
)

func refName(branch, id string) string { return refPrefix + plainName(branch) + "-" + id }

// seenRefs says what became of each ref, by its remote's name and its own.
type seenRefs map[string]seenRef

type seenRef struct {
	// ID is the object that the ref named.
	ID string
	// Name is the import that it became or, if it was pushed from here, one of its sessions.
	Name string
	// Why says why that object can never be imported, so that it is not downloaded again.
	Why string
}

func seenKey(remote git.Remote, ref string) string { return remote.Name + " " + ref }

func loadSeen(store string) seenRefs {
	seen := seenRefs{}
	sealed.LoadCache(filepath.Join(store, seenFile), &seen)
	return seen
}

func (s seenRefs) save(store string) {
	_ = sealed.SaveCache(filepath.Join(store, seenFile), s) // Without it the next pull only fetches more.
}

// PullOptions say from where to pull.
type PullOptions struct {
	ImportOptions
	// Remote is the name of one. The default is the one that Git would fetch from.
	Remote string
	// Branch, if set, takes only the histories that were pushed from a branch of that name.
	Branch string
}

// A puller imports the refs of one remote.
type puller struct {
	*importer
	git.Quarantine
	seen   seenRefs
	opener archive.Opener
}

// Pull imports each history that was pushed to a remote and is not here yet. It names and skips a ref that cannot be imported.
func Pull(ctx context.Context, options PullOptions, host caller.Host) (_ Arrivals, err error) {
	remote, err := git.FindRemote(ctx, options.Workspace, options.Remote, false)
	if err != nil {
		return Arrivals{}, err
	}
	refs, err := remote.Refs(ctx, refPrefix)
	if options.Branch != "" {
		refs = slices.DeleteFunc(refs, func(ref git.Ref) bool {
			return ref.Name != refName(options.Branch, ref.Name[strings.LastIndexByte(ref.Name, '-')+1:])
		})
	}
	if err != nil || len(refs) == 0 {
		return Arrivals{[]Imported{}, []Skipped{}}, err
	}
	i, err := newImporter(ctx, options.ImportOptions, host)
	if err != nil {
		return Arrivals{}, err
	}
	defer func() { err = errors.Join(err, i.close(ctx)) }()
	p := &puller{importer: i, Quarantine: git.Quarantine{Remote: remote}, seen: loadSeen(i.store)}
	if refs = p.news(refs); len(refs) == 0 {
		return i.Arrivals, nil
	}
	if err := i.payloads.Hold(); err != nil {
		return i.Arrivals, err
	}
	p.opener = archive.Opener{Kept: i.payloads.Pack(), Hashes: git.Hashes{}}
	folder, err := replica.TempDir()
	if err != nil {
		return i.Arrivals, err
	}
	defer func() { err = errors.Join(err, replica.RemoveAll(folder)) }()
	defer p.seen.save(i.store)
	if p.Quarantine, err = remote.NewQuarantine(ctx, folder); err == nil {
		err = p.pull(ctx, refs)
	}
	return i.Arrivals, err
}

// news returns the refs that must be fetched.
func (p *puller) news(refs []git.Ref) (news []git.Ref) {
	here := map[string]bool{}
	for _, folder := range []string{rundir.ImportsFolder, rundir.SessionsFolder} {
		if dir, err := os.Open(filepath.Join(p.store, folder)); err == nil {
			names, _ := dir.Readdirnames(0) // What cannot be listed is fetched again.
			for _, name := range names {
				here[name] = true
			}
			dir.Close()
		}
	}
	for _, ref := range refs {
		switch seen := p.seen[seenKey(p.Remote, ref.Name)]; {
		case seen.ID == ref.ID && seen.Why != "":
			p.Skipped = append(p.Skipped, Skipped{ref.Name, seen.Why})
		case seen.ID != ref.ID || !here[seen.Name]:
			news = append(news, ref)
		}
	}
	return news
}

// pull fetches refs together. If that fails while the remote still answers, it halves them until it has the one at fault.
func (p *puller) pull(ctx context.Context, refs []git.Ref) error {
	if failure := p.Fetch(ctx, refs); failure != nil {
		if _, err := p.Refs(ctx, refPrefix); err != nil {
			return err
		} else if len(refs) == 1 {
			return p.skip(ctx, refs[0].Name, fmt.Errorf("it cannot be fetched: %w", failure))
		}
		if err := p.pull(ctx, refs[:len(refs)/2]); err != nil {
			return err
		}
		return p.pull(ctx, refs[len(refs)/2:])
	}
	for _, ref := range refs {
		if err := p.skip(ctx, ref.Name, p.addRef(ctx, ref)); err != nil {
			return err
		}
	}
	return nil
}

func (p *puller) addRef(ctx context.Context, ref git.Ref) error {
	key, path := seenKey(p.Remote, ref.Name), filepath.Join(p.Folder, fileName)
	folder, err := p.copyOut(ctx, ref, path)
	why := map[error]string{git.ErrNoFile: "it is not a history that `autocode push` made", git.ErrTooLarge: "it is larger than the limit of 50 MB"}
	for cause, text := range why {
		if errors.Is(err, cause) {
			p.seen[key] = seenRef{ref.ID, p.seen[key].Name, text}
			return errors.New(text)
		}
	}
	if err != nil {
		return err
	}
	h, err := p.opener.Open(ctx, path, folder)
	if err != nil {
		return err
	}
	defer h.Close()
	name, err := p.add(ctx, h, Imported{From: p.Name, Ref: ref.Name})
	if err != nil {
		return err
	}
	older := p.seen[key].Name
	if p.seen[key] = (seenRef{ID: ref.ID, Name: name}); older == "" {
		return nil
	}
	return p.removeReplaced(ctx, older, name)
}

// copyOut writes a ref's file to a path, and returns the repository that has the commit on which it begins.
func (p *puller) copyOut(ctx context.Context, ref git.Ref, path string) (repository string, err error) {
	file, err := os.Create(path)
	if err != nil {
		return "", localError{err}
	}
	base, err := p.CopyFile(ctx, ref.ID, fileName, maxPushed, file)
	if err := errors.Join(err, file.Close()); err != nil {
		return "", err
	}
	// The remote sends nothing of a commit that a partial clone has, though that may lack its files.
	if p.Partial {
		if _, absent := git.ResolveCommit(ctx, p.Workspace, string(base)); absent == nil {
			return p.Workspace, git.Fetch(ctx, p.Workspace, base)
		}
	}
	return p.Folder, nil
}
