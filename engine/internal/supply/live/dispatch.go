package live

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/autocode/autocode/engine/internal/agent/prompt"
	"github.com/autocode/autocode/engine/internal/agent/provider"
	"github.com/autocode/autocode/engine/internal/agent/schema"
	"github.com/autocode/autocode/engine/internal/read/evidence"
	"github.com/autocode/autocode/engine/internal/read/history"
	"github.com/autocode/autocode/engine/internal/run/rundir"
	"github.com/autocode/autocode/engine/internal/sandbox/process"
	"github.com/autocode/autocode/engine/internal/secret"
	"github.com/autocode/autocode/engine/internal/secret/masking"
	"github.com/autocode/autocode/engine/internal/tree/source"
	"github.com/autocode/autocode/events"
)

// recordInterval is how often a changing tree is captured under the user's own command.
const recordInterval = 2 * time.Second

// A worker does a dispatch's work, telling the watch what it does.
type worker func(ctx context.Context, watch *watch, dir string) (provider.Result, error)

// start prepares a dispatch, whose work follows once its start is journalled.
func (s *Supplier) start(ctx context.Context, dispatch events.Dispatch) (events.Data, error) {
	started := &events.DispatchStarted{Dispatch: dispatch}
	work, err := worker(s.ownCommand), error(nil)
	if s.command == nil {
		if work, started.Prompt, err = s.agent(ctx, dispatch); err != nil {
			return nil, err
		}
	}
	s.work = work
	return started, nil
}

// dispatch does the work of a dispatch that has started, and returns its end.
func (s *Supplier) dispatch(ctx context.Context, dispatch events.Dispatch, work worker) (events.Data, error) {
	var interval time.Duration
	if s.command != nil {
		interval = recordInterval
	}
	watch, err := s.watch(ctx, dispatch, interval)
	if err != nil {
		return nil, err
	}
	defer watch.close()
	// If an earlier build removed the workdir, the agent starts in the nearest folder above.
	dir, _ := rundir.Workdir(s.run.Workspace, s.run.State().Created.Workdir)
	result, interrupted := work(ctx, watch, dir)
	if interrupted != nil {
		result.Outcome, result.Reason, result.Cause = events.OutcomeFailed, "interrupted", ""
	}
	// What the agent did is journalled even if the caller has given up.
	end, err := s.finish(context.WithoutCancel(ctx), dispatch, watch, result)
	return end, errors.Join(err, interrupted)
}

// agent finds the dispatch's provider and writes its prompt.
func (s *Supplier) agent(ctx context.Context, dispatch events.Dispatch) (worker, events.Ref, error) {
	user, err := userConfig(s.run.Host)
	if err != nil {
		return nil, events.Ref{}, err
	}
	agent, err := findProvider(dispatch.Route.Provider, user)
	if err != nil {
		return nil, events.Ref{}, fmt.Errorf("%s cannot start: %w", dispatch.ID(), err)
	}
	network, err := agentNetwork(s.run.Workspace, user)
	if err != nil {
		return nil, events.Ref{}, err
	}
	state := s.run.State()
	text, err := prompt.Write(ctx, s.run.Pack(), s.run.Workspace, state, dispatch)
	if err != nil {
		return nil, events.Ref{}, fmt.Errorf("write the prompt of %s: %w", dispatch.ID(), err)
	}
	// A fork of a task has no id for a session of its recording, and so starts afresh.
	session := s.run.Facts.Sessions[dispatch.Session]
	if opening := s.run.Facts.Opening; opening.Dispatch == dispatch.ID() {
		if text = opening.Preface + text; opening.Provider == dispatch.Route.Provider && user.Providers[opening.Provider] == nil {
			session.ID = opening.Session
		}
	}
	stored, err := s.run.Pack().Put([]byte(s.run.Secrets().Mask(text)))
	return func(ctx context.Context, watch *watch, dir string) (provider.Result, error) {
		return agent.Run(ctx, provider.Request{
			Stage: dispatch.Stage, Occurrence: dispatch.Occurrence, Route: dispatch.Route,
			Session: session, Prompt: text, Schema: schema.For(dispatch.Stage), Workspace: s.run.Workspace, Dir: dir,
			Env: watch.env, Timeout: time.Duration(state.Created.Policy.Timeout), Budget: budget(state), Network: network,
		}, s.run.Tag(), watch.observer())
	}, stored, err
}

// ownCommand runs the command of a record workflow, which happens once.
func (s *Supplier) ownCommand(ctx context.Context, watch *watch, dir string) (provider.Result, error) {
	command := s.command
	s.command = nil
	switch status, err := command(ctx, dir, s.ownTag().AddTo(watch.env)); {
	case err != nil:
		return provider.Result{Outcome: events.OutcomeFailed, Reason: err.Error()}, ctx.Err()
	case status != 0:
		return provider.Result{Outcome: events.OutcomeFailed, Reason: fmt.Sprintf("the command exited with status %d", status)}, nil
	}
	return provider.Result{Outcome: events.OutcomeOK}, nil
}

// ownTag labels the user's own command. What that leaves running is the user's business, so only a crash ends it.
func (s *Supplier) ownTag() process.Tag { return s.run.Tag() + "-own" }

func (s *Supplier) finish(ctx context.Context, dispatch events.Dispatch, watch *watch, result provider.Result) (_ events.Data, err error) {
	watch.stop()
	end := &events.DispatchFinished{Outcome: result.Outcome, Reason: result.Reason}
	if end.Source, err = s.run.Capture(ctx); err != nil {
		return nil, fmt.Errorf("capture what %s left (mend this, then `autocode resume`): %w", dispatch.ID(), err)
	}
	known := s.run.Secrets()
	state := s.run.State()
	work, err := history.WorkOfTask(s.run.Pack(), dispatch, end.Source, watch.notes, state.Created.Version())
	if err != nil {
		return nil, err
	}
	receipts, err := watch.store(&end.Activity, work, known)
	if err := errors.Join(err, s.run.SaveLocalSteps(dispatch.ID(), work.Local)); err != nil {
		return nil, err
	}
	if end.Usage = end.Usage.Add(result.Usage); end.Notes != nil {
		for _, path := range end.Notes.NotCaptured[:min(len(end.Notes.NotCaptured), 5)] {
			s.run.Host.Observer.Warn("%s was not captured: %s", path.Path, path.Why)
		}
	}
	if state.Created.Version().Features().Models {
		end.Model = cmp.Or(known.Mask(result.Model), end.Model)
	}
	if state.Rules.NamedPauses {
		end.Cause = result.Cause
	}
	if result.Outcome == events.OutcomeOK && dispatch.Route.Provider != events.ProviderTerminal {
		var fault error
		if end.Report, fault = s.acceptReport(dispatch.Stage, result.Report, receipts, known); fault != nil {
			end.Outcome, end.Reason = events.OutcomeInvalid, fault.Error()
		}
	}
	end.Reason = fmt.Sprintf("%.30000s", known.Mask(end.Reason))
	end.Resumable = result.Session.ID != "" && (end.Outcome == events.OutcomeOK || end.Outcome == events.OutcomeInvalid)
	if err := s.keepSession(dispatch, result.Session, end.Resumable); err != nil {
		return nil, err
	}
	if !dispatch.Stage.Writable() && end.Source != dispatch.Source {
		s.run.Host.Observer.Warn("files changed during %s, which is read-only; that is recorded as an outside edit", dispatch.ID())
	}
	return end, nil
}

// acceptReport returns the report as it is journalled, or what makes it invalid.
func (s *Supplier) acceptReport(stage events.Stage, raw []byte, receipts []events.ToolReceipt, known *secret.Set) ([]byte, error) {
	if err := schema.Validate(stage, raw); err != nil {
		return nil, err
	}
	report, err := events.DecodeReport(stage, raw)
	if err != nil {
		return nil, err
	}
	masking.Report(report, known)
	workflow := s.run.State().Workflow
	if err := report.Validate(workflow); err != nil {
		return nil, err
	}
	switch report := report.(type) {
	case *events.WorkReviewReport:
		err = evidence.Cited(report.Commands, receipts)
	case *events.PlanReport:
		if report.Plan != nil && workflow == events.WorkflowBugfix {
			_, err = source.NewGlobs(report.Plan.Regression.TestPaths)
		}
	}
	if err != nil {
		return nil, err
	}
	encoded, err := events.Marshal(report)
	if len(encoded) > events.MaxText {
		return nil, errors.New("the report is larger than the limit of 1 MiB")
	}
	return encoded, err
}

// keepSession saves the provider's id before the event that says there is one, and forgets the id that it replaces.
func (s *Supplier) keepSession(dispatch events.Dispatch, session provider.Session, resumable bool) error {
	continued := []events.Role{events.RolePlanner, events.RoleBuilder}
	if !resumable || !slices.Contains(continued, dispatch.Stage.Role()) {
		return nil
	}
	if s.run.Facts.Sessions == nil {
		s.run.Facts.Sessions = map[events.DispatchID]provider.Session{}
	}
	delete(s.run.Facts.Sessions, dispatch.Session)
	s.run.Facts.Sessions[dispatch.ID()] = session
	return s.run.SaveFacts()
}
