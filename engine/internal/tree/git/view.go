package git

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/autocode/autocode/engine/internal/tree/source"
	"github.com/autocode/autocode/events"
)

// Head returns the commit that the repository of dir is on, or "" before the first.
func Head(ctx context.Context, dir string) (events.CommitID, error) {
	id, err := output(unfiltered(ctx, dir, "rev-parse", "--quiet", "--verify", "HEAD^{commit}"))
	if err != nil && !absent(err) {
		return "", fmt.Errorf("read HEAD in %s: %w", dir, err)
	}
	return events.CommitID(strings.TrimSpace(string(id))), nil
}

// Checkout is a working tree that has just been captured.
type Checkout struct {
	Dir    string
	Store  source.Payloads
	Source events.Digest
	// Base is the commit that the run began on, if there was one.
	Base events.CommitID
	// Exclude matches paths that must not reach the store, even from Git's objects.
	Exclude source.Globs
	// NoteSettings is the switch of that name in the run's rules.
	NoteSettings bool
}

// Viewer notes what Git would show of one checkout. While neither the index nor a ref has
// changed, that takes one call of Git, however many files there are. The zero value is ready to use.
type Viewer struct {
	refs  string
	index os.FileInfo
	view  *events.GitView
}

// View stores the trees of the view that it returns. The caller must not change that.
func (v *Viewer) View(ctx context.Context, c Checkout) (*events.GitView, error) {
	// This fails before the first commit, when there is little to save.
	refs, _ := output(unfiltered(ctx, c.Dir, "rev-parse", "--git-path", "index", "HEAD", "--tags", "--symbolic-full-name", "HEAD", "--tags"))
	path, _, _ := strings.Cut(string(refs), "\n")
	if !filepath.IsAbs(path) {
		path = filepath.Join(c.Dir, path)
	}
	index, _ := os.Stat(path)
	if v.view != nil && v.refs == string(refs) && sameFile(v.index, index) {
		return v.view, nil
	}
	view, err := c.view(ctx)
	if err != nil {
		return nil, fmt.Errorf("see what Git shows in %s: %w", c.Dir, err)
	}
	v.refs, v.index, v.view = string(refs), index, view
	return view, nil
}

// sameFile reports whether a file is there, and was neither replaced nor written between two looks.
func sameFile(a, b os.FileInfo) bool {
	return os.SameFile(a, b) && a.Size() == b.Size() && a.ModTime().Equal(b.ModTime())
}

func (c Checkout) view(ctx context.Context) (*events.GitView, error) {
	head, err := Head(ctx, c.Dir)
	if err != nil {
		return nil, err
	}
	view := &events.GitView{Branch: strings.TrimPrefix(ask(ctx, c.Dir, "symbolic-ref", "--quiet", "HEAD"), "refs/heads/")}
	view.IgnoresModes = c.NoteSettings && ask(ctx, c.Dir, "config", "--bool", "core.fileMode") == "false"
	trees := &treeNoter{Checkout: c, blobs: blobReader{dir: c.Dir}}
	defer trees.blobs.close()
	if err := trees.index(ctx, view); err != nil || head == "" {
		return view, err
	}
	if view.Head, err = trees.commit(ctx, head); err != nil {
		return nil, err
	}
	if c.Base != "" && c.Base != head {
		if ahead, unknown := strconv.Atoi(ask(ctx, c.Dir, "rev-list", "--count", "--first-parent", string(c.Base+".."+head), "--")); unknown == nil {
			view.Ahead = min(max(ahead, 1), events.MaxCommits)
			if view.Base, err = trees.commit(ctx, c.Base); err != nil {
				return nil, err
			}
		}
	}
	view.Tags = tagsOf(ctx, c.Dir, head)
	return view, ctx.Err()
}

// ask returns what Git prints, or nothing. Its way to say that HEAD is detached, or that there is no such tag or commit, is to fail.
func ask(ctx context.Context, dir string, args ...string) string {
	printed, _ := output(unfiltered(ctx, dir, args...))
	return strings.ToValidUTF8(strings.TrimSpace(string(printed)), "_")
}

// tagsOf returns the tags of a view whose HEAD is the commit.
func tagsOf(ctx context.Context, dir string, commit events.CommitID) (tags []events.GitTag) {
	nearest, found := described(ask(ctx, dir, "describe", "--long", "--tags", string(commit)))
	if !found {
		return nil
	}
	annotated, found := described(ask(ctx, dir, "describe", "--long", string(commit)))
	if annotated.Name != nearest.Name {
		tags = append(tags, nearest)
	}
	if annotated.Annotated = true; found {
		tags = append(tags, annotated)
	}
	return tags
}

// described reads the NAME-DISTANCE-gID of git describe --long.
func described(text string) (tag events.GitTag, found bool) {
	words := strings.Split(text, "-")
	if len(words) < 3 {
		return tag, false
	}
	distance, err := strconv.Atoi(words[len(words)-2])
	return events.GitTag{Name: strings.Join(words[:len(words)-2], "-"), Distance: min(distance, events.MaxCommits)}, err == nil
}

// index notes the index in the view, and learns which blobs the workspace holds.
func (n *treeNoter) index(ctx context.Context, view *events.GitView) (err error) {
	if n.files, err = filesOf(n.Store, n.Source); err != nil {
		return err
	}
	status, err := output(Command(ctx, n.Dir, "status", "--porcelain", "-z", "--untracked-files=no", "--no-renames", "--ignore-submodules=all"))
	if err != nil {
		return err
	}
	// The second letter of a line compares the file on disk with the index.
	unstaged := map[string]byte{}
	for line := range strings.SplitSeq(string(status), "\x00") {
		if len(line) > 3 && line[1] != ' ' {
			unstaged[line[3:]] = line[1]
		}
	}
	listing, err := output(unfiltered(ctx, n.Dir, "ls-files", "-z", "--stage"))
	if err != nil {
		return err
	}
	var staged []listed
	n.clean = make(map[string]listed, len(n.files))
	for _, entry := range parseListing(listing, 1) {
		_, captured := n.files[entry.path]
		switch state := unstaged[entry.path]; {
		case len(staged) > 0 && staged[len(staged)-1].path == entry.path: // A conflict counts by its first stage.
		case entry.mode == gitlink && utf8.ValidString(entry.path):
			view.Submodules = append(view.Submodules, events.Submodule{Path: entry.path, Commit: events.CommitID(entry.id)})
		case state == 'A' && captured && utf8.ValidString(entry.path):
			view.Intended = append(view.Intended, entry.path)
		case state == 0:
			n.clean[entry.path] = entry
			fallthrough
		default:
			staged = append(staged, entry)
		}
	}
	view.Index, err = n.tree(ctx, staged)
	return err
}
