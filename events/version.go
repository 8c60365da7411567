package events

import (
	"fmt"
	"slices"
)

// Version is how a run is written and how it is judged. It is named in run.created, and travels with the run.
type Version struct {
	// Format is the version of the encodings, and Rules that of the controller's decisions.
	Format, Rules int
}

// Features say what a format can hold. A key that came with a later format also has a `since` tag on its field.
type Features struct {
	// Deltas lets a pack store a payload as a change to another.
	Deltas bool
	// Sessions allows the session workflow, and the decision to run checks in one.
	Sessions bool
	// Models says that a dispatch names the model that answered.
	Models bool
	// Instructions allows the decision that tells the agent something before a dispatch.
	Instructions bool
	// Authors lets a step tell Git's changes and doubtful ones from the call's own, and a turn continue the one before.
	Authors bool
}

// RuleSet says what a rules number switches on. Code asks for a switch by name, and never compares numbers.
type RuleSet struct {
	// Corrections lets a person give feedback at a pause, and change a task's checks and set-up.
	Corrections bool
	// CostCap pauses a run before a dispatch, once it has cost what it may.
	CostCap bool
	// NamedPauses gives the pause after a failed dispatch the name of its cause.
	NamedPauses bool
	// SkipClutter leaves .DS_Store and .claude/worktrees out of the source, unless Git tracks them.
	SkipClutter bool
	// SecondPass makes the second pass the one that a round reports, where the first changed the tree.
	SecondPass bool
	// CleanRounds has each round note its [Conditions], and a fresh one start from the tree and those alone.
	CleanRounds bool
	// NoteSettings adds to those the variables that point into the workspace, and whether Git ignores the execute bit.
	NoteSettings bool
	// SkipInstalled leaves installed environments out of the source, unless Git tracks them.
	SkipInstalled bool
	// SkipTokens leaves a package manager's settings out of the source in the same way, if they hold a token.
	SkipTokens bool
	// KeepIgnoredOut leaves a path that was ignored out of a live run, even if the ignore patterns change.
	KeepIgnoredOut bool
	// LenientRecording lets a session, and the record workflow, go on without a file that cannot be captured.
	LenientRecording bool
}

// formats and ruleSets have a row for each number. A released row never changes.
var (
	formats = map[int]Features{
		1: {},
		2: {Deltas: true, Sessions: true, Models: true, Instructions: true},
		3: {Deltas: true, Sessions: true, Models: true, Instructions: true, Authors: true},
	}
	ruleSets = map[int]RuleSet{
		1: {},
		2: {
			SecondPass: true, CleanRounds: true, SkipInstalled: true, SkipTokens: true, KeepIgnoredOut: true, LenientRecording: true,
			Corrections: true, CostCap: true, NamedPauses: true, SkipClutter: true,
		},
		3: {
			NoteSettings: true,
			SecondPass:   true, CleanRounds: true, SkipInstalled: true, SkipTokens: true, KeepIgnoredOut: true, LenientRecording: true,
			Corrections: true, CostCap: true, NamedPauses: true, SkipClutter: true,
		},
	}
)

// versions lists the pairs that a run may name, the newest last. A fork is written in the
// newest format, but keeps the rules under which the events that it shares were accepted.
var versions = []Version{{1, 1}, {2, 1}, {2, 2}, {3, 1}, {3, 2}, {3, 3}}

// Newest is the version of new runs.
func Newest() Version { return versions[len(versions)-1] }

// Version returns the run's version.
func (r *RunCreated) Version() Version { return Version{r.Format, r.Rules} }

// IsLenient reports whether the run goes on without a file that cannot be captured.
func (r *RunCreated) IsLenient() bool {
	return ruleSets[r.Rules].LenientRecording && (r.Workflow == WorkflowSession || r.Workflow == WorkflowRecord)
}

// VersionOf returns the version that a history's first event names, or the newest if that is no run.created.
func VersionOf(history []Event) Version {
	if len(history) > 0 {
		if created, ok := history[0].Data.(*RunCreated); ok {
			return created.Version()
		}
	}
	return Newest()
}

// Validate reports whether this release knows the version.
func (v Version) Validate() error {
	if !slices.Contains(versions, v) {
		return fmt.Errorf("it has %s, and this AutoCode knows up to %s; a later release may read it", v, Newest())
	}
	return nil
}

func (v Version) String() string { return fmt.Sprintf("format %d and rules %d", v.Format, v.Rules) }

// Features returns what the version's format can hold.
func (v Version) Features() Features { return formats[v.Format] }

// RuleSet returns the switches of the version's rules, and whether this release knows those rules.
func (v Version) RuleSet() (rules RuleSet, known bool) {
	rules, known = ruleSets[v.Rules]
	return rules, known
}

// has reports whether the version's format has what came with the format since.
func (v Version) has(since int) bool { return v.Format >= since }
