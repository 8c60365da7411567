package checks

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/autocode/autocode/engine/internal/checks/dependencies"
	"github.com/autocode/autocode/engine/internal/tree/source"
	"github.com/autocode/autocode/events"
)

// A supply is the dependencies of a fresh round. A nil one, as in a person's own workspace, does nothing.
type supply struct {
	fresh *Fresh
	tree  events.Digest
	path  []string
	// due are the installs that the set-up must run, and folders those of all installs.
	due     []dueInstall
	folders []string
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
	r.supply = &supply{fresh: f, tree: tree, path: noted.Path}
	keep, before := slices.Clone(f.Spare), f.installed
	f.installed = map[installKey]bool{}
	for _, install := range noted.Installs {
		key, err := keyOf(r.Store, tree, install)
		if err != nil {
			return r, err
		}
		whole, unchanged := before[key]
		if f.installed[key] = whole; unchanged {
			keep = append(keep, install.Folders...)
		}
		if !whole && !f.OwnSetup {
			r.supply.due = append(r.supply.due, dueInstall{install.Command, key})
		}
		r.supply.folders = append(r.supply.folders, install.Folders...)
	}
	return r, f.Replica.Sweep(tree, keep)
}

// busy reports whether there is anything to install.
func (s *supply) busy() bool { return s != nil && len(s.due) > 0 }

// install runs every install that is due, whatever became of the others.
func (s *supply) install(ctx context.Context, r Round) (failures error) {
	if !s.busy() {
		return nil
	}
	for _, install := range s.due {
		failure, err := r.prepare(ctx, shellIn(r.Root, install.command, r.Env), "")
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
	return &supply{fresh: s.fresh, path: s.path}
}

func (s *supply) activate(env []string) []string {
	if s == nil {
		return env
	}
	return dependencies.Activate(env, s.fresh.Replica.Root, events.Dependencies{Path: s.path})
}
