package checks

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/autocode/autocode/engine/internal/checks/dependencies"
	"github.com/autocode/autocode/engine/internal/host/environ"
	"github.com/autocode/autocode/engine/internal/tree/source"
	"github.com/autocode/autocode/events"
)

// A supply is the dependencies of a fresh round. A nil one, as in a person's own workspace, does nothing.
type supply struct {
	fresh *Fresh
	tree  events.Digest
	// noted has the entries of PATH and the variables, and behind the entries that come after the user's own.
	noted  events.Dependencies
	behind []string
	// due are the installs that the set-up must run, and folders those of all installs.
	due     []dueInstall
	folders []string
	// kept says that some of those are there already.
	kept bool
}

type dueInstall struct {
	command string
	key     installKey
}

// installKey changes with the command of an install, and with the bytes of any of its inputs.
type installKey events.Digest

func keyOf(store source.Payloads, tree events.Digest, install events.Install) (installKey, error) {
	described := fmt.Appendf(nil, "%q %q", install.Command, install.Folders)
	for _, input := range install.Inputs {
		entry, err := source.Lookup(store, tree, input)
		if err != nil {
			return installKey{}, err
		}
		described = fmt.Appendf(described, " %s", entry.Ref.SHA256)
	}
	return installKey(events.Sum(described)), nil
}

// clean removes all that is not the tree, but for the folders of installs that have not changed.
func (f *Fresh) clean(r Round, tree events.Digest, noted events.Dependencies) (Round, error) {
	r.supply = &supply{fresh: f, tree: tree, noted: noted}
	keep, before := slices.Clone(f.Spare), f.installed
	f.installed = map[installKey]bool{}
	for _, install := range noted.Installs {
		key, err := keyOf(r.Store, tree, install)
		if err != nil {
			return r, err
		}
		whole, unchanged := before[key]
		if f.installed[key] = whole; unchanged {
			keep, r.supply.kept = append(keep, install.Folders...), true
		}
		if !whole && !f.OwnSetup {
			r.supply.due = append(r.supply.due, dueInstall{install.Command, key})
		}
		r.supply.folders = append(r.supply.folders, install.Folders...)
	}
	return r, f.Replica.Sweep(tree, keep)
}

// quicken returns a set-up command that keeps the dependencies which are there already, where that is wanted.
func (s *supply) quicken(command string) string {
	if s == nil || !s.kept || !s.fresh.Quick {
		return command
	}
	return dependencies.Reusing(command)
}

// busy reports whether there is anything to install.
func (s *supply) busy() bool { return s != nil && len(s.due) > 0 }

// install runs every install that is due, whatever became of the others.
func (s *supply) install(ctx context.Context, r Round) (failures error) {
	if !s.busy() {
		return nil
	}
	for _, install := range s.due {
		failure, err := r.prepare(ctx, shellIn(r.Root, s.quicken(install.command), r.Env), "")
		if err != nil {
			return err
		} else if failure != "" {
			failures = errors.Join(failures, fmt.Errorf("%w %s", ErrInstall, failure))
		}
	}
	expected := slices.Concat(s.folders, s.fresh.Spare)
	for _, copied := range r.CopyIn {
		expected = append(expected, copied.Path)
	}
	// An install that also built something, which the next clean start removes, has to run again then.
	others, err := s.fresh.Replica.Leftovers(s.tree, expected)
	if err != nil {
		return err
	}
	for _, install := range s.due {
		s.fresh.installed[install.key] = failures == nil && len(others) == 0
	}
	return failures
}

func (s *supply) withoutInstalls() *supply {
	if s == nil {
		return nil
	}
	return &supply{fresh: s.fresh, noted: s.noted, behind: s.behind}
}

func (s *supply) activate(env []string) []string {
	if s == nil {
		return env
	}
	env = dependencies.Activate(env, s.fresh.Replica.Root, s.noted)
	for _, entry := range s.behind {
		env = append(slices.Clip(env), "PATH="+environ.Get(env, "PATH")+":"+filepath.Join(s.fresh.Replica.Root, entry))
	}
	return env
}
