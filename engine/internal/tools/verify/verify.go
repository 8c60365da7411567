package verify

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/autocode/autocode/engine/internal/host/caller"
	"github.com/autocode/autocode/engine/internal/read/history"
	"github.com/autocode/autocode/engine/internal/sandbox/isolation"
	"github.com/autocode/autocode/engine/internal/supply/replay"
	"github.com/autocode/autocode/engine/internal/tools/archive"
	"github.com/autocode/autocode/events"
)

// Options say what [Verify] must show, and how.
type Options struct {
	// Commit, if set, is a revision whose tree must be the final one.
	Commit string
	// Repository is a folder in the repository that has the commit. The default is the current folder.
	Repository string
	// Signers, if set, is a file in the format of OpenSSH's allowed_signers. One of its keys must have signed the recording.
	Signers string
	// NoSandbox runs the checks with isolation alone. It decides in place of Supplies.Sandbox.
	NoSandbox bool
	// Supplies and Confirm are as in [replay.Options].
	replay.Supplies
	Confirm func(replay.Exposure) error
}

// Verification is what [Verify] found.
type Verification struct {
	// Proved says that the checks passed here, just now, on the final tree. If they did not, NotProved says why.
	Proved    bool          `json:"proved"`
	NotProved string        `json:"not_proved,omitempty"`
	Digest    events.Digest `json:"recording_sha256"`
	Brief     string        `json:"brief"`
	// Checks are the fresh results of the last round.
	Checks []events.Result `json:"checks"`
	// Sandbox and Isolation are as in [history.ReplayProgress].
	Sandbox   string `json:"sandbox"`
	Isolation string `json:"isolation"`
	// Signer is who shared it, as the allowed signers name them. It is empty if none were given.
	Signer string `json:"signer"`
	// RedactedFrom is the digest of the recording that this is a redacted form of, if it is.
	RedactedFrom events.Digest `json:"redacted_from,omitzero"`
	// Commit is the one whose tree was checked, if one was asked for. Uncovered are its
	// paths that the run excluded or that no recording can hold, about which nothing is proved.
	Commit    events.CommitID `json:"commit,omitempty"`
	Uncovered []string        `json:"uncovered,omitempty"`
}

// Verify replays a history in a scratch workspace that it removes again, and runs its last round of checks in the
// sandbox. A history that has no checks, or that did not end with passing ones, is no error and is not proved.
func Verify(ctx context.Context, h *history.History, options Options, host caller.Host) (Verification, error) {
	found := Verification{Digest: h.Digest(), Brief: h.Created().Brief, Checks: []events.Result{}}
	if redaction := h.Created().Redacted; redaction != nil {
		found.RedactedFrom = redaction.From
	}
	if options.Signers != "" {
		var err error
		if found.Signer, err = archive.Signer(ctx, host.Environ(), h, options.Signers); err != nil {
			return found, err
		}
	}
	if options.Commit != "" {
		err := h.VerifyPayloads(ctx, host.Observer)
		if err == nil {
			found.Commit, found.Uncovered, err = Commit(ctx, h, options.Repository, options.Commit)
		}
		if err != nil {
			return found, err
		}
	}
	options.Sandbox = !options.NoSandbox
	view, err := replay.InScratch(ctx, h, replay.Options{FinalChecks: true, Supplies: options.Supplies, Confirm: options.Confirm}, host)
	if errors.Is(err, isolation.ErrNoSandbox) {
		err = fmt.Errorf("%w.\nIf you trust the recording, or this machine is disposable, add --no-sandbox", err)
	}
	if err != nil {
		return found, err
	}
	found.Checks = append(found.Checks, view.Checks...)
	found.Sandbox, found.Isolation = view.ReplayProgress.Sandbox, view.ReplayProgress.Isolation
	found.NotProved = whyNotProved(view, h.LastRound())
	found.Proved = found.NotProved == ""
	return found, nil
}

// RanCommands reports whether a round ran any command.
func RanCommands(results []events.Result) bool {
	return slices.ContainsFunc(results, func(result events.Result) bool { return result.Command != "" })
}

// whyNotProved is given the history's last round, which the view lacks if it no longer counts.
func whyNotProved(view history.View, last *events.ChecksFinished) string {
	switch {
	case len(view.Checks) == 0 && last != nil && RanCommands(last.Results):
		return "the work went on after its last checks"
	case !RanCommands(view.Checks):
		return "the recording has no checks"
	case events.VerdictOf(view.Checks) != events.Pass:
		return "its checks fail, as they did when it was recorded"
	case !view.Done:
		return "the run had not finished when it was recorded"
	case !view.CompletionCurrent:
		return "the checks do not cover the final tree: " + view.NotCurrent
	}
	return ""
}
