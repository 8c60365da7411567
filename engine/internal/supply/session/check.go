package session

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"

	"github.com/autocode/autocode/engine/internal/agent"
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

// Check runs checks on the files of the session in dir as they are, and journals the round. A turn that is
// still open is journalled as far as it has come, and its agent's next hook continues it.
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
	ahead, err := history.NewDraft(r.Events())
	for _, data := range news {
		err = errors.Join(err, ahead.Accept(data))
	}
	if _, filesErr := r.Files(); err != nil || filesErr != nil {
		return errors.Join(err, filesErr)
	}
	round := r.LiveRound()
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
	if err == nil && summary.SourceAfter != tree {
		err = s.passOver(ctx) // What the checks wrote is not the work of a call that ran them.
	}
	return err
}

// endOpenTurn captures the files, and journals the end of a turn that has none.
func (s *Session) endOpenTurn(ctx context.Context, r *run.Run) (events.Digest, error) {
	if err := s.lockWorktree(ctx); err != nil {
		return events.Digest{}, err
	}
	defer s.unlockWorktree() //nolint:errcheck // The lock ends with this process at the latest.
	now, err := s.observe(ctx, agent.Hook{Kind: agent.HookInterrupted})
	if now.Tree.IsZero() {
		return now.Tree, err
	}
	if log, isOpen := turnlog.Current(s.Dir); isOpen {
		if err := s.endTurn(ctx, log, s.unreportedEnd(log, now)); err != nil {
			return now.Tree, err
		}
	}
	return now.Tree, s.journalTurns(ctx, r, turnlog.Read(s.Dir))
}

// passOver makes the files as they are now the starting point of the session's next capture.
func (s *Session) passOver(ctx context.Context) error {
	err := s.lockWorktree(ctx)
	if _, isOpen := turnlog.Current(s.Dir); err == nil && !isOpen {
		_, err = s.observe(ctx, agent.Hook{})
	}
	return errors.Join(err, s.unlockWorktree())
}
