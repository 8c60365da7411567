package debug

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/autocode/autocode/engine/internal/host/caller"
	"github.com/autocode/autocode/engine/internal/read/catalog"
	"github.com/autocode/autocode/engine/internal/read/history"
	"github.com/autocode/autocode/engine/internal/supply/replay"
	"github.com/autocode/autocode/events"
)

// Trial is what a command said of one tree.
type Trial string

// The results of a trial.
const (
	TrialGood Trial = "good"
	TrialBad  Trial = "bad"
	TrialSkip Trial = "skip"
)

// BisectOptions say what to try on a history's trees.
type BisectOptions struct {
	// Command runs in the run's workdir in a scratch workspace, after the set-up, without the environment's secrets.
	Command []string
	// Good, if set, is where to start. It may be in an earlier session, and the command must pass there.
	Good history.Position
	// Output takes what the command prints.
	Output io.Writer
	replay.Supplies
	// Confirm, if set, is asked before a set-up command runs.
	Confirm func(replay.Exposure) error
	// Tried, if set, is told of each trial on the history that was given. Described, if set, is told of every trial, in words.
	Tried     func(history.Point, Trial)
	Described func(step string, trial Trial)
}

// Bisection is where a command began to fail.
type Bisection struct {
	// FirstBad is the first point known to be bad, and LastGood the last one before it known to be good.
	FirstBad, LastGood history.Point
	// Skipped lies between the two. If it is not empty, any of them may be the culprit instead.
	Skipped []history.Point
	// Runs counts the trees that were tried.
	Runs int
	// Tests are the files of a later step with which LastGood was tried, since it lacked them or had them in an older form.
	Tests []string
}

// Bisect finds the event or tool step at which a command began to fail. If the command breaks more than once, it finds one of the breaks.
func Bisect(ctx context.Context, h *history.History, options BisectOptions, host caller.Host) (Bisection, error) {
	result, _, err := bisect(ctx, h, options, earlier{turns: []catalog.Turn{}}, host)
	return result, err
}

// BisectSessions is [Bisect] that may go through the other turns of a session's worktree too. If it ends
// there, joined is the history in which its points lie, and the caller closes that.
func BisectSessions(ctx context.Context, h *history.History, options BisectOptions, host caller.Host) (_ Bisection, joined *history.History, err error) {
	return bisect(ctx, h, options, earlier{}, host)
}

func bisect(ctx context.Context, h *history.History, options BisectOptions, before earlier, host caller.Host) (result Bisection, joined *history.History, err error) {
	if len(options.Command) == 0 {
		return result, nil, errors.New("bisect needs a command")
	}
	b := &bisector{given: h, options: options, host: host, earlier: before, trials: map[events.Digest]outcome{}}
	result, err = b.search(ctx)
	if err = errors.Join(err, b.closeScratch()); err == nil && b.resultIn != h {
		joined = b.resultIn
	}
	result.Runs = len(b.trials)
	return result, joined, errors.Join(err, b.closeAllBut(joined))
}

// A bisector tries a command on the points of one history, which it may replace with a longer one.
type bisector struct {
	given   *history.History
	options BisectOptions
	host    caller.Host
	earlier
	// resultIn is the history to which the latest result belongs.
	resultIn *history.History

	scratch *scratch
	// points are those of the scratch's history at which the tree changes.
	points []history.Point
	// trials are by the tree that was really tried. Confirmed lists the commands that the user has seen.
	trials    map[events.Digest]outcome
	confirmed []string
	tests     laterTests
}

// errNoGood says that the command passes at no point that was tried.
var errNoGood = errors.New("no good point")

func (b *bisector) search(ctx context.Context) (result Bisection, err error) {
	if err := b.start(ctx); err != nil {
		return result, err
	}
	last, err := b.nearest(ctx, len(b.points)-1, -1, len(b.points))
	switch {
	case err != nil:
		return result, err
	case last < 0:
		return result, errors.New("every step was skipped, so there is nothing to bisect")
	case b.known(last).Trial == TrialGood:
		return result, errors.New("the command passes on the last tree that can be tested, so there is no failure to find")
	}
	end := b.points[last].Source
	if result, err = b.searchBefore(ctx, end); errors.Is(err, errNoGood) {
		return result, b.neverPasses(ctx)
	} else if err != nil {
		return result, err
	}
	if result, err = b.pastOutsideEdit(ctx, result); err != nil {
		return result, err
	}
	return b.pastNewTests(ctx, result, end)
}

// indexOf returns the last point that has a tree, or else the first of all.
func (b *bisector) indexOf(tree events.Digest) int {
	index := len(b.points) - 1
	for index > 0 && b.points[index].Source != tree {
		index--
	}
	return index
}

// searchBefore finds where the command broke before a bad tree. It goes back through earlier turns until the command passes.
func (b *bisector) searchBefore(ctx context.Context, tree events.Digest) (Bisection, error) {
	for {
		bad := b.indexOf(tree)
		good, err := b.firstGood(ctx, b.candidates(bad), -1, bad)
		if err != nil {
			return Bisection{}, err
		} else if good >= 0 {
			return b.narrow(ctx, good, bad)
		}
		b.tried = b.points[0].Source
		if longer, err := b.goBack(ctx); err != nil {
			return Bisection{}, err
		} else if !longer {
			return Bisection{}, errNoGood
		}
	}
}

// candidates lists where to look for a good point before a bad one, in order.
func (b *bisector) candidates(bad int) []int {
	switch {
	case !b.options.Good.IsZero():
		return []int{0}
	case b.joined != nil: // What came after the last history's start has been tried.
		return append(strides(0, cmp.Or(b.indexOf(b.tried), bad)), 0)
	case b.tests.written: // It may have passed for only a short stretch.
		return slices.Concat([]int{0}, strides(0, bad), spread(0, bad))
	}
	return append([]int{0}, strides(0, bad)...)
}

// strides lists points between two, going back from the later in steps that double.
func strides(after, before int) (points []int) {
	for stride := 1; before-stride > after; stride *= 2 {
		points = append(points, before-stride)
	}
	return points
}

// spread lists points at even distances between two, the latest first. It has them all if they are few.
func spread(after, before int) (points []int) {
	const parts = 16
	for n := parts - 1; n > 0; n-- {
		points = append(points, after+(before-after)*n/parts)
	}
	return slices.DeleteFunc(points, func(point int) bool { return point <= after })
}

// firstGood tries candidates that lie strictly between two bounds, and returns the first that is good, or -1.
func (b *bisector) firstGood(ctx context.Context, candidates []int, after, before int) (int, error) {
	for _, candidate := range candidates {
		if at, err := b.nearest(ctx, candidate, after, before); err != nil || at >= 0 && b.known(at).Trial == TrialGood {
			return at, err
		}
	}
	return -1, nil
}

// narrow ends with a good point and a bad one that have only skipped ones between them.
func (b *bisector) narrow(ctx context.Context, good, bad int) (Bisection, error) {
	for at := good + 1; at < bad; at++ {
		if trial := b.known(at).Trial; trial == TrialBad {
			bad = at
		} else if trial == TrialGood {
			good = at
		}
	}
	for {
		middle, err := b.nearest(ctx, (good+bad)/2, good, bad)
		switch {
		case err != nil || middle < 0:
			b.resultIn = b.scratch.history
			return Bisection{FirstBad: b.points[bad], LastGood: b.points[good], Skipped: b.points[good+1 : bad], Tests: b.known(good).tests}, err
		case b.known(middle).Trial == TrialGood:
			good = middle
		default:
			bad = middle
		}
	}
}

// nearest tries points outwards from one, strictly between two bounds, and returns the first that is not skipped, or -1.
func (b *bisector) nearest(ctx context.Context, from, after, before int) (int, error) {
	for distance := 0; from-distance > after || from+distance < before; distance++ {
		for _, index := range []int{from - distance, from + distance} {
			if index <= after || index >= before {
				continue
			}
			if trial, err := b.try(ctx, index); err != nil {
				return -1, fmt.Errorf("at %s: %w", b.name(b.points[index]), err)
			} else if trial != TrialSkip {
				return index, nil
			}
		}
	}
	return -1, nil
}

// use goes on in a history, from one of its points. The command's earlier results still count.
func (b *bisector) use(ctx context.Context, h *history.History, from int) error {
	timeline, err := h.Timeline()
	if err != nil {
		return err
	}
	if b.scratch, err = newScratch(ctx, h, b.options.Supplies, b.host, b.options.Command...); err != nil {
		return err
	}
	// Of the points that share a tree, the first is the one that made it.
	b.points = slices.CompactFunc(slices.Clone(timeline[from:]), func(a, b history.Point) bool { return a.Source == b.Source })
	setup, err := b.options.SetupCommands(h)
	setup = slices.DeleteFunc(setup, func(command string) bool { return slices.Contains(b.confirmed, command) })
	if b.confirmed = append(b.confirmed, setup...); err == nil && len(setup) > 0 && b.options.Confirm != nil {
		err = b.options.Confirm(b.options.Supplies.For(b.host, h).Exposing(setup))
	}
	if err == nil && b.tests.tree.IsZero() {
		b.tests, err = testsOf(b.scratch, b.options.Command, timeline[len(timeline)-1].Source)
	}
	return err
}

func (b *bisector) closeScratch() error {
	if b.scratch == nil {
		return nil
	}
	err := b.scratch.close()
	b.scratch = nil
	return err
}

// name is a point's position in its own session.
func (b *bisector) name(point history.Point) string {
	if original := b.scratch.history.Original(point); !original.IsZero() {
		return original.String()
	}
	return point.String()
}
