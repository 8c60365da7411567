package git

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// Command returns a call of Git in dir that runs no hook, filter, file monitor,
// pager or prompt, fetches nothing, takes no optional lock and sees no replaced
// object. It finds the repository of dir itself or none, whatever the inherited
// environment says. The user's configuration applies otherwise.
//
// The caller must not ask for a subcommand that enters submodules: their filters are not known here.
func Command(ctx context.Context, dir string, args ...string) *exec.Cmd {
	return unfiltered(ctx, dir, append(filtersOff(ctx, dir), args...)...)
}

// unfiltered is Command for calls that read no working file, and so need no look at the filters.
func unfiltered(ctx context.Context, dir string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, "git", append([]string{
		"--no-pager",
		"-c", "core.hooksPath=" + os.DevNull,
		"-c", "core.fsmonitor=", // before 2.36, "false" would be the name of a program
		"-c", "safe.bareRepository=explicit", // ordinary files can pose as a bare repository
	}, args...)...)
	cmd.Dir = dir
	cmd.Env = append(Confine(cmd.Environ(), dir),
		"GIT_OPTIONAL_LOCKS=0",
		"GIT_TERMINAL_PROMPT=0",
		"GIT_NO_REPLACE_OBJECTS=1",
		"GIT_NO_LAZY_FETCH=1",
		"GIT_ALLOW_PROTOCOL=none", // for versions that predate the line above
		emptyVariable+"=",
	)
	if real := resolve(dir); strings.ContainsRune(filepath.Dir(real), filepath.ListSeparator) {
		// The ceiling is a list and has no way to quote its separator.
		cmd.Env = append(cmd.Env, "GIT_DIR="+filepath.Join(real, ".git"))
	}
	return cmd
}

const emptyVariable = "AUTOCODE_EMPTY"

// filtersOff returns options that blank each configured filter: Git has no one switch for them all.
func filtersOff(ctx context.Context, dir string) []string {
	// This fails if there is no filter, or for a reason that fails the real call too.
	keys, _ := unfiltered(ctx, dir, "config", "-z", "--name-only", "--get-regexp", `^filter\.`).Output()
	var options []string
	for key := range strings.SplitSeq(string(keys), "\x00") {
		if strings.Contains(key, "=") {
			options = append(options, "--config-env="+key+"="+emptyVariable) // -c would split inside the key
		} else if key != "" {
			options = append(options, "-c", key+"=")
		}
	}
	return options
}

// redirections are the variables that point Git at a repository, or change how it reads one.
var redirections = []string{
	"GIT_ALTERNATE_OBJECT_DIRECTORIES", "GIT_ATTR_SOURCE", "GIT_CEILING_DIRECTORIES", "GIT_COMMON_DIR", "GIT_CONFIG",
	"GIT_DIR", "GIT_DISCOVERY_ACROSS_FILESYSTEM", "GIT_GLOB_PATHSPECS", "GIT_GRAFT_FILE", "GIT_ICASE_PATHSPECS",
	"GIT_IMPLICIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_INTERNAL_SUPER_PREFIX", "GIT_LITERAL_PATHSPECS", "GIT_NAMESPACE",
	"GIT_NOGLOB_PATHSPECS", "GIT_OBJECT_DIRECTORY", "GIT_PREFIX", "GIT_QUARANTINE_PATH", "GIT_REPLACE_REF_BASE",
	"GIT_SHALLOW_FILE", "GIT_WORK_TREE",
}

// Confine returns a copy of env under which Git, started anywhere in workspace, finds no repository outside it.
func Confine(env []string, workspace string) []string {
	env = slices.DeleteFunc(slices.Clone(env), func(variable string) bool {
		name, _, _ := strings.Cut(variable, "=")
		return slices.Contains(redirections, name)
	})
	return append(env, "GIT_CEILING_DIRECTORIES="+filepath.Dir(resolve(workspace)))
}

// resolve returns the path that Git will see for dir, as far as it can be known.
func resolve(dir string) string {
	if absolute, err := filepath.Abs(dir); err == nil {
		dir = absolute
	}
	if real, err := filepath.EvalSymlinks(dir); err == nil {
		return real
	}
	return dir
}

// output runs cmd and returns what it printed. The error holds Git's own complaint.
func output(cmd *exec.Cmd) ([]byte, error) {
	var complaint bytes.Buffer
	cmd.Stderr = &complaint
	printed, err := cmd.Output()
	return printed, explain(err, &complaint)
}

func explain(err error, complaint *bytes.Buffer) error {
	switch {
	case errors.Is(err, exec.ErrNotFound):
		return fmt.Errorf("%w; install Git", err)
	case err != nil && complaint.Len() > 0:
		return fmt.Errorf("git: %.2000s (%w)", bytes.TrimSpace(complaint.Bytes()), err)
	case err != nil:
		return fmt.Errorf("git: %w", err)
	}
	return nil
}

// absent reports whether Git exited with 1, its answer when a setting or a revision does not exist.
func absent(err error) bool {
	exit, ok := errors.AsType[*exec.ExitError](err)
	return ok && exit.ExitCode() == 1
}
