package events

import "errors"

// Range says which commits a recording is the history of. Its turns come from any number of sessions.
type Range struct {
	// Tip is the commit on whose tree it ends. It begins on that of [Baseline.Head].
	Tip CommitID `json:"tip"`
	// Commits are oldest first.
	Commits []RangeCommit `json:"commits"`
}

// RangeCommit is one of a range's commits, with the turns whose work is in it.
type RangeCommit struct {
	Commit
	Turns []DispatchID `json:"turns,omitempty"`
}

func (r *Range) validate(run *RunCreated) error {
	switch {
	case r == nil:
		return nil
	case run.Workflow != WorkflowSession || run.Git == nil || run.Git.Head == "":
		return errors.New("only a session that begins on a commit can be a range")
	}
	return r.Tip.Validate()
}
