package debug

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"time"

	"github.com/autocode/autocode/controller"
	"github.com/autocode/autocode/engine/internal/checks"
	"github.com/autocode/autocode/engine/internal/checks/dependencies"
	"github.com/autocode/autocode/engine/internal/host/caller"
	"github.com/autocode/autocode/engine/internal/host/shell"
	"github.com/autocode/autocode/engine/internal/read/history"
	"github.com/autocode/autocode/engine/internal/sandbox/process"
	"github.com/autocode/autocode/engine/internal/supply/replay"
)

// Trial is what a command said of one tree.
type Trial string

// The results of a trial.
const (
	TrialGood Trial = "good"
	TrialBad  Trial = "bad"
	TrialSkip Trial = "skip"
)

// skipStatus is the exit status by which a command says that a tree cannot be tested, as in `git bisect`.
const skipStatus = 125

// BisectOptions say what to try on a history's trees.
type BisectOptions struct {
	// Command runs in the run's workdir in a scratch workspace, after the set-up, without the environment's secrets.
	Command []string
	// Output takes what the command prints.
	Output io.Writer
	replay.Supplies
	// Confirm, if set, is asked before a set-up command runs.
	Confirm func(replay.Exposure) error
	// Tried, if set, is told of each trial.
	Tried func(history.Point, Trial)
}

// Bisection is where a command began to fail.
type Bisection struct {
	// FirstBad is the first point known to be bad, and LastGood the last one before it known to be good.
	FirstBad, LastGood history.Point
	// Skipped lies between the two. If it is not empty, any of them may be the culprit instead.
	Skipped []history.Point
	// Runs counts the trees that were tried.
	Runs int
}

// Bisect finds the event or tool step at which a command began to fail. It tries both
// ends first. If the command breaks more than once, it finds one of the breaks.
func Bisect(ctx context.Context, h *history.History, options BisectOptions, host caller.Host) (result Bisection, err error) {
	if len(options.Command) == 0 {
		return result, errors.New("bisect needs a command")
	}
	timeline, err := h.Timeline()
	if err != nil {
		return result, err
	}
	scratch, err := newScratch(ctx, h, options.Supplies, host, options.Command...)
	if err != nil {
		return result, err
	}
	defer func() { err = errors.Join(err, scratch.close()) }()
	setup, err := options.Supplies.SetupCommands(h)
	if err != nil {
		return result, err
	}
	if len(setup) > 0 && options.Confirm != nil {
		if err := options.Confirm(options.Supplies.For(host, h).Exposing(setup)); err != nil {
			return result, err
		}
	}
	// Of the points that share a tree, the first is the one that made it.
	points := slices.CompactFunc(slices.Clone(timeline), func(a, b history.Point) bool { return a.Source == b.Source })
	b := &bisector{scratch: scratch, options: options, points: points, trials: map[int]Trial{}}
	good, bad, err := b.narrow(ctx)
	if err != nil {
		return result, err
	}
	return Bisection{FirstBad: points[bad], LastGood: points[good], Skipped: points[good+1 : bad], Runs: len(b.trials)}, nil
}

type bisector struct {
	scratch *scratch
	options BisectOptions
	points  []history.Point
	trials  map[int]Trial
	// status is the exit status of the latest trial.
	status int
}

// narrow returns the indexes of a good point and a bad one with only skipped ones between them.
func (b *bisector) narrow(ctx context.Context) (good, bad int, err error) {
	last := len(b.points) - 1
	if good, err = b.nearest(ctx, 0, -1, last+1); err != nil {
		return 0, 0, err
	} else if good < 0 {
		return 0, 0, errors.New("every step was skipped, so there is nothing to bisect")
	} else if b.trials[good] == TrialBad {
		return 0, 0, b.failsFromTheStart(ctx, good)
	}
	if bad, err = b.nearest(ctx, last, good-1, last+1); err != nil {
		return 0, 0, err
	} else if b.trials[bad] == TrialGood {
		return 0, 0, errors.New("the command passes on the last tree that can be tested, so there is no failure to find")
	}
	for {
		middle, err := b.nearest(ctx, (good+bad)/2, good, bad)
		switch {
		case err != nil || middle < 0:
			return good, bad, err
		case b.trials[middle] == TrialGood:
			good = middle
		default:
			bad = middle
		}
	}
}

// failsFromTheStart explains a first point that is bad. If the last is bad too, the command may never have had what it needs.
func (b *bisector) failsFromTheStart(ctx context.Context, first int) error {
	const verbose = "--verbose shows its output"
	status := b.status
	last, err := b.nearest(ctx, len(b.points)-1, first-1, len(b.points))
	if err != nil {
		return err
	}
	fault := fmt.Sprintf("the command already fails (exit %d) at %s, the first step that can be tested, so no later step broke it", status, b.points[first])
	if b.trials[last] != TrialBad {
		return fmt.Errorf("%s; %s", fault, verbose)
	}
	fault += ". It fails at the last step too, perhaps for want of dependencies: the scratch workspace has no ignored files but the set-up's. "
	workspace := dependencies.Workspace{Root: b.scratch.history.Workspace, Store: b.scratch.Store, Source: b.points[last].Source, Workdir: b.scratch.created.Workdir}
	if setup := dependencies.Suggest(workspace); setup != "" && len(b.scratch.setupCommands()) == 0 {
		return fmt.Errorf("%sAdd %s; %s", fault, shell.Join([]string{"--setup", setup}), verbose)
	}
	return fmt.Errorf("%sSupply them with --setup or --copy-in; %s", fault, verbose)
}

// nearest tries points outwards from one, strictly between two bounds, and returns the first that is not skipped, or -1.
func (b *bisector) nearest(ctx context.Context, from, after, before int) (int, error) {
	for distance := 0; from-distance > after || from+distance < before; distance++ {
		for _, index := range []int{from - distance, from + distance} {
			if index <= after || index >= before {
				continue
			}
			if b.trials[index] == "" {
				trial, err := b.try(ctx, b.points[index])
				if err != nil {
					return -1, fmt.Errorf("at %s: %w", b.points[index], err)
				}
				b.trials[index] = trial
				if b.options.Tried != nil {
					if b.options.Tried != nil {
						b.options.Tried(b.points[index], trial)
					}
				}
			}
			if b.trials[index] != TrialSkip {
				return index, nil
			}
		}
	}
	return -1, nil
}

func (b *bisector) try(ctx context.Context, point history.Point) (Trial, error) {
	if err := errors.Join(process.Reap(b.scratch.tag), b.scratch.hold(ctx, point)); err != nil {
		return "", err
	}
	round, _, err := b.scratch.fresh.Prepare(ctx, b.scratch.round(controller.State{Seq: point.Seq, Source: point.Source}))
	if err != nil {
		return "", err
	}
	unprepared := round.Setup(ctx)
	if unprepared == nil || errors.Is(unprepared, checks.ErrInstall) {
		if trial, err := b.run(ctx); err != nil || unprepared == nil || trial == TrialGood {
			return trial, err
		}
	} else if !errors.Is(unprepared, checks.ErrSetup) {
		return "", unprepared
	}
	b.scratch.host.Observer.Warn("skipping %s: %v", point, unprepared)
	return TrialSkip, nil
}

// run tries the command on the workspace as it is.
func (b *bisector) run(ctx context.Context) (Trial, error) {
	spec := b.scratch.spec(b.options.Command, b.options.Output)
	spec.Timeout = time.Duration(b.scratch.created.Policy.CheckTimeout)
	exit, err := b.scratch.start(ctx, spec)
	switch b.status = exit.Code; {
	case errors.Is(err, fs.ErrNotExist):
		return "", fmt.Errorf("%w; it starts in a scratch workspace, so name a script of your own by its absolute path", err)
	case err != nil:
		return "", err
	case exit.Code == 0 && !exit.TimedOut:
		return TrialGood, nil
	case exit.Code == skipStatus:
		return TrialSkip, nil
	}
	return TrialBad, nil
}
