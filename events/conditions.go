package events

import (
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"
)

// Conditions are what a round of checks found around its tree. A fresh round is given the same.
type Conditions struct {
	Dependencies
	// Git is nil if the workspace was no repository, or Git could not read it.
	Git   *GitView  `json:"git,omitzero"`
	Times TimeOrder `json:"times,omitempty"`
	// LeftOut names some of what was on disk and is not in the tree, to explain a failure elsewhere.
	LeftOut []string `json:"left_out,omitempty"`
}

// Validate reports what no run can have noted.
func (c Conditions) Validate() error {
	installed := c.Dependencies
	return errors.Join(installed.validate(), c.Git.validate(), c.Times.validate())
}

// Dependencies are what was installed inside a workspace. Every path is relative to its top.
type Dependencies struct {
	Installs []Install `json:"installs,omitempty"`
	// Path holds the entries of $PATH that lay inside the workspace, in order.
	Path []string `json:"path,omitempty"`
	// Variables are the others that pointed into it.
	Variables []Variable `json:"variables,omitempty" since:"3"`
}

// Variable is one of the environment, with the paths inside the workspace that it named.
type Variable struct {
	Name  string   `json:"name"`
	Paths []string `json:"paths"`
}

// IsList reports whether the variable is a search path, whose other entries stay behind these.
func (v Variable) IsList() bool {
	return strings.HasSuffix(v.Name, "PATH") && !strings.HasSuffix(v.Name, "_PATH") || slices.Contains(searchPaths, v.Name)
}

var searchPaths = []string{"NODE_PATH", "LD_LIBRARY_PATH", "LIBRARY_PATH", "PKG_CONFIG_PATH", "GEM_PATH", "C_INCLUDE_PATH", "CPLUS_INCLUDE_PATH", "PERL5LIB", "RUBYLIB"}

// Validate reports what no run can have noted.
func (v Variable) Validate() error {
	const letters = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz_"
	if v.Name == "" || v.Name == "PATH" || !strings.Contains(letters, v.Name[:1]) || strings.Trim(v.Name, letters+"0123456789") != "" || len(v.Paths) == 0 {
		return fmt.Errorf("%.200q is not a variable that points into the workspace", v.Name)
	}
	return insideWorkspace(v.Paths...)
}

// Install is a set-up that was inferred from what a package manager left in the workspace.
type Install struct {
	// Command runs at the top of the workspace.
	Command string `json:"command"`
	// Inputs are the lock files and manifests that decide what is installed. The command needs the first.
	Inputs []string `json:"inputs,omitempty"`
	// Folders are where it is installed.
	Folders []string `json:"folders"`
}

func (d Dependencies) validate() error {
	for _, variable := range d.Variables {
		if err := variable.Validate(); err != nil {
			return err
		}
	}
	paths := d.Path
	for _, install := range d.Installs {
		if blank(install.Command) {
			return errors.New("an install has no command")
		}
		paths = slices.Concat(paths, install.Inputs, install.Folders)
	}
	return insideWorkspace(paths...)
}

func insideWorkspace(paths ...string) error {
	for _, path := range paths {
		if !fs.ValidPath(path) || strings.ContainsRune(path, 0) {
			return fmt.Errorf("%.200q is not a path inside the workspace", path)
		}
	}
	return nil
}

// MaxCommits is the furthest that a [GitView] looks back from HEAD.
const MaxCommits = 100_000

// GitView is what Git would show of a workspace. Its trees are sources, which hold no file that
// the run left out. A file that Git takes as unchanged has the bytes of the workspace's copy.
type GitView struct {
	// Head is the tree of HEAD, and zero before the first commit.
	Head  Digest `json:"head,omitzero"`
	Index Digest `json:"index"`
	// Branch is empty if HEAD is detached.
	Branch string `json:"branch,omitzero"`
	// Tags holds the nearest tag and, if that one is not annotated, the nearest that is.
	Tags []GitTag `json:"tags,omitempty"`
	// Base is the tree of the commit that the run began on, if HEAD has moved since, by Ahead commits.
	Base  Digest `json:"base,omitzero"`
	Ahead int    `json:"ahead,omitzero"`
	// Intended lists the paths of `git add --intent-to-add`.
	Intended   []string    `json:"intended,omitempty"`
	Submodules []Submodule `json:"submodules,omitempty"`
	// IgnoresModes says that core.fileMode was off, so that a commit need not have the execute bits of the files.
	IgnoresModes bool `json:"ignores_modes,omitzero" since:"3"`
}

// GitTag is a tag, and the number of commits since it.
type GitTag struct {
	Name      string `json:"name"`
	Annotated bool   `json:"annotated,omitzero"`
	Distance  int    `json:"distance"`
}

// Submodule is a path at which the index names a commit of another repository.
type Submodule struct {
	Path   string   `json:"path"`
	Commit CommitID `json:"commit"`
}

// CommitID is the id of a Git commit, in hexadecimal.
type CommitID string

// Validate reports whether id is the whole id of a commit.
func (id CommitID) Validate() error {
	if len(id) != 40 && len(id) != 64 || strings.Trim(string(id), "0123456789abcdef") != "" {
		return fmt.Errorf("%.100q is not the id of a Git commit", id)
	}
	return nil
}

// Trees returns the sources that the view names. A nil view names none.
func (v *GitView) Trees() []Digest {
	if v == nil {
		return nil
	}
	return slices.DeleteFunc([]Digest{v.Base, v.Head, v.Index}, Digest.IsZero)
}

func (v *GitView) validate() error {
	if v == nil {
		return nil
	}
	faults := []error{insideWorkspace(v.Intended...), commitCount(v.Ahead)}
	if v.Branch != "" || v.Head.IsZero() {
		faults = append(faults, refName(v.Branch))
	}
	if len(v.Tags) > 2 {
		faults = append(faults, errors.New("a view of Git has at most two tags"))
	}
	for _, tag := range v.Tags {
		faults = append(faults, refName(tag.Name), commitCount(tag.Distance))
	}
	for _, submodule := range v.Submodules {
		faults = append(faults, insideWorkspace(submodule.Path), submodule.Commit.Validate())
	}
	return errors.Join(faults...)
}

func commitCount(count int) error {
	if count < 0 || count > MaxCommits {
		return fmt.Errorf("%d is not a number of commits from 0 to %d", count, MaxCommits)
	}
	return nil
}

// refName accepts every name that Git does, and none that could be read as a second line or lead out of refs/.
func refName(name string) error {
	if !fs.ValidPath(name) || name == "." || strings.ContainsFunc(name, func(c rune) bool { return c <= ' ' }) {
		return fmt.Errorf("%.200q is not the name of a branch or tag", name)
	}
	return nil
}

// TimeOrder is the order of the modification times of a tree's files. It takes them in tree order,
// as pairs of a count and the rank that so many files share. A higher rank is newer. Files of rank
// 0 are older than the rest, and in the same order among themselves as in the round before.
type TimeOrder []int

func (t TimeOrder) validate() error {
	if len(t)%2 != 0 || slices.ContainsFunc(t, func(n int) bool { return n < 0 || n > MaxTreeEntries }) {
		return errors.New("the order of times is not pairs of a count and a rank")
	}
	return nil
}
