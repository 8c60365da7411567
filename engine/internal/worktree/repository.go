package worktree

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/autocode/autocode/engine/internal/git"
	"github.com/autocode/autocode/engine/internal/ignore"
)

// repository is what one Git repository says about the selection. It never changes.
type repository struct {
	// files and submodules are sorted.
	files, submodules []string
	excludes          ignore.List
	excludesText      string
	ignoreCase        bool
}

func (r *repository) hasFile(path string) bool {
	_, found := slices.BinarySearch(r.files, path)
	return found
}

func (r *repository) hasSubmodule(path string) bool {
	_, found := slices.BinarySearch(r.submodules, path)
	return found
}

func (r *repository) hasBelow(dir string) bool {
	i, _ := slices.BinarySearch(r.files, dir+"/")
	return i < len(r.files) && strings.HasPrefix(r.files[i], dir+"/")
}

// checkout follows the repository of one directory, and asks Git only when it must.
type checkout struct {
	// config is the repository's configuration, or .git itself if that leads nowhere.
	config, index watchedFile
	excludeFiles  []string
	repository    *repository
}

// watchedFile is a file of Git's, with the status under which it was last consulted.
type watchedFile struct {
	path    string
	seen    status
	settled bool
}

// changed reports whether the file may differ from when it was last asked.
func (f *watchedFile) changed(now int64) bool {
	var st unix.Stat_t
	var current status
	if unix.Stat(f.path, &st) == nil {
		current = statusOf(&st)
	}
	same := f.settled && current == f.seen
	f.seen, f.settled = current, current.settled(now)
	return !same
}

// repositoryOf returns nil for a directory that is no repository.
func (s *scan) repositoryOf(d *directory) (*repository, error) {
	if s.ignoreGit || d.item(".git") == nil || !git.IsRepository(filepath.Join(s.path, d.path)) {
		d.git = nil
		return nil, nil
	}
	if d.git == nil {
		d.git = &checkout{}
	}
	dir := filepath.Join(s.path, d.path)
	if err := d.git.update(s.ctx, dir, s.now, d.depth > 0); err != nil {
		d.git = nil
		if s.ctx.Err() != nil {
			return nil, s.ctx.Err()
		}
		return nil, fmt.Errorf("cannot tell which files Git tracks in %q: %w", dir, err)
	}
	return d.git.repository, nil
}

func (c *checkout) update(ctx context.Context, dir string, now int64, nested bool) error {
	if c.config.changed(now) {
		if err := c.locate(ctx, dir, nested); err != nil {
			return err
		}
		c.config.changed(now)
	}
	if c.repository == nil {
		return nil
	}
	next := *c.repository
	if c.index.changed(now) {
		if err := next.readIndex(ctx, dir); err != nil {
			return err
		}
		c.repository = &next
	}
	text, err := readExcludes(c.excludeFiles)
	if err == nil && text != next.excludesText {
		next.excludesText, next.excludes = text, ignore.Parse(foldCase(text, next.ignoreCase))
		c.repository = &next
	}
	return err
}

// locate starts afresh, from the repository's paths and settings.
func (c *checkout) locate(ctx context.Context, dir string, nested bool) error {
	*c = checkout{config: watchedFile{path: dir + "/.git"}}
	paths, err := ask(ctx, dir, "rev-parse", "--git-path", "index", "--git-path", "info/exclude")
	// Test fixtures and copied worktrees often have a .git that leads nowhere.
	if _, refused := errors.AsType[*exec.ExitError](err); refused && ctx.Err() == nil &&
		(nested || strings.Contains(err.Error(), "not a git repository")) {
		return nil
	} else if err != nil {
		return err
	}
	own, shared, _ := strings.Cut(strings.TrimSuffix(paths, "/info/exclude\n"), "/index\n")
	usual := cmp.Or(os.Getenv("XDG_CONFIG_HOME"), os.Getenv("HOME")+"/.config") + "/git/ignore"
	global, err := ask(ctx, dir, "config", "-z", "--type=path", "--default="+usual, "--get", "core.excludesFile")
	if err != nil {
		return err
	}
	ignoreCase, err := ask(ctx, dir, "config", "--type=bool", "--default=false", "--get", "core.ignoreCase")
	if err != nil {
		return err
	}
	absolute := func(path string) string {
		if filepath.IsAbs(path) {
			return path
		}
		return dir + "/" + path
	}
	c.config.path, c.index.path = absolute(shared+"/config"), absolute(own+"/index")
	c.excludeFiles = []string{absolute(strings.TrimSuffix(global, "\x00")), absolute(shared + "/info/exclude")}
	c.repository = &repository{ignoreCase: ignoreCase == "true\n"}
	return nil
}

func (r *repository) readIndex(ctx context.Context, dir string) error {
	r.files, r.submodules = nil, nil
	listing, err := ask(ctx, dir, "ls-files", "-z", "--stage")
	for line := range strings.SplitSeq(listing, "\x00") {
		if details, path, found := strings.Cut(line, "\t"); found {
			r.files = append(r.files, path)
			if strings.HasPrefix(details, "160000") {
				r.submodules = append(r.submodules, path)
			}
		}
	}
	slices.Sort(r.files)
	slices.Sort(r.submodules)
	return err
}

// readExcludes joins ignore files, the one of highest rank last.
func readExcludes(paths []string) (string, error) {
	var text strings.Builder
	for _, path := range paths {
		// Like Git, go on without a file that cannot be reached, as under another user's HOME.
		if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
			continue
		}
		data, err := os.ReadFile(path)
		if err != nil {
			return "", err
		}
		text.WriteString(strings.TrimPrefix(string(data), "\ufeff") + "\n")
	}
	return text.String(), nil
}

func ask(ctx context.Context, dir string, args ...string) (string, error) {
	var complaint bytes.Buffer
	cmd := git.Command(ctx, dir, args...)
	cmd.Env, cmd.Stderr = append(cmd.Environ(), "LC_ALL=C"), &complaint
	printed, err := cmd.Output()
	if errors.Is(err, exec.ErrNotFound) {
		return "", fmt.Errorf("%w; install Git", err)
	} else if err != nil {
		return "", fmt.Errorf("git %s: %.2000s (%w)", args[0], bytes.TrimSpace(complaint.Bytes()), err)
	}
	return string(printed), nil
}
