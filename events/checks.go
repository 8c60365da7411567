package events

import "fmt"

// Verdict is the outcome of a round of checks.
type Verdict string

// The verdicts.
const (
	Pass Verdict = "PASS"
	Fail Verdict = "FAIL"
)

// CheckKind says where a check runs and what it must do.
type CheckKind string

// The kinds of check.
const (
	// CheckCommand must exit 0.
	CheckCommand CheckKind = "command"
	// CheckBefore is a regression case that must fail on the initial source with the plan's tests laid over it.
	CheckBefore CheckKind = "regression_before"
	// CheckAfter is a regression case that must exit 0 on the current source.
	CheckAfter CheckKind = "regression_after"
	// CheckProtected has no command. It exits 1 while a Builder's change to a protected file stands.
	CheckProtected CheckKind = "protected"
)

// Check is one thing that a round must establish.
type Check struct {
	Kind    CheckKind `json:"kind"`
	Command string    `json:"command"`
	// Case is the regression case, which the command gets as $AUTOCODE_CASE.
	Case string `json:"case,omitzero"`
}

func (c Check) String() string {
	switch c.Kind {
	case CheckBefore:
		return fmt.Sprintf("%s (case %s, must fail before the fix)", c.Command, c.Case)
	case CheckAfter:
		return fmt.Sprintf("%s (case %s)", c.Command, c.Case)
	case CheckProtected:
		return "protected files are unchanged"
	}
	return c.Command
}

// Result is how a check ended.
type Result struct {
	Check
	// ExitCode is 128 plus the signal's number if a signal ended the command.
	ExitCode int  `json:"exit_code"`
	TimedOut bool `json:"timed_out,omitzero"`
}

// Holds reports whether the check established what it must. A regression case
// that timed out, or that the shell could not start, has not been shown to fail.
func (r Result) Holds() bool {
	if r.Kind == CheckBefore {
		return !r.TimedOut && r.ExitCode != 0 && !r.NotStarted()
	}
	return !r.TimedOut && r.ExitCode == 0
}

// NotStarted reports whether the exit status is the shell's for a command that it could not find or execute.
func (r Result) NotStarted() bool {
	const notExecutable, notFound = 126, 127
	return !r.TimedOut && (r.ExitCode == notExecutable || r.ExitCode == notFound)
}

// Reproduces reports whether a check ended as it did when it was recorded. Ordinary failures
// count as one, but a timeout or a command that could not start only reproduces itself.
func (r Result) Reproduces(recorded Result) bool {
	if r.NotStarted() || recorded.NotStarted() {
		return r.Ending() == recorded.Ending()
	}
	return r.Holds() == recorded.Holds() && r.TimedOut == recorded.TimedOut
}

// Ending is "exit N" or "timed out".
func (r Result) Ending() string {
	if r.TimedOut {
		return "timed out"
	}
	return fmt.Sprintf("exit %d", r.ExitCode)
}

func (r Result) String() string {
	return fmt.Sprintf("%s %s (%s)", VerdictOf([]Result{r}), r.Check, r.Ending())
}

// VerdictOf is PASS if every result holds.
func VerdictOf(results []Result) Verdict {
	for _, result := range results {
		if !result.Holds() {
			return Fail
		}
	}
	return Pass
}

// Receipt is the evidence of one check.
type Receipt struct {
	Result
	// Output names what the command printed, with secrets masked.
	Output Ref `json:"output"`
	// Source is the tree on which the command started.
	Source   Digest   `json:"source"`
	Duration Duration `json:"duration"`
}

// Scope is what a round of checks answers for.
type Scope struct {
	// Round counts the run's rounds of checks from 1.
	Round int `json:"round"`
	// Plan is the digest of the plan, and zero in a workflow without one.
	Plan      Digest `json:"plan,omitzero"`
	Milestone string `json:"milestone,omitzero"`
}

// Summary binds the receipts of a round to its trees, plan and milestone.
type Summary struct {
	Scope
	Verdict     Verdict   `json:"verdict"`
	Source      Digest    `json:"source"`
	SourceAfter Digest    `json:"source_after"`
	Receipts    []Receipt `json:"receipts"`
	// Repeated says that the receipts of commands are those of a second pass, since the tree changed during the first.
	Repeated bool `json:"repeated,omitzero" since:"2"`
	// Unsettled names some files that the second pass changed again or, if it failed, that the first had changed.
	Unsettled  []string   `json:"unsettled,omitempty" since:"2"`
	Conditions Conditions `json:"conditions,omitzero" since:"2"`
}

// Results returns the result of each receipt.
func (s Summary) Results() []Result {
	results := make([]Result, len(s.Receipts))
	for i, receipt := range s.Receipts {
		results[i] = receipt.Result
	}
	return results
}
