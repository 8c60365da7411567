package engine

import (
	"context"
	"errors"
	"fmt"

	"github.com/autocode/autocode/engine/internal/host/fsutil"
	"github.com/autocode/autocode/engine/internal/tools/archive"
	"github.com/autocode/autocode/engine/internal/tools/share"
	"github.com/autocode/autocode/engine/internal/tree/replica"
	"github.com/autocode/autocode/events"
	"github.com/autocode/autocode/refusal"
)

// ErrSecrets is the error of [Share] when the file would hold what looks like a secret. [Shared] then lists them.
var ErrSecrets = errors.New("the recording holds what looks like a secret")

// ShareOptions say what [Share] writes.
type ShareOptions struct {
	// Out is the file, which must not exist.
	Out string
	// Thin leaves out what the commit on which the run began holds. Base, if set, is a revision that takes that commit's place.
	Thin bool
	Base string
	// Redact masks secrets everywhere, Without drops the paths that its globs match, and NoTranscripts
	// drops the agents' messages and their tools' output. Each makes it a new recording, which replays only with fresh checks.
	Redact        bool
	Without       []string
	NoTranscripts bool
	// AllowSecrets writes the file though it holds what looks like a secret.
	AllowSecrets bool
	// Sign is the file of an SSH key, as for `ssh-keygen -Y sign`.
	Sign string
	// NoVerify writes the file without running its checks. Otherwise they run as Verify says.
	NoVerify bool
	Verify   VerifyOptions
}

// Shared is what [Share] wrote.
type Shared struct {
	Path   string        `json:"path"`
	Digest events.Digest `json:"recording_sha256"`
	// Verified says that [Verify] proved this very file. If it did not, NotVerified says why.
	Verified    bool   `json:"verified"`
	NotVerified string `json:"not_verified,omitempty"`
	// Base is the commit that the reader of a thin file needs.
	Base events.CommitID `json:"base,omitempty"`
	// Secrets and NamesAuthor are as in [Export].
	Secrets     []Match `json:"secrets"`
	NamesAuthor bool    `json:"names_author"`
}

// Share writes a history as one zip, which [OpenHistory] opens. It writes nothing if that would hold
// a secret, or if checks that passed in the history do not pass away from its workspace.
func Share(ctx context.Context, from *History, options ShareOptions, host Host) (shared Shared, err error) {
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
	packed, err := share.Job{
		History: from.inner, Host: host.inner(), Thin: options.Thin, Base: options.Base, Sign: options.Sign,
		Redact: options.Redact, Without: options.Without, NoTranscripts: options.NoTranscripts, AllowSecrets: options.AllowSecrets,
	}.Pack(ctx, folder)
	shared.Base, shared.Secrets, shared.NamesAuthor = packed.Base, convert(packed.Secrets, matchOf), packed.NamesAuthor
	switch {
	case err != nil:
		return shared, err
	case packed.Path == "":
		return shared, ErrSecrets
	}
	// From here on the file is all that is used, as it will be for its reader.
	written, err := newHistory(archive.Open(ctx, packed.Path, from.inner.Workspace))
	if err != nil {
		return shared, err
	}
	defer written.Close()
	if err := written.VerifyPayloads(ctx, host.Observer); err != nil {
		return shared, err
	}
	written.inner.Given = from.inner.Given // A hint must name something that will still be there.
	if shared.NotVerified, err = verifyShared(ctx, written, from.IsRun(), options, host); err != nil {
		return shared, err
	}
	shared.Digest, shared.Verified = written.Digest(), shared.NotVerified == ""
	return shared, share.Publish(packed.Path, shared.Path)
}

// verifyShared returns why a file that may be written is not verified, or "" if it is. Own says that the user's own run made it.
func verifyShared(ctx context.Context, written *History, own bool, options ShareOptions, host Host) (string, error) {
	round := written.inner.LastRound()
	switch {
	case round == nil || !ranCommands(round.Results):
		return "the recording has no checks", nil
	case options.NoVerify:
		return "its checks were not run", nil
	}
	found, err := Verify(ctx, written, options.Verify, host)
	if errors.Is(err, ErrNoSandbox) && own && !options.Verify.Sandbox {
		host.inner().Observer.Warn("this machine has no sandbox, so the checks run without one; the reader's will have no network")
		options.Verify.NoSandbox = true
		found, err = Verify(ctx, written, options.Verify, host)
	}
	refused := refusal.As(err)
	switch {
	case round.Verdict == events.Fail && refused != nil && refused.Reason == refusal.Check:
		return "its checks failed when it was recorded, and do not fail in the same way away from its workspace", nil
	case refused != nil:
		refused.Hint = notShared(written.inner.Created()) + "\n" + refused.Hint
	case err != nil && ctx.Err() == nil && !errors.Is(err, ErrNoSandbox):
		err = fmt.Errorf("%w\n%s", err, notShared(written.inner.Created()))
	case err == nil && !found.Proved && round.Verdict == events.Pass && !round.Unproven && round.SourceAfter == written.inner.FinalTree() && endsWithChecks(written):
		err = fmt.Errorf("away from its workspace, %s\n%s", found.NotProved, notShared(written.inner.Created()))
	}
	return found.NotProved, err
}

// endsWithChecks reports whether a run finished while its last round still counted.
func endsWithChecks(h *History) bool {
	view, err := h.View()
	return err == nil && view.Done && len(view.Checks) > 0
}

func notShared(created *events.RunCreated) string {
	text := "Nothing was written, since the file would not verify for its reader."
	if created.Redacted != nil {
		text += " The checks may need what was redacted."
	}
	return text + "\nTo make a missing file travel, record again with --include PATH. --no-verify writes the file as it is."
}
