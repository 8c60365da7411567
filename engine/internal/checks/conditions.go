package checks

import (
	"slices"

	"github.com/autocode/autocode/engine/internal/checks/dependencies"
	"github.com/autocode/autocode/engine/internal/read/evidence"
	"github.com/autocode/autocode/engine/internal/tree/git"
	"github.com/autocode/autocode/engine/internal/tree/source"
	"github.com/autocode/autocode/events"
)

// ConditionsAt returns the conditions for a tree just after event seq of a history. Where no round was
// recorded, those are the dependencies of the next round and Git as the one before saw it.
func ConditionsAt(store source.Payloads, history []events.Event, seq int, tree events.Digest) (noted events.Conditions, err error) {
	var earlier, later events.Summary
	for _, event := range slices.Backward(history[:seq]) {
		if round, ok := event.Data.(*events.ChecksFinished); ok {
			if earlier, err = evidence.Summary(store, round.Summary); err != nil {
				return noted, err
			}
			break
		}
	}
	ahead := slices.IndexFunc(history[seq:], isRound)
	if ahead >= 0 {
		if later, err = evidence.Summary(store, history[seq+ahead].Data.(*events.ChecksFinished).Summary); err != nil {
			return noted, err
		}
	}
	created := history[0].Data.(*events.RunCreated)
	switch {
	case ahead == 0 && later.Source == tree:
		return later.Conditions, nil
	case ahead >= 0:
		noted.Dependencies = later.Conditions.Dependencies
	case !earlier.Source.IsZero():
		noted.Dependencies = earlier.Conditions.Dependencies
	default:
		noted.Dependencies = created.Dependencies
	}
	if noted.Git = earlier.Conditions.Git; noted.Git == nil && created.Git != nil {
		noted.Git = git.AtStart(later.Conditions.Git, created)
	}
	noted.Installs = slices.DeleteFunc(slices.Clone(noted.Installs), func(install events.Install) bool {
		if len(install.Inputs) == 0 {
			return false
		}
		needed, _ := source.Lookup(store, tree, install.Inputs[0]) // Damage is met again by whoever writes the tree.
		return !needed.IsFile()
	})
	return noted, nil
}

// Inferred returns, as commands, each change of PATH and each install that a history has noted.
func Inferred(store source.Payloads, history []events.Event) (paths, installs []string, err error) {
	for _, event := range history {
		var noted events.Dependencies
		switch data := event.Data.(type) {
		case *events.RunCreated:
			noted = data.Dependencies
		case *events.ChecksFinished:
			summary, err := evidence.Summary(store, data.Summary)
			if err != nil {
				return nil, nil, err
			}
			noted = summary.Conditions.Dependencies
		}
		paths = append(paths, dependencies.PathCommand(noted))
		for _, install := range noted.Installs {
			installs = append(installs, install.Command)
		}
	}
	return paths, installs, nil
}
