package git

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/autocode/autocode/events"
)

// Remote is one that a repository's settings name.
type Remote struct {
	Dir, Name string
}

// FindRemote returns the remote with a name. With none it takes the one that Git would push to or, if pushing is false, fetch from.
func FindRemote(ctx context.Context, dir, name string, pushing bool) (Remote, error) {
	if !IsRepository(dir) {
		return Remote{}, fmt.Errorf("%s is not the top of a Git repository, so it has no remote", dir)
	}
	printed, err := output(unfiltered(ctx, dir, "remote"))
	names := strings.Fields(string(printed))
	switch {
	case err != nil:
		return Remote{}, err
	case len(names) == 0:
		return Remote{}, errors.New("this repository has no remote; add one with `git remote add`, or send a file that `autocode share` wrote")
	case name == "" && len(names) == 1:
		name = names[0]
	case name == "":
		branch := "branch." + BranchOf(ctx, dir, "HEAD")
		keys := []string{branch + ".remote"}
		if pushing {
			keys = []string{branch + ".pushRemote", "remote.pushDefault", keys[0]}
		}
		for _, key := range keys {
			if set := ask(ctx, dir, "config", "--get", key); name == "" && slices.Contains(names, set) {
				name = set
			}
		}
	}
	if name = cmp.Or(name, "origin"); !slices.Contains(names, name) {
		return Remote{}, fmt.Errorf("there is no remote %q; give --remote one of: %s", name, strings.Join(names, ", "))
	}
	return Remote{dir, name}, nil
}

// connected is a call of Git that may use the network and ask for a password, as the user's own would. It still runs no hook.
func connected(ctx context.Context, dir string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, "git", append([]string{"-c", "core.hooksPath=" + os.DevNull}, args...)...)
	cmd.Dir, cmd.WaitDelay = dir, time.Second // A transport's helper can outlive Git, and hold its output open.
	cmd.Env = Confine(cmd.Environ(), dir)
	return cmd
}

// DefaultBranch returns the local name, such as origin/main, of the branch that the remote's HEAD is on.
func (r Remote) DefaultBranch(ctx context.Context) (string, error) {
	if name := ask(ctx, r.Dir, "symbolic-ref", "--quiet", "--short", "refs/remotes/"+r.Name+"/HEAD"); name != "" {
		return name, nil
	}
	printed, err := output(connected(ctx, r.Dir, "ls-remote", "--symref", "--", r.Name, "HEAD"))
	if err != nil {
		return "", fmt.Errorf("ask %s for its default branch: %w", r.Name, err)
	}
	branch, _, found := strings.Cut(strings.TrimPrefix(string(printed), "ref: refs/heads/"), "\tHEAD")
	if _, err := ResolveCommit(ctx, r.Dir, "refs/remotes/"+r.Name+"/"+branch); err != nil || !found {
		return "", fmt.Errorf("the default branch of %s is not known here; run `git fetch`, or name a range, as in main..HEAD", r.Name)
	}
	return r.Name + "/" + branch, nil
}

// Has reports whether one of the remote's branches had a commit when it was last fetched or pushed.
func (r Remote) Has(ctx context.Context, id events.CommitID) bool {
	lacking, err := output(unfiltered(ctx, r.Dir, "rev-list", "--max-count=1", string(id), "--not", "--remotes="+r.Name, "--"))
	return err == nil && len(lacking) == 0
}

// Ref is a ref of a remote, with the id of the object that it names.
type Ref struct{ Name, ID string }

// Refs lists the remote's refs below a prefix that ends in a slash.
func (r Remote) Refs(ctx context.Context, prefix string) ([]Ref, error) {
	printed, err := output(connected(ctx, r.Dir, "ls-remote", "--refs", "--", r.Name, prefix+"*"))
	if err != nil {
		return nil, fmt.Errorf("ask %s what was pushed: %w", r.Name, err)
	}
	return parseRefs(string(printed), prefix), nil
}

// parseRefs passes over a name that could mean more than itself in a refspec.
func parseRefs(printed, prefix string) (refs []Ref) {
	for line := range strings.Lines(printed) {
		id, name, _ := strings.Cut(strings.TrimSuffix(line, "\n"), "\t")
		plain := !strings.ContainsFunc(name, func(c rune) bool { return c <= ' ' || strings.ContainsRune(`:*^?[\~`, c) })
		if strings.HasPrefix(name, prefix) && plain && events.CommitID(id).Validate() == nil {
			refs = append(refs, Ref{name, id})
		}
	}
	return refs
}

// CommitFile makes a commit that holds one file, and that no local ref names. The same input gives the same commit.
func CommitFile(ctx context.Context, dir, path, name, message string, parent events.CommitID, at time.Time) (events.CommitID, error) {
	blob, err := output(unfiltered(ctx, dir, "hash-object", "-w", "--no-filters", "--", path))
	if err != nil {
		return "", err
	}
	cmd := unfiltered(ctx, dir, "mktree")
	cmd.Stdin = strings.NewReader("100644 blob " + strings.TrimSpace(string(blob)) + "\t" + name + "\n")
	tree, err := output(cmd)
	if err != nil {
		return "", err
	}
	cmd = unfiltered(ctx, dir, "commit-tree", "-p", string(parent), "-m", message, strings.TrimSpace(string(tree)))
	date := fmt.Sprintf("@%d +0000", at.Unix())
	cmd.Env = append(cmd.Env, "GIT_AUTHOR_DATE="+date, "GIT_COMMITTER_DATE="+date)
	id, err := output(cmd)
	return events.CommitID(strings.TrimSpace(string(id))), err
}

// Push makes one ref of the remote name a commit, whatever it named before. No other ref goes with it.
func (r Remote) Push(ctx context.Context, id events.CommitID, ref string) error {
	_, err := output(connected(ctx, r.Dir, "-c", "remote."+r.Name+".mirror=false", "push", "--quiet", "--no-follow-tags", "--recurse-submodules=no", "--", r.Name, "+"+string(id)+":"+ref))
	return err
}

// Quarantine is a temporary repository that takes what is fetched, and can read the user's objects too.
// Nothing that it fetches reaches the user's repository: no object, no ref and no setting.
type Quarantine struct {
	Remote
	// Folder is the temporary repository's.
	Folder string
	// Partial says that the user's repository is a partial clone.
	Partial bool
}

// NewQuarantine makes one in an empty folder, which the caller deletes.
func (r Remote) NewQuarantine(ctx context.Context, folder string) (Quarantine, error) {
	format, err := ObjectFormat(ctx, r.Dir)
	if err != nil {
		return Quarantine{}, err
	}
	objects, err := output(unfiltered(ctx, r.Dir, "rev-parse", "--path-format=absolute", "--git-path", "objects"))
	if err == nil {
		_, err = output(unfiltered(ctx, folder, "init", "--quiet", "--template=", "--object-format="+string(format)))
	}
	if err == nil {
		err = os.WriteFile(filepath.Join(folder, ".git", "objects", "info", "alternates"), objects, 0o600)
	}
	return Quarantine{r, folder, promisor(ctx, r.Dir) != ""}, err
}

// Fetch downloads what some refs name. It runs in the user's repository, whose settings say how to reach the remote.
func (q Quarantine) Fetch(ctx context.Context, refs []Ref) error {
	var names strings.Builder
	for _, ref := range refs {
		names.WriteString(ref.Name + "\n")
	}
	cmd := connected(ctx, q.Dir, "-c", "fetch.writeCommitGraph=false", "fetch", "--quiet", "--no-tags", "--no-prune", "--no-filter", "--refmap=", "--no-write-fetch-head",
		"--no-auto-gc", "--recurse-submodules=no", "--stdin", "--", q.Name)
	cmd.Env, cmd.Stdin = append(cmd.Env, "GIT_OBJECT_DIRECTORY="+filepath.Join(q.Folder, ".git", "objects")), strings.NewReader(names.String())
	_, err := output(cmd)
	return err
}

// Errors of [Quarantine.CopyFile].
var (
	ErrNoFile   = errors.New("it names no commit with that file")
	ErrTooLarge = errors.New("the file is too large")
)

// CopyFile writes out one file of a fetched commit, unless it is larger than a limit, and returns the commit's first parent.
func (q Quarantine) CopyFile(ctx context.Context, id, name string, limit int64, to io.Writer) (parent events.CommitID, err error) {
	cmd := unfiltered(ctx, q.Folder, "cat-file", "--batch-check=%(objectname) %(objecttype) %(objectsize)")
	cmd.Stdin = strings.NewReader(id + "\n" + id + ":" + name + "\n" + id + "^\n")
	printed, err := output(cmd)
	answers := strings.Split(string(printed), "\n")
	if err != nil || len(answers) < 3 {
		return "", cmp.Or(err, ErrNoFile)
	} else if strings.HasSuffix(answers[0], " missing") {
		return "", errors.New("it changed while it was being fetched")
	}
	blob, size, isFile := strings.Cut(answers[1], " blob ")
	if bytes, err := strconv.ParseInt(size, 10, 64); err != nil || !isFile {
		return "", ErrNoFile
	} else if bytes > limit {
		return "", ErrTooLarge
	}
	if first, _, isCommit := strings.Cut(answers[2], " commit "); isCommit {
		parent = events.CommitID(first)
	}
	cmd = unfiltered(ctx, q.Folder, "cat-file", "blob", blob)
	cmd.Stdout = to
	return parent, cmd.Run()
}
