package stitch

import (
	"cmp"
	"errors"
	"slices"
	"time"

	"github.com/autocode/autocode/controller"
	"github.com/autocode/autocode/engine/internal/host/caller"
	"github.com/autocode/autocode/engine/internal/host/config"
	"github.com/autocode/autocode/engine/internal/read/catalog"
	"github.com/autocode/autocode/engine/internal/read/history"
	"github.com/autocode/autocode/engine/internal/sandbox/isolation"
	"github.com/autocode/autocode/engine/internal/tree/replica"
	"github.com/autocode/autocode/events"
	"github.com/autocode/autocode/journal"
)

// A builder gathers the events of the new history. Its store reads from the runs, and writes to a scratch folder.
type builder struct {
	host      caller.Host
	workspace string
	settings  config.Sessions

	store   history.Verifiable
	scratch *journal.Journal
	folder  string
	// runs holds those that were read, by their folders. Held are the ones that stay open for the store.
	runs map[string]*run
	held []*history.History

	draft *history.Draft
	// foreign says that some of the turns are somebody else's.
	foreign bool
}

// A run is what the builder keeps of one that it has read.
type run struct {
	events []events.Event
	own    bool
}

func newBuilder(workspace string, host caller.Host) (b *builder, err error) {
	b = &builder{host: host, workspace: workspace, runs: map[string]*run{}}
	if b.settings, err = config.LoadSessions(host.Getenv, workspace); err != nil {
		return nil, err
	}
	if b.folder, err = replica.TempDir(); err != nil {
		return nil, err
	}
	if b.scratch, err = journal.Create(b.folder, journal.Options{}); err != nil {
		return nil, errors.Join(err, replica.RemoveAll(b.folder))
	}
	b.store = b.scratch.Pack()
	return b, nil
}

// Close releases the runs, and deletes the scratch folder.
func (b *builder) Close() (err error) {
	for _, saved := range b.held {
		err = errors.Join(err, saved.Close())
	}
	return errors.Join(err, b.scratch.Close(), replica.RemoveAll(b.folder))
}

// read opens a run once. Most share a pack, so it stays open only if it has payloads that the store lacks.
func (b *builder) read(dir string) (*run, error) {
	if known := b.runs[dir]; known != nil {
		return known, nil
	}
	saved, err := history.Open(dir)
	if err != nil {
		return nil, err
	}
	b.runs[dir] = &run{saved.Events(), saved.IsRun() && isolation.IsOwn(b.host, saved)}
	if saved.Journalled() == len(saved.Events()) && slices.ContainsFunc(b.held, saved.SharesPack) {
		return b.runs[dir], saved.Close()
	}
	b.held, b.store = append(b.held, saved), history.Layer(saved.Store(), b.store)
	return b.runs[dir], nil
}

// firstEvent is the run.created of a history that begins with a turn, on a tree.
func (b *builder) firstEvent(first catalog.Turn, tree events.Digest) *events.RunCreated {
	version, original := events.Newest(), history.CreatedOf(b.runs[first.Dir].events)
	created := &events.RunCreated{
		Format: version.Format, Rules: version.Rules, Origin: events.Origin{Kind: events.OriginLive}, Brief: first.Prompt, Workdir: ".",
		Workflow: events.WorkflowSession, Roles: map[events.Role]events.Setting{}, Source: tree, Policy: b.settings.Policy, System: original.System,
	}
	for _, role := range events.Roles() {
		created.Roles[role] = events.Setting{Route: events.Route{Provider: first.Agent}}
	}
	return created
}

func (b *builder) begin(at time.Time, created *events.RunCreated) (err error) {
	if b.draft, err = history.NewDraft(nil); err != nil {
		return err
	}
	return b.accept(at, created)
}

func (b *builder) accept(at time.Time, data events.Data) error {
	b.draft.Clock = func() time.Time { return at }
	return b.draft.Accept(data)
}

// moveTo adds the outside edit that leads to a tree, if one is needed.
func (b *builder) moveTo(at time.Time, tree events.Digest) error {
	if b.draft.State().Source == tree {
		return nil
	}
	return b.accept(at, &events.SourceEdited{Source: tree})
}

// start adds all that comes before the end of a dispatch.
func (b *builder) start(at time.Time, route events.Route, prompt string, tree events.Digest) (err error) {
	if b.draft.Next().Kind != controller.Start {
		if err := b.accept(at, &events.DecisionMade{Kind: events.DecisionFollowUp, Text: prompt}); err != nil {
			return err
		}
	}
	if role := events.StageTurn.Role(); b.draft.State().Roles[role].Route != route {
		if err := b.accept(at, &events.RouteChanged{Role: role, Setting: events.Setting{Route: route}}); err != nil {
			return err
		}
	}
	if err := b.moveTo(at, tree); err != nil {
		return err
	}
	started := &events.DispatchStarted{Dispatch: b.draft.Next().Dispatch}
	if prompt != "" {
		if started.Prompt, err = b.store.Put([]byte(prompt)); err != nil {
			return err
		}
	}
	return b.accept(at, started)
}

// history returns some events with the builder's store. Closing it closes the builder.
func (b *builder) history(made []events.Event, given string) *history.History {
	h := history.Holding(made, b.store, b)
	h.Given, h.Workspace, h.Own = given, b.workspace, !b.foreign
	for _, from := range b.runs {
		if from.own {
			h.LeftOut = append(h.LeftOut, history.CreatedOf(from.events).LeftOut...)
		}
	}
	return h
}

// environment returns the set-up and the dependencies that the latest of the user's own runs noted.
func (b *builder) environment(turns []catalog.Turn) (setup string, installed events.Dependencies, err error) {
	for _, turn := range slices.Backward(turns) {
		if from := b.runs[turn.Dir]; from.own {
			created := history.CreatedAfter(from.events)
			installed = created.Dependencies
			if rounds := from.rounds(); len(rounds) > 0 {
				summary, err := b.summaryOf(rounds[len(rounds)-1])
				return created.Policy.Setup, summary.Conditions.Dependencies, err
			}
			return *cmp.Or(b.settings.Setup, &created.Policy.Setup), installed, nil
		}
	}
	return *cmp.Or(b.settings.Setup, &setup), installed, nil
}
