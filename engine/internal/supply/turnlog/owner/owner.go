package owner

import (
	"slices"
	"strings"
	"time"

	"github.com/autocode/autocode/engine/internal/host/text"
)

// Kind says what a call can write.
type Kind string

// The kinds of call.
const (
	// Reads writes nothing.
	Reads Kind = "reads"
	// Edits writes only the files that it names.
	Edits Kind = "edits"
	// Runs is a shell command or an unknown tool, which can write anything.
	Runs Kind = "runs"
)

// Call is what is known of a call that was under way, or had just ended, between two captures.
type Call struct {
	Kind Kind `json:"kind"`
	// Session is empty for a call of the session that asks.
	Session string `json:"session,omitzero"`
	// Names are the paths that its input spells out.
	Names []string `json:"names,omitempty"`
	// Began and Ended are when its hooks were called. Either is zero if that hook has not come.
	Began time.Time `json:"began,omitzero"`
	Ended time.Time `json:"ended,omitzero"`
	// Duration is the tool's own time, without any wait for permission, if the agent gave it.
	Duration *time.Duration `json:"duration,omitzero"`
	// Interrupted is when the user stopped a call that reported no end.
	Interrupted time.Time `json:"interrupted,omitzero"`
	// Changed lists all that differs between the captures at its two ends. It is nil if that is not known.
	Changed text.Paths `json:"changed,omitzero"`
	// Captured says that the tree was captured after its end, and before this change.
	Captured bool `json:"captured,omitzero"`
	// Background says that it goes on after its reported end.
	Background bool `json:"background,omitzero"`
	// Passed says that it has reported no end, though a call that began later has. It may have been denied.
	Passed bool `json:"passed,omitzero"`
	// Unlikely says that it failed to edit, or has no known reason to write in this worktree.
	Unlikely bool `json:"unlikely,omitzero"`
}

// Change is one path that differs between two captures.
type Change struct {
	Path    string
	Deleted bool
	// Written is the latest time at which it can have been made.
	Written time.Time
}

// Outside is the owner of a change that no call made.
const Outside = -1

// Verdict says whose change it is.
type Verdict struct {
	// Call is an index among the calls, or Outside.
	Call int
	// Inexact says that another call may have made it, and Doubtful that someone else may have.
	Inexact, Doubtful bool
}

// The spans of time in the rules.
const (
	// FormatterTime is how long after a file tool's end a hook may still rewrite its file.
	FormatterTime = 5 * time.Second
	// earlyTime is the start of a command, in which all that changes is taken for its own.
	earlyTime = 10 * time.Second
	// hookDelay bounds the time between a tool's end and the call of its hook.
	hookDelay = time.Second
	// FileClockLag is how far a file's times can be behind the clock.
	FileClockLag = 20 * time.Millisecond
	// dyingTime is how long a command may go on writing after an interrupt.
	dyingTime = 2 * time.Second
	// rivalTime is how long another session's call, which may have been abandoned, casts doubt on a call that has just begun.
	rivalTime = 30 * time.Minute
)

// A claim is how strongly the evidence ties a change to a call.
type claim int

const (
	none claim = iota
	doubtful
	formatted
	sure
	named
)

// Decide gives a change to one of the calls, which are in the order in which they began.
func Decide(change Change, calls []Call) Verdict {
	verdict, best := Verdict{Call: Outside}, none
	claims := make([]claim, len(calls))
	for n, call := range calls {
		if claims[n] = call.claim(change); claims[n] > none && claims[n] >= best {
			verdict.Call, best = n, claims[n]
		}
	}
	if best == none {
		return verdict
	}
	verdict.Doubtful = best == doubtful
	for n, call := range calls {
		foreign := call.Session != calls[verdict.Call].Session
		switch {
		case n == verdict.Call:
		case foreign && claims[n] == none && !call.Captured && call.names(change.Path) && slices.Contains(call.Changed, change.Path):
			verdict.Doubtful = true // No capture lies between that call's version and this one.
		case best == named && claims[n] < named, best == formatted, claims[n] == none, claims[n] == formatted:
		case call.Passed, call.Unlikely && best > doubtful:
		case foreign && best > doubtful && call.Ended.IsZero() && change.Written.Sub(call.Began) > rivalTime:
		default:
			verdict.Inexact, verdict.Doubtful = true, verdict.Doubtful || foreign
		}
	}
	verdict.Inexact = verdict.Inexact || verdict.Doubtful
	return verdict
}

func (c Call) names(path string) bool {
	// A file system may ignore letter case.
	return slices.ContainsFunc(c.Names, func(name string) bool { return name == path || c.Kind == Edits && strings.EqualFold(name, path) })
}

// started is the earliest time at which the tool itself can have begun, or zero if that is not known.
func (c Call) started() time.Time {
	if c.Duration != nil && !c.Ended.IsZero() {
		if start := c.Ended.Add(-*c.Duration - hookDelay); start.After(c.Began) {
			return start
		}
	}
	return c.Began
}

func (c Call) claim(change Change) claim {
	start, names, ended := c.started(), c.names(change.Path), !c.Ended.IsZero() && !c.Background
	switch {
	case c.Kind == Reads, c.Kind == Edits && !names, c.Changed != nil && !slices.Contains(c.Changed, change.Path), change.Written.Before(start.Add(-FileClockLag)):
		return none
	case c.Kind == Edits && ended && (c.Captured || change.Written.After(c.Ended)):
		if change.Written.Sub(c.Ended) <= FormatterTime && !c.Unlikely {
			return formatted
		}
		return none
	case ended && c.Captured:
		return none
	case !change.Deleted && (ended && change.Written.Sub(c.Ended) > c.slack() || !c.Interrupted.IsZero() && change.Written.Sub(c.Interrupted) > dyingTime):
		return none // A deletion's time is only a bound.
	}
	early := !start.IsZero() && change.Written.Sub(start) <= earlyTime
	switch {
	case c.Unlikely:
		return doubtful
	case names && (ended || early):
		return named
	case c.Kind == Edits || c.Passed:
		return doubtful
	case early || change.Deleted && !c.Background:
		return sure
	}
	return doubtful
}

// slack is how much later than its end a file's time can be, and the file still be the call's. The clock of a
// network's file system can be ahead. Only the session's own calls need that benefit, since its hook followed at once.
func (c Call) slack() time.Duration {
	if c.Session == "" {
		return hookDelay
	}
	return 0
}
