package debug

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"time"

	"github.com/autocode/autocode/controller"
	"github.com/autocode/autocode/engine/internal/checks"
	"github.com/autocode/autocode/engine/internal/checks/dependencies"
	"github.com/autocode/autocode/engine/internal/host/shell"
	"github.com/autocode/autocode/engine/internal/read/history"
	"github.com/autocode/autocode/engine/internal/sandbox/process"
)

// The exit statuses by which a command says that a tree cannot be tested, as in `git bisect`, and a shell that it found no such program.
const skipStatus, notFoundStatus = 125, 127

// An outcome is a trial with its exit status, and the later tests that were laid over its tree.
type outcome struct {
	Trial
	status int
	tests  []string
}

// known returns what has been found at a point. Its Trial is empty if that is not yet known.
func (b *bisector) known(index int) (found outcome) {
	variants, _ := b.tests.variants(b.scratch.Store, b.points[index].Source) // Trying the point reports a tree that cannot be read.
	for _, variant := range variants {
		if found = b.trials[variant.tree]; found.Trial != TrialBad {
			break
		}
	}
	return found
}

// try runs the command on a point's tree and, if it fails there, on that tree with the tests that it lacks.
func (b *bisector) try(ctx context.Context, index int) (Trial, error) {
	if trial := b.known(index).Trial; trial != "" {
		return trial, nil
	}
	point := b.points[index]
	variants, err := b.tests.variants(b.scratch.Store, point.Source)
	if err != nil {
		return "", err
	}
	var found outcome
	for _, variant := range variants {
		if found = b.trials[variant.tree]; found.Trial == "" {
			at := point
			at.Source = variant.tree
			if found, err = b.runAt(ctx, at); err != nil {
				return "", err
			}
			found.tests = variant.tests
			b.trials[variant.tree] = found
		}
		if found.Trial != TrialBad {
			break
		}
	}
	if b.options.Tried != nil && b.scratch.history == b.given {
		b.options.Tried(point, found.Trial)
	}
	if step := b.scratch.history.DescribeOriginal(point); b.options.Described != nil && len(found.tests) > 0 {
		b.options.Described("(with later tests) "+step, found.Trial)
	} else if b.options.Described != nil {
		b.options.Described(step, found.Trial)
	}
	return found.Trial, nil
}

func (b *bisector) runAt(ctx context.Context, point history.Point) (outcome, error) {
	if err := errors.Join(process.Reap(b.scratch.tag), b.scratch.hold(ctx, point)); err != nil {
		return outcome{}, err
	}
	round, _, err := b.scratch.fresh.Prepare(ctx, b.scratch.round(controller.State{Seq: point.Seq, Source: point.Source}))
	if err != nil {
		return outcome{}, err
	}
	unprepared := round.Setup(ctx)
	if unprepared == nil || errors.Is(unprepared, checks.ErrInstall) {
		if found, err := b.run(ctx); err != nil || unprepared == nil || found.Trial == TrialGood {
			return found, err
		}
	} else if !errors.Is(unprepared, checks.ErrSetup) {
		return outcome{}, unprepared
	}
	b.host.Observer.Warn("skipping %s: %v", b.name(point), unprepared)
	return outcome{Trial: TrialSkip}, nil
}

// run tries the command on the workspace as it is.
func (b *bisector) run(ctx context.Context) (outcome, error) {
	spec := b.scratch.spec(b.options.Command, b.options.Output)
	spec.Timeout = time.Duration(b.scratch.created.Policy.CheckTimeout)
	exit, err := b.scratch.start(ctx, spec)
	switch {
	case errors.Is(err, fs.ErrNotExist) && len(b.trials) > 0: // The last tree was tried first, and has the program.
		return outcome{Trial: TrialBad, status: notFoundStatus}, nil
	case errors.Is(err, fs.ErrNotExist):
		return outcome{}, fmt.Errorf("%w; it starts in a scratch workspace, so name a script of your own by its absolute path", err)
	case err != nil:
		return outcome{}, err
	case exit.Code == 0 && !exit.TimedOut:
		return outcome{Trial: TrialGood}, nil
	case exit.Code == skipStatus:
		return outcome{Trial: TrialSkip}, nil
	}
	return outcome{Trial: TrialBad, status: exit.Code}, nil
}

// neverPasses explains a search that found no good point.
func (b *bisector) neverPasses(ctx context.Context) error {
	const verbose = "--verbose shows its output"
	first, err := b.nearest(ctx, 0, -1, len(b.points))
	if err != nil {
		return err
	}
	status := b.known(first).status
	if !b.options.Good.IsZero() {
		return fmt.Errorf("the command fails (exit %d) at %s, so that is no good start; leave out --good, and bisect looks for one", status, b.options.Good)
	}
	var fault strings.Builder
	at := b.name(b.points[first])
	if b.joined != nil && first == 0 {
		at = "the start of " + b.turns[len(b.turns)-1].Position().String()
	}
	fmt.Fprintf(&fault, "the command already fails (exit %d) at %s, the first step that can be tested, and at each of the later ones that were tried. ", status, at)
	fault.WriteString("It may never have passed here, or it may lack dependencies: the scratch workspace has no ignored files but the set-up's. ")
	last := b.points[len(b.points)-1].Source
	workspace := dependencies.Workspace{Root: b.scratch.history.Workspace, Store: b.scratch.Store, Source: last, Workdir: b.scratch.created.Workdir}
	if setup := dependencies.Suggest(workspace); setup != "" && !slices.ContainsFunc(b.scratch.setupCommands(), func(command string) bool { return command != "" }) {
		return fmt.Errorf("%sAdd %s; %s", &fault, shell.Join([]string{"--setup", setup}), verbose)
	}
	return fmt.Errorf("%sSupply them with --setup or --copy-in, or name a step at which it passed with --good; %s", &fault, verbose)
}
