package replay

import (
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/autocode/autocode/controller"
	"github.com/autocode/autocode/engine/internal/checks"
	"github.com/autocode/autocode/engine/internal/checks/dependencies"
	"github.com/autocode/autocode/engine/internal/host/shell"
	"github.com/autocode/autocode/engine/internal/read/evidence"
	"github.com/autocode/autocode/engine/internal/read/history"
	"github.com/autocode/autocode/engine/internal/tree/source"
	"github.com/autocode/autocode/events"
)

// LastRound is a history's last round of checks, with all that it takes to run it again.
type LastRound struct {
	// State is the controller's just before the round.
	State      controller.State
	Conditions events.Conditions
	Results    []events.Result
	// OwnSetup says that the user named the set-up, which State then has.
	OwnSetup bool
	// apart says that the checks are not the recording's, so that it should have as little say in them as can be.
	apart bool
}

// LastRoundOf returns the round as it runs with these supplies, or nil if the history has none.
func (s Supplies) LastRoundOf(h *history.History) (*LastRound, error) {
	for _, event := range slices.Backward(h.Events()) {
		finished, ok := event.Data.(*events.ChecksFinished)
		if !ok {
			continue
		}
		control, err := history.Fold(h.Events()[:event.Seq-1], nil)
		if err != nil {
			return nil, history.NameDifferences(h.Store(), err)
		}
		summary, err := evidence.Summary(h.Store(), finished.Summary)
		round := LastRound{State: control.State(), Conditions: summary.Conditions, Results: finished.Results}
		if s.Setup != nil {
			round = round.WithSetup(*s.Setup)
		}
		return &round, err
	}
	return nil, nil
}

// WithSetup returns the round with another set-up.
func (l LastRound) WithSetup(command string) LastRound {
	created := *l.State.Created
	created.Policy.Setup = command
	l.State.Created, l.OwnSetup = &created, true
	return l
}

// WithChecks returns the round with these commands alone, to be run at the top of the workspace in a new sandbox. No program of the
// project's own takes the place of one on the user's PATH, and of the recording's variables only search paths such as PYTHONPATH are set.
func (l LastRound) WithChecks(commands []string) LastRound {
	created := *l.State.Created
	if created.Workdir != "." && created.Workdir != "" && created.Policy.Setup != "" && !l.OwnSetup {
		created.Policy.Setup = fmt.Sprintf("%s || exit\n%s", shell.Join([]string{"cd", "./" + created.Workdir}), created.Policy.Setup)
	}
	created.Workdir, created.Policy.Checks, created.Policy.ProtectChecks, created.Policy.Protect = ".", commands, nil, nil
	l.State.Created, l.State.Plan, l.Results, l.apart = &created, nil, nil, true
	l.Conditions.Variables = slices.DeleteFunc(slices.Clone(l.Conditions.Variables), func(v events.Variable) bool { return !v.IsList() })
	return l
}

// Plain reports whether [LastRound.WithChecks] would leave the round's folder and environment as they are.
func (l LastRound) Plain() bool {
	return path.Clean(l.State.Created.Workdir) == "." && len(l.ownPath()) == 0 &&
		!slices.ContainsFunc(l.Conditions.Variables, func(v events.Variable) bool { return !v.IsList() })
}

// WithCommitted returns the round in which Git shows these changes as committed.
func (l LastRound) WithCommitted(store source.Payloads, changes []source.Change) (_ LastRound, err error) {
	if l.Conditions.Git == nil {
		return l, nil
	}
	view := *l.Conditions.Git
	l.Conditions.Git = &view
	// Git does not list the files of a submodule.
	changes = slices.DeleteFunc(slices.Clone(changes), func(change source.Change) bool {
		return slices.ContainsFunc(view.Submodules, func(inner events.Submodule) bool { return strings.HasPrefix(change.Path, inner.Path+"/") })
	})
	if view.Index, err = source.Graft(store, view.Index, changes); err == nil && !view.Head.IsZero() {
		view.Head, err = source.Graft(store, view.Head, changes)
	}
	return l, err
}

// WithoutRegression returns the round without the cases that prove a bug fix.
func (l LastRound) WithoutRegression() LastRound {
	if l.State.Plan != nil && l.State.Plan.Regression != nil {
		plan := *l.State.Plan
		plan.Regression = &events.Regression{TestPaths: plan.Regression.TestPaths}
		l.State.Plan = &plan
	}
	return l
}

// Setup lists what runs before the checks.
func (l LastRound) Setup() (commands []string) {
	if named := l.State.Created.Policy.Setup; named != "" || l.OwnSetup {
		return distinct([]string{named})
	}
	for _, install := range l.Conditions.Installs {
		commands = append(commands, install.Command)
	}
	return commands
}

// Checks lists the commands of the checks.
func (l LastRound) Checks() (commands []string) {
	for _, check := range l.State.DueChecks() {
		commands = append(commands, check.Command)
	}
	return distinct(commands)
}

// Commands lists all that the round runs.
func (l LastRound) Commands() []string {
	return distinct(slices.Concat([]string{dependencies.PathCommand(l.Conditions.Dependencies)}, l.Setup(), l.Checks()))
}

// ownPath returns the entries of PATH that are the project's own, and no part of its dependencies.
func (l LastRound) ownPath() []string {
	return slices.DeleteFunc(slices.Clone(l.Conditions.Path), func(entry string) bool {
		return slices.ContainsFunc(l.Conditions.Installs, func(install events.Install) bool {
			return slices.ContainsFunc(install.Folders, func(folder string) bool { return strings.HasPrefix(entry, folder+"/") })
		})
	})
}

// Store holds the replay's payloads, and takes more.
func (s *Supplier) Store() source.Payloads { return s.run.Pack() }

// LastSummary is that of the last round that the replay ran afresh.
func (s *Supplier) LastSummary() events.Summary { return s.summary }

// Prepared lists each command that has run as a set-up or a download so far.
func (s *Supplier) Prepared() []string {
	return distinct(slices.Concat(s.prepared, s.run.Runner().Downloads()))
}

// Try runs a round on any tree, in the workspace of a replay that has ended. Nothing is journalled.
func (s *Supplier) Try(ctx context.Context, last LastRound, tree events.Digest) (events.Summary, error) {
	round := s.round()
	round.State, round.History = last.State, s.followed.Events[:last.State.Seq]
	round.State.Source, s.fresh.OwnSetup = tree, last.OwnSetup
	var behind []string
	if last.apart {
		// An earlier command may have left a tool or a setting of its own in the sandbox's home folder, or among the dependencies.
		s.fresh.ForgetInstalls()
		if err := s.run.Runner().Close(); err != nil {
			return events.Summary{}, err
		}
		behind = last.ownPath()
	}
	summary, err := s.fresh.Try(ctx, round, last.Conditions, behind)
	return summary, s.explainSetup(summary, err)
}

// Reproduced returns the refusal for the first check of a trial that did not end as it was recorded.
func (s *Supplier) Reproduced(ctx context.Context, last LastRound, summary events.Summary) error {
	for n, receipt := range summary.Receipts {
		if !receipt.Reproduces(last.Results[n]) {
			refused, err := s.explainCheck(ctx, summary, last.Results[n], receipt)
			if err != nil {
				return err
			}
			_, err = s.refuse(refused.At(last.State.Seq+1), events.Ref{})
			return err
		}
	}
	return nil
}

// explainSetup adds the likely causes to the error of a set-up that failed.
func (s *Supplier) explainSetup(summary events.Summary, err error) error {
	if !errors.Is(err, checks.ErrSetup) {
		return err
	}
	return fmt.Errorf("%w%s\nA new replay can take another --setup, or --setup '' for none, and --copy-in or --pass-env", err, s.whatDidNotTravel(summary, ""))
}
