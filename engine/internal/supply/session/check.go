package session

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"time"

	"github.com/autocode/autocode/engine/internal/host/caller"
	"github.com/autocode/autocode/engine/internal/host/config"
	"github.com/autocode/autocode/engine/internal/read/history"
	"github.com/autocode/autocode/engine/internal/run"
	"github.com/autocode/autocode/engine/internal/run/dirlock"
	"github.com/autocode/autocode/engine/internal/supply/turnlog"
	"github.com/autocode/autocode/events"
)

var errNoChecks = errors.New("there is no check to run; name one, as in --check 'make test', or set check in .autocode/config.toml")

// Decision returns the decision to run checks in a workspace. What is not given comes from
// the configuration, and else from the policy, which holds the commands of the last round.
func Decision(commands []string, setup *string, policy events.Policy, workspace string, host caller.Host) (*events.DecisionMade, error) {
	settings, err := config.LoadSessions(host.Getenv, workspace)
	if err != nil {
		return nil, err
	}
	decision := &events.DecisionMade{Kind: events.DecisionCheck, Setup: *cmp.Or(setup, settings.Setup, &policy.Setup)}
	for _, named := range [][]string{commands, settings.Checks, policy.Checks} {
		if len(named) > 0 {
			decision.Checks = named
			return decision, nil
		}
	}
	return nil, errNoChecks
}

// Check runs checks on the files of the session in dir as they are, and journals the round. It ends a turn that is still open.
func Check(ctx context.Context, dir string, commands []string, setup *string, host caller.Host) error {
	s, err := open(dir, host)
	if err != nil {
		return err
	}
	defer s.Close()
	waiting, cancel := context.WithTimeout(ctx, captureTime)
	defer cancel()
	lock, err := dirlock.Await(waiting, filepath.Join(s.Dir, turnlog.Folder))
	if err != nil {
		return fmt.Errorf("another command is writing the session %s: %w", filepath.Base(s.Dir), err)
	}
	r, err := s.settle(ctx, lock)
	if r == nil {
		return errors.Join(err, errors.New("the session has no captured tree yet; `autocode doctor` may say why"), lock.Close())
	}
	if err == nil {
		err = s.check(ctx, r, commands, setup)
	}
	// Hooks may have come while the checks ran.
	return errors.Join(err, r.Close(), s.Settle(context.WithoutCancel(ctx)))
}

func (s *Session) check(ctx context.Context, r *run.Run, commands []string, setup *string) error {
	decision, err := Decision(commands, setup, r.State().Created.Policy, r.Workspace, r.Host)
	if err != nil {
		return err
	}
	tree, err := s.endOpenTurn(ctx, r)
	if err != nil {
		return err
	}
	// Nothing is journalled until the round is over, so one that is cut short leaves the session as it was.
	news := []events.Data{decision}
	if tree != r.State().Source {
		news = append(news, &events.SourceEdited{Source: tree})
	}
	ahead, err := history.Fold(r.Events(), nil)
	for _, data := range news {
		err = errors.Join(err, ahead.Apply(data))
	}
	if _, filesErr := r.Files(); err != nil || filesErr != nil {
		return errors.Join(err, filesErr)
	}
	round := r.Round(r.Host.Environ(), r.Runner().StartOwn)
	round.State = ahead.State()
	summary, err := round.Run(ctx, ahead.Next().Scope)
	if err != nil {
		return err
	}
	finished, err := r.RoundFinished(summary, false)
	for _, data := range append(news, finished) {
		if err == nil {
			err = r.Accept(data)
		}
	}
	return err
}

// endOpenTurn captures the files, and journals the end of a turn that has none. Later calls of its agent begin another.
func (s *Session) endOpenTurn(ctx context.Context, r *run.Run) (events.Digest, error) {
	if err := s.lockWorktree(ctx); err != nil {
		return events.Digest{}, err
	}
	defer s.unlockWorktree() //nolint:errcheck // The lock ends with this process at the latest.
	now, err := s.capture(ctx)
	if err != nil {
		return now.tree, err
	}
	if log, isOpen := turnlog.Current(s.Dir); isOpen {
		last := turnlog.Note{Kind: turnlog.Interrupted, At: time.Now(), Tree: now.tree}
		s.shareChanges(last)
		if err := s.endTurn(ctx, log, last, s.secrets()); err != nil {
			return now.tree, err
		}
	}
	return now.tree, s.journalTurns(ctx, r, turnlog.Read(s.Dir))
}
