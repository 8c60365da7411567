package debug

import (
	"context"
	"errors"
	"io"
	"reflect"

	"github.com/autocode/autocode/controller"
	"github.com/autocode/autocode/engine/internal/checks"
	"github.com/autocode/autocode/engine/internal/checks/dependencies"
	"github.com/autocode/autocode/engine/internal/host/caller"
	"github.com/autocode/autocode/engine/internal/read/history"
	"github.com/autocode/autocode/engine/internal/run/rundir"
	"github.com/autocode/autocode/engine/internal/sandbox/isolation"
	"github.com/autocode/autocode/engine/internal/sandbox/process"
	"github.com/autocode/autocode/engine/internal/secret"
	"github.com/autocode/autocode/engine/internal/secret/masking"
	"github.com/autocode/autocode/engine/internal/supply/replay"
	"github.com/autocode/autocode/engine/internal/tree/replica"
	"github.com/autocode/autocode/events"
	"github.com/autocode/autocode/journal"
)

// A scratch is a temporary workspace that can hold any tree of a history. The debugger and bisect work on one.
type scratch struct {
	*replica.Replica
	history *history.History
	host    caller.Host
	// created is the history's, with the set-up that was supplied or else the one that its point needs.
	created events.RunCreated
	copies  []rundir.Copy
	env     []string
	tag     process.Tag
	runner  *isolation.Runner
	secrets masking.Known
	fresh   *checks.Fresh
	// at is the point whose tree it holds, and noted the conditions there.
	at    history.Point
	noted events.Conditions

	// notes takes what checks capture and print, which the history must not.
	notes    *journal.Journal
	notesDir string
}

// newScratch takes the user's own command, if it is known already, so that the files which it names stay in reach.
func newScratch(ctx context.Context, h *history.History, supplies replay.Supplies, host caller.Host, own ...string) (_ *scratch, err error) {
	if err := h.VerifyPayloads(ctx, host.Observer); err != nil {
		return nil, err
	}
	s := &scratch{history: h, host: host, created: *h.Created(), tag: process.NewTag()}
	defer func() {
		if err != nil {
			err = errors.Join(err, s.close())
		}
	}()
	if s.copies, err = supplies.Apply(&s.created, h); err != nil {
		return nil, err
	}
	limits, err := supplies.SandboxPolicy(host, h, h)
	// A history can be stepped through with no sandbox. The first command meets the error again.
	if err != nil && (supplies.Sandbox || !errors.Is(err, isolation.ErrNoSandbox)) {
		return nil, err
	}
	limits.Allow = append(limits.Allow, isolation.OwnFiles(limits, h, own)...)
	if s.notesDir, err = replica.TempDir(); err != nil {
		return nil, err
	}
	if s.notes, err = journal.Create(s.notesDir, journal.Options{}); err != nil {
		return nil, err
	}
	s.at = history.Point{Source: s.created.Source}
	store := history.Layer(h.Store(), s.notes.Pack())
	if s.Replica, err = replica.Scratch(ctx, store, &s.created, s.at.Source, s.copies, host.Observer.Working("restoring")); err != nil {
		return nil, err
	}
	s.runner = isolation.NewRunner(host, limits, s.Root)
	s.env = s.runner.Env()
	s.fresh = &checks.Fresh{Replica: s.Replica, Recorded: h.Events(), OwnSetup: supplies.Setup != nil, Quick: true}
	return s, s.hold(ctx, history.Point{Seq: 1, Source: s.created.Source})
}

// hold makes the workspace hold the tree of a point, and Git show what it did there.
// What commands changed in the source is discarded, and ignored files stay.
func (s *scratch) hold(ctx context.Context, at history.Point) error {
	// A move that stopped half way would leave files of neither tree.
	ctx = context.WithoutCancel(ctx)
	if _, err := s.Reset(ctx, s.at.Source); err != nil {
		return err
	}
	if _, err := s.Move(ctx, s.at.Source, at.Source); err != nil {
		return err
	}
	shown := s.noted.Git
	s.at = at
	if !s.fresh.OwnSetup {
		s.created.Policy.Setup = history.SetupAt(s.history.Events(), at.Seq)
	}
	var err error
	if s.noted, err = checks.ConditionsAt(s.Store, s.history.Events(), at.Seq, at.Source); err != nil || reflect.DeepEqual(shown, s.noted.Git) {
		return err
	}
	return s.ShowGit(ctx, &s.created, s.noted.Git, nil)
}

func (s *scratch) round(state controller.State) checks.Round {
	created := s.created
	if state.Created != nil { // A session's checks change with its decisions.
		created.Policy.Checks = state.Created.Policy.Checks
	}
	state.Created = &created
	state.Rules, _ = s.created.Version().RuleSet()
	return checks.Round{
		Root: s.Root, Tree: s.Tree, Store: s.Store, State: state, History: s.history.Events()[:state.Seq],
		Env: s.env, CopyIn: s.copies, Tag: s.tag, Start: s.runner.Start, Warn: s.host.Observer.Warn,
		Secrets:   func() *secret.Set { return s.secrets.Refresh(s.host.Environ(), nil, rundir.CopiedFiles(s.copies)) },
		Preparing: s.host.Observer.Preparing,
		Checking:  func(check events.Check) { caller.Tell(s.host.Observer.Checking, check) },
		Checked:   func(receipt events.Receipt) { caller.Tell(s.host.Observer.Checked, receipt) },
	}
}

// setupCommands lists what the set-up may run at this point.
func (s *scratch) setupCommands() (commands []string) {
	if setup := s.created.Policy.Setup; setup != "" {
		return []string{setup}
	} else if s.fresh.OwnSetup {
		return nil
	}
	for _, install := range s.noted.Installs {
		commands = append(commands, install.Command)
	}
	return commands
}

// spec runs a command in the run's workdir, or the nearest folder above in a tree that lacks it.
func (s *scratch) spec(argv []string, output io.Writer) process.Spec {
	dir, _ := rundir.Workdir(s.Root, s.created.Workdir)
	return process.Spec{Argv: argv, Dir: dir, Env: dependencies.Activate(s.env, s.Root, s.noted.Dependencies), Stdout: output, Stderr: output, Tag: s.tag}
}

// start runs a command of the user's own, and ends all that it started.
func (s *scratch) start(ctx context.Context, spec process.Spec) (process.Exit, error) {
	exit, err := s.runner.Start(ctx, spec, s.Root, false)
	return exit, errors.Join(err, process.Reap(s.tag))
}

func (s *scratch) close() error {
	err := errors.Join(process.Reap(s.tag), s.runner.Close())
	if s.Replica != nil {
		err = errors.Join(err, s.Remove())
	}
	if s.notes != nil {
		err = errors.Join(err, s.notes.Close())
	}
	if s.notesDir != "" {
		err = errors.Join(err, replica.RemoveAll(s.notesDir))
	}
	return err
}
