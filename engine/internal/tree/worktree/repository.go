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

	"github.com/autocode/autocode/engine/internal/tree/git"
	"github.com/autocode/autocode/engine/internal/tree/git/gitdir"
	"github.com/autocode/autocode/engine/internal/tree/ignore"
	"github.com/autocode/autocode/events"
)

// repository is what one Git repository says about the selection. It never changes.
type repository struct {
	index        *index
	excludesText string
	ignoreCase   bool
}

// checkout follows the repository of one directory, and asks Git only when one of Git's files has changed.
type checkout struct {
	answers
	// index is nil until Git or the stat cache has told it. listing is its text, while the cache lacks that.
	index   *index
	listing *string
	// dirty says that the stat cache has other answers.
	dirty      bool
	repository *repository
}

// answers is what Git said of a repository, with the stamps under which it holds. The stat cache keeps it.
type answers struct {
	// configFiles decide the settings and paths here. Some need not exist.
	configFiles []string
	// indexFile is "" for a .git that leads nowhere.
	indexFile    string
	excludeFiles [2]string
	ignoreCase   bool

	configStamp, indexStamp, tracked events.Digest
}

// stamp returns a digest of some files' statuses, and of the variables that
// tell Git where its configuration is. It is zero if a file could still change unseen.
func stamp(now int64, dir string, files ...string) events.Digest {
	texts := slices.DeleteFunc(os.Environ(), func(variable string) bool {
		return !strings.HasPrefix(variable, "GIT_CONFIG") && !strings.HasPrefix(variable, "HOME=") && !strings.HasPrefix(variable, "XDG_CONFIG_HOME=")
	})
	slices.Sort(texts)
	texts = append(texts, dir)
	for _, file := range files {
		var st unix.Stat_t
		var current status
		if unix.Stat(file, &st) == nil {
			current = statusOf(&st)
		}
		// The times of /dev/null, which people name to have no configuration, say nothing.
		if current.kind() == 0 {
			current = status{}
		}
		if !current.settled(now) {
			return events.Digest{}
		}
		texts = append(texts, file, string(bytesOf(&current)))
	}
	return keyOf(texts...)
}

// repository returns nil for a directory that is no repository.
func (v *visit) repository() (*repository, error) {
	dir := filepath.Join(v.Worktree.path, v.path)
	if v.selection.IgnoreGit || v.item(".git") == nil || !git.IsRepository(dir) {
		v.git = nil
		return nil, nil
	}
	if v.git == nil {
		v.git = v.cache.checkout(v.path)
	}
	err := v.git.update(v.ctx, dir, v.now, v.depth > 0)
	if err == nil {
		return v.git.repository, nil
	}
	if v.ctx.Err() != nil {
		return nil, v.ctx.Err()
	}
	// A lenient scan goes on with as much as Git did say.
	err = fmt.Errorf("cannot tell which files Git tracks in %q: %w", dir, err)
	return v.git.repository, v.survive(place{v.directory, v.item(".git")}, err)
}

func (c *checkout) update(ctx context.Context, dir string, now int64, nested bool) error {
	var configErr, indexErr error
	if c.configStamp.IsZero() || c.configStamp != stamp(now, dir, c.configFiles...) {
		c.configStamp, c.indexStamp, c.dirty = events.Digest{}, events.Digest{}, true
		if configErr = c.locate(ctx, dir, nested); configErr == nil {
			c.configStamp = stamp(now, dir, c.configFiles...)
		}
	}
	if c.indexFile == "" {
		c.repository = nil
		return configErr
	}
	if current := stamp(now, dir, c.indexFile); configErr == nil && (current.IsZero() || current != c.indexStamp || c.index.lost.Load()) {
		indexErr = c.readIndex(ctx, dir, current)
	}
	if c.index == nil || c.index.lost.Load() {
		c.index = newIndex("")
	}
	text, err := readExcludes(c.excludeFiles[:])
	if next := (repository{c.index, text, c.ignoreCase}); c.repository == nil || *c.repository != next {
		c.repository = &next
	}
	return errors.Join(configErr, indexErr, err)
}

func (c *checkout) readIndex(ctx context.Context, dir string, current events.Digest) error {
	c.indexStamp, c.dirty = events.Digest{}, true
	listing, err := listIndex(ctx, dir, c.ignoreCase)
	if err != nil {
		return err
	}
	next := newIndex(listing)
	if c.index == nil || c.index.lost.Load() || c.index.digest != next.digest {
		c.listing = &listing
	}
	c.index, c.tracked, c.indexStamp = next, next.digest, current
	return nil
}

// locate asks for the repository's paths and settings.
func (c *checkout) locate(ctx context.Context, dir string, nested bool) error {
	personal := cmp.Or(os.Getenv("XDG_CONFIG_HOME"), os.Getenv("HOME")+"/.config") + "/git/"
	files := []string{
		personal + "config", cmp.Or(os.Getenv("GIT_CONFIG_GLOBAL"), os.Getenv("HOME")+"/.gitconfig"),
		cmp.Or(os.Getenv("GIT_CONFIG_SYSTEM"), "/etc/gitconfig"),
	}
	paths, err := ask(ctx, dir, "rev-parse", "--git-path", "index", "--git-path", "info/exclude")
	// Test fixtures and copied worktrees often have a .git that leads nowhere.
	if _, refused := errors.AsType[*exec.ExitError](err); refused && ctx.Err() == nil &&
		(nested || strings.Contains(err.Error(), "not a git repository")) {
		c.answers = answers{configFiles: append(files, gitdir.Named(dir), dir+"/.git")} // The place that it names may yet appear.
		return nil
	} else if err != nil {
		return err
	}
	own, shared, _ := strings.Cut(strings.TrimSuffix(paths, "/info/exclude\n"), "/index\n")
	own, shared = relativeTo(dir, own), relativeTo(dir, shared)
	global, globalErr := ask(ctx, dir, "config", "-z", "--type=path", "--default="+personal+"ignore", "--get", "core.excludesFile")
	ignoreCase, caseErr := ask(ctx, dir, "config", "--type=bool", "--default=false", "--get", "core.ignoreCase")
	settings, err := ask(ctx, dir, "config", "-z", "--list", "--show-origin")
	if err := errors.Join(globalErr, caseErr, err); err != nil {
		return err
	}
	files = append(append(files, shared+"/config", own+"/config.worktree"), configOrigins(settings, dir, own)...)
	if own != dir+"/.git" {
		files = append(files, dir+"/.git")
	}
	slices.Sort(files)
	c.configFiles, c.indexFile, c.ignoreCase = slices.Compact(files), own+"/index", ignoreCase == "true\n"
	c.excludeFiles = [2]string{relativeTo(dir, strings.TrimSuffix(global, "\x00")), shared + "/info/exclude"}
	return nil
}

// configOrigins returns the files from which Git's settings came, and those that they would include.
func configOrigins(settings, dir, gitDir string) (files []string) {
	for fields := strings.Split(settings, "\x00"); len(fields) >= 2; fields = fields[2:] {
		origin, isFile := strings.CutPrefix(fields[0], "file:")
		if origin = relativeTo(dir, origin); isFile {
			files = append(files, origin)
		}
		key, value, _ := strings.Cut(fields[1], "\n")
		if strings.HasPrefix(key, "include") && strings.HasSuffix(key, ".path") {
			if rest, found := strings.CutPrefix(value, "~/"); found {
				value = os.Getenv("HOME") + "/" + rest
			}
			files = append(files, relativeTo(filepath.Dir(origin), value))
		}
		if strings.HasPrefix(key, "includeif.onbranch:") {
			files = append(files, gitDir+"/HEAD")
		}
	}
	return files
}

// relativeTo does not clean the path, since ".." after a link leads elsewhere.
func relativeTo(dir, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return dir + "/" + path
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
		text.WriteString(ignore.AsGitReads(string(data)) + "\n")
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
