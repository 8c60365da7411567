package session

import (
	"context"
	"errors"
	"fmt"

	"github.com/autocode/autocode/engine/internal/agent"
	"github.com/autocode/autocode/engine/internal/host/caller"
	"github.com/autocode/autocode/engine/internal/supply/socket"
	"github.com/autocode/autocode/engine/internal/supply/turnlog"
)

// quickTrim is the size of a store that can be compacted while an agent waits.
const quickTrim = 128 << 20

// Hook records what the named agent reports, where recording is on. It never fails: what goes wrong is added
// to the log of troubles. It returns a worktree in which it has left slow work for [CatchUp].
func Hook(ctx context.Context, name string, payload []byte, host caller.Host) (toCatchUp string) {
	var s *Session
	var err error
	defer func() {
		if fault := recover(); fault != nil {
			err = fmt.Errorf("internal error: %v", fault)
		}
		if err != nil {
			logTrouble(host, name, s, err)
		}
	}()
	hook, err := agent.ReadHook(name, payload)
	if err != nil || hook.Kind == agent.HookOther {
		return ""
	}
	name = hook.Agent
	var delivered bool
	if delivered, err = socket.SendHook(ctx, host.Getenv(socket.Variable), name, payload); delivered || err != nil {
		return ""
	}
	c, err := openConversation(name, hook.Session, host)
	if err != nil {
		return ""
	}
	var parts []*Session
	parts, err = c.deliver(ctx, hook)
	for _, s = range parts {
		if s.settleLater && hook.Kind != agent.HookPrompt {
			toCatchUp = s.workspace.Root
		}
		if hook.Kind != agent.HookPrompt && hook.Kind != agent.HookTurnEnded {
			continue
		}
		s.workspace.noteFired(name)
		due, size := s.workspace.dueForTrim()
		if due && size > quickTrim {
			toCatchUp = s.workspace.Root
		} else if due {
			err = errors.Join(err, s.workspace.Trim(ctx))
		}
	}
	return toCatchUp
}

// Feed records what a hook would be given in this worktree, whether or not recording is on there.
func (w *Workspace) Feed(ctx context.Context, name string, payload []byte) error {
	hook, err := agent.ReadHook(name, payload)
	if err != nil || hook.Kind == agent.HookOther {
		return err
	}
	if err := w.prepare(); err != nil {
		return err
	}
	s := w.Session(name, hook.Session)
	if err := errors.Join(s.record(ctx, hook, turnlog.Note{}), s.Close()); err != nil || !s.settleLater {
		return err
	}
	return errors.Join(s.Settle(ctx), s.Close())
}
