package share

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/autocode/autocode/engine/internal/host/caller"
	"github.com/autocode/autocode/engine/internal/host/fsutil"
	"github.com/autocode/autocode/engine/internal/read/history"
	"github.com/autocode/autocode/engine/internal/read/stitch"
	"github.com/autocode/autocode/engine/internal/sandbox/isolation"
	"github.com/autocode/autocode/engine/internal/tools/archive"
	"github.com/autocode/autocode/engine/internal/tools/verify"
	"github.com/autocode/autocode/engine/internal/tree/replica"
	"github.com/autocode/autocode/events"
	"github.com/autocode/autocode/refusal"
)

// ErrSecrets is the error of [Share] when the file would hold what looks like a secret. [Shared] then lists them.
var ErrSecrets = errors.New("the recording holds what looks like a secret")

// Options say what [Share] writes.
type Options struct {
	// Out is the file, which must not exist.
	Out string
	// Thin leaves out what the commit on which the run began holds. Base, if set, is a revision that takes that commit's place.
	Thin bool
	Base string
	// Full and Checks are for a range: the file is not thin, and these commands must have passed on its tip.
	Full   bool
	Checks []string
	// Redact masks secrets everywhere, Without drops the paths that its globs match, and NoTranscripts
	// drops the agents' messages and their tools' output. Each makes it a new recording, which replays only with fresh checks.
	Redact        bool
	Without       []string
	NoTranscripts bool
	// AllowSecrets writes the file though it holds what looks like a secret.
	AllowSecrets bool
	// Sign is the file of an SSH key, as for `ssh-keygen -Y sign`.
	Sign string
	// NoVerify writes the file without running its checks. Otherwise they run as Verify says, and its set-up travels in the file.
	NoVerify bool
	Verify   verify.Options
}

// Shared is what [Share] wrote.
type Shared struct {
	Path   string        `json:"path"`
	Digest events.Digest `json:"recording_sha256"`
	// Verified says that [verify.Verify] proved this very file, with nothing that its reader would have to supply. If it did not, NotVerified says why.
	Verified    bool   `json:"verified"`
	NotVerified string `json:"not_verified,omitempty"`
	// Base is the commit that the reader of a thin file needs.
	Base events.CommitID `json:"base,omitempty"`
	// Secrets and NamesAuthor are as in [replay.Exported].
	Secrets     []history.Match `json:"secrets"`
	NamesAuthor bool            `json:"names_author"`
	// ExtraPaths are the files that it holds and that neither the base nor HEAD has.
	ExtraPaths []string `json:"extra_paths"`
	// Commit is the tip of a range, if the file ends on its files. LeftOut names the turns that it lacks.
	Commit  events.CommitID  `json:"commit,omitempty"`
	LeftOut []stitch.LeftOut `json:"left_out,omitempty"`
	// NeedsSupplies says that the checks passed only with what Options.Verify supplied.
	NeedsSupplies bool `json:"needs_supplies,omitempty"`
	// OnlyInBase says, with [ErrSecrets], that the base commit holds every one of them, so that a thin file would be written.
	OnlyInBase bool `json:"-"`
}

// Share writes a history as one zip, which [archive.Open] opens. It writes nothing if that would hold
// a secret, or if checks that passed in the history do not pass away from its workspace.
func Share(ctx context.Context, from *history.History, options Options, host caller.Host) (shared Shared, err error) {
	if shared.Path, err = fsutil.Absolute(options.Out); err != nil {
		return shared, err
	}
	if fsutil.Exists(shared.Path) {
		return shared, refusal.New(refusal.Destination, "%s exists, and sharing never overwrites.", shared.Path)
	}
	if err := from.Outside(shared.Path); err != nil {
		return shared, err
	}
	folder, err := replica.TempDir()
	if err != nil {
		return shared, err
	}
	defer func() { err = errors.Join(err, replica.RemoveAll(folder)) }()
	packed, err := job{History: from, Host: host, Options: options}.pack(ctx, folder)
	shared.Base, shared.Secrets, shared.NamesAuthor = packed.Base, packed.Secrets, packed.NamesAuthor
	shared.ExtraPaths, shared.OnlyInBase = append([]string{}, packed.ExtraPaths...), packed.OnlyInBase
	switch {
	case err != nil:
		return shared, err
	case packed.Path == "":
		return shared, ErrSecrets
	}
	// From here on the file is all that is used, as it will be for its reader.
	written, err := archive.Open(ctx, packed.Path, from.Workspace)
	if err != nil {
		return shared, err
	}
	defer written.Close()
	if err := written.VerifyPayloads(ctx, host.Observer); err != nil {
		return shared, err
	}
	written.Given = from.Given // A hint must name something that will still be there.
	// The file has the set-up now. Whether the base's tests pass is the reviewer's question.
	options.Verify.Setup, options.Verify.Elsewhere, options.Verify.SkipBaseTests = nil, true, true
	options.Verify.Repository = cmp.Or(options.Verify.Repository, from.Workspace)
	if shared.NotVerified, err = verifyShared(ctx, written, isolation.IsOwn(host, from), options, host); err != nil {
		return shared, err
	}
	if given := options.Verify.Supplies; shared.NotVerified == "" && (len(given.CopyIn)+len(given.PassEnv)+len(given.Allow) > 0 || given.Network) {
		shared.NotVerified, shared.NeedsSupplies = "its checks passed with flags that its reader has to give too", true
	}
	shared.Digest, shared.Verified = written.Digest(), shared.NotVerified == ""
	return shared, Publish(packed.Path, shared.Path)
}

// verifyShared returns why a file that may be written is not verified, or "" if it is. Own says that the user made it.
func verifyShared(ctx context.Context, written *history.History, own bool, options Options, host caller.Host) (string, error) {
	round := written.LastRound()
	switch {
	case round == nil || !verify.RanCommands(round.Results):
		return "the recording has no checks", nil
	case options.NoVerify:
		return "its checks were not run as a reader would run them", nil
	}
	found, err := verify.Verify(ctx, written, options.Verify, host)
	if errors.Is(err, isolation.ErrNoSandbox) && own && !options.Verify.Sandbox {
		host.Observer.Warn("this machine has no sandbox, so the checks run without one")
		options.Verify.NoSandbox = true
		found, err = verify.Verify(ctx, written, options.Verify, host)
	}
	refused := refusal.As(err)
	switch {
	case round.Verdict == events.Fail && refused != nil && refused.Reason == refusal.Check:
		return "its checks failed when it was recorded, and do not fail in the same way away from its workspace", nil
	case refused != nil:
		refused.Hint = notShared(written.Created()) + "\n" + refused.Hint
	case err != nil && ctx.Err() == nil && !errors.Is(err, isolation.ErrNoSandbox):
		err = fmt.Errorf("%w\n%s", err, notShared(written.Created()))
	case found.Proved && found.Sandbox == "":
		return "its checks passed with no sandbox, and may need what its reader's does not show", nil
	case err == nil && !found.Proved && !found.FailsRequired && round.Verdict == events.Pass && !round.Unproven && round.SourceAfter == written.FinalTree() && endsWithChecks(written):
		err = fmt.Errorf("away from its workspace, %s\n%s", found.NotProved, notShared(written.Created()))
	}
	return found.NotProved, err
}

// endsWithChecks reports whether a run finished while its last round still counted.
func endsWithChecks(h *history.History) bool {
	view, err := h.View()
	return err == nil && view.Done && len(view.Checks) > 0
}

func notShared(created *events.RunCreated) string {
	text := "Nothing was written, since the file would not verify for its reader."
	if created.Redacted != nil && created.Redacted.TookOut() {
		text += " The checks may need what was redacted."
	}
	return text + "\nTo make a missing file travel, record again with --include PATH. --no-verify writes the file as it is."
}
