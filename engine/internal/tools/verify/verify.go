package verify

import (
	"cmp"
	"context"
	"slices"

	"github.com/autocode/autocode/engine/internal/host/caller"
	"github.com/autocode/autocode/engine/internal/read/history"
	"github.com/autocode/autocode/engine/internal/supply/replay"
	"github.com/autocode/autocode/engine/internal/tools/archive"
	"github.com/autocode/autocode/events"
)

// Options say what [Verify] must show, and how.
type Options struct {
	// Commit, if set, is a revision whose files must be the final ones. The checks then run on it, as a fresh clone shows it.
	Commit string
	// Base is the revision whose configured checks must pass too, and with whose tests the change is compared.
	// The default is where the history began.
	Base string
	// Checks must pass too. They run at the top of the workspace.
	Checks []string
	// Strict does not take a change for proved that passes only with its own changes to the tests.
	Strict bool
	// SkipBaseTests does not compare the tests with the base's.
	SkipBaseTests bool
	// Repository is a folder in the repository that has those revisions. The default is the current folder.
	Repository string
	// Signers, if set, is a file in the format of OpenSSH's allowed_signers. One of its keys must have signed the recording.
	Signers string
	// Supplies and Confirm are as in [replay.Options], except that only NoSandbox does without the sandbox.
	replay.Supplies
	Confirm func(replay.Exposure) error
}

// BaseTests says how the checks end with the base's tests in place of the change's.
type BaseTests string

// The outcomes of the base's tests.
const (
	TestsUnchanged BaseTests = "unchanged"
	TestsPass      BaseTests = "pass"
	TestsFail      BaseTests = "fail"
)

// Verification is what [Verify] found.
type Verification struct {
	// Proved says that the checks passed here, just now, on the commit or else the final tree. If they did not, NotProved says why.
	Proved    bool          `json:"proved"`
	NotProved string        `json:"not_proved,omitempty"`
	Digest    events.Digest `json:"recording_sha256"`
	Brief     string        `json:"brief"`
	// Setup lists what ran before the checks, and SetupChanged the source files that it changed or added.
	Setup        []string `json:"setup"`
	SetupChanged []string `json:"setup_changed"`
	// Path has the folders of the workspace that were added to PATH, and Variables the others that were set to one, as NAME=PATH.
	Path      []string `json:"path"`
	Variables []string `json:"variables"`
	// Workdir is the folder in which the recording's checks ran.
	Workdir string `json:"workdir"`
	// Checks are the fresh results of the last round, and then of any required checks that ran apart from it.
	Checks []events.Result `json:"checks"`
	// Required are the commands that the base's configuration and the reviewer ask for.
	Required []string `json:"required_checks"`
	// DroppedChecks failed in an earlier round, and are not in the last.
	DroppedChecks []string `json:"dropped_checks"`
	// TestChanges are the tests, fixtures, test settings and check scripts that differ from the base's. BaseTests is empty if the
	// checks did not get that far, and BaseFailures has those that fail with the base's versions.
	TestChanges  []TestChange    `json:"test_changes"`
	BaseTests    BaseTests       `json:"base_tests,omitempty"`
	BaseFailures []events.Result `json:"base_failures,omitempty"`
	// BaseRewritten has the base's versions that the set-up or a check wrote over, so that they were not what ran.
	BaseRewritten []string `json:"base_rewritten,omitempty"`
	// Base is the commit that those are from. It is empty where the history's first tree stood in for it.
	Base events.CommitID `json:"base,omitempty"`
	// Sandbox and Isolation are as in [history.ReplayProgress].
	Sandbox   string `json:"sandbox"`
	Isolation string `json:"isolation"`
	// Signer is who shared it, as the allowed signers name them. It is empty if none were given.
	Signer string `json:"signer"`
	// RedactedFrom is the digest of the recording that this is a redacted form of, if it is.
	RedactedFrom events.Digest `json:"redacted_from,omitzero"`
	// Commit is the one that was checked, if one was asked for. Uncovered are its paths that the recording
	// does not hold, and OnlyRecorded the paths of the final tree that it lacks.
	Commit       events.CommitID `json:"commit,omitempty"`
	Uncovered    []string        `json:"uncovered,omitempty"`
	OnlyRecorded []string        `json:"only_recorded"`

	// FailsRequired says that the recording's own checks passed, and the required ones are why it is not proved.
	FailsRequired bool `json:"-"`
}

// OnlyWithOwnTests is the finding that goes with [TestsFail].
const OnlyWithOwnTests = "the change passes only with its own changes to the tests"

// Verify replays a history in a scratch workspace that it removes again, and runs its last round of checks in the
// sandbox. A history that has no checks, or that did not end with passing ones, is no error and is not proved.
func Verify(ctx context.Context, h *history.History, options Options, host caller.Host) (found Verification, err error) {
	p := &proof{history: h, options: options, host: host}
	p.Verification = Verification{Digest: h.Digest(), Brief: h.Created().Brief, Workdir: cmp.Or(h.Created().Workdir, "."), DroppedChecks: droppedChecks(h)}
	if redaction := h.Created().Redacted; redaction != nil && redaction.TookOut() {
		p.RedactedFrom = redaction.From
	}
	if options.Signers != "" {
		p.Signer, err = archive.Signer(ctx, host.Environ(), h, options.Signers)
	}
	if err == nil && options.Commit != "" { // Damage must not be taken for a difference from the commit.
		err = h.VerifyPayloads(ctx, host.Observer)
	}
	if err == nil {
		err = p.plan(ctx)
	}
	if err == nil {
		options.Sandbox = !options.NoSandbox
		scratch := replay.Options{FinalChecks: true, Supplies: options.Supplies, Confirm: p.confirm}
		_, err = replay.Scratch{Options: scratch, RunsNone: p.onCommit, Ended: p.conclude}.Replay(ctx, h, host)
	}
	found = p.Verification
	found.Proved = err == nil && found.NotProved == ""
	for _, list := range []*[]string{&found.Setup, &found.SetupChanged, &found.Path, &found.Variables, &found.Required, &found.DroppedChecks, &found.OnlyRecorded} {
		*list = append([]string{}, *list...)
	}
	found.Checks, found.TestChanges = append([]events.Result{}, found.Checks...), append([]TestChange{}, found.TestChanges...)
	return found, err
}

// RanCommands reports whether a round ran any command.
func RanCommands(results []events.Result) bool {
	return slices.ContainsFunc(results, func(result events.Result) bool { return result.Command != "" })
}

func droppedChecks(h *history.History) (dropped []string) {
	last := h.LastRound()
	for _, event := range h.Events() {
		round, ok := event.Data.(*events.ChecksFinished)
		if !ok {
			continue
		}
		for _, result := range round.Results {
			kept := slices.ContainsFunc(last.Results, func(other events.Result) bool { return other.Command == result.Command })
			if !result.Holds() && !kept && result.Command != "" && !slices.Contains(dropped, result.Command) {
				dropped = append(dropped, result.Command)
			}
		}
	}
	return dropped
}

// whyNotChecked says why a history does not end with checks that passed. It is given the last round, which the view lacks if it no longer counts.
func whyNotChecked(view history.View, last *events.ChecksFinished) string {
	switch {
	case len(view.Checks) == 0 && last != nil && RanCommands(last.Results):
		return "the work went on after its last checks"
	case !RanCommands(view.Checks):
		return "the recording has no checks"
	case events.VerdictOf(view.Checks) != events.Pass:
		return "its checks fail, as they did when it was recorded"
	case !view.Done:
		return "the run had not finished when it was recorded"
	}
	return ""
}
