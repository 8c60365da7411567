package team

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/autocode/autocode/engine/internal/host/caller"
	"github.com/autocode/autocode/engine/internal/host/fsutil"
	"github.com/autocode/autocode/engine/internal/host/sealed"
	"github.com/autocode/autocode/engine/internal/read/catalog"
	"github.com/autocode/autocode/engine/internal/read/history"
	"github.com/autocode/autocode/engine/internal/run/dirlock"
	"github.com/autocode/autocode/engine/internal/run/rundir"
	"github.com/autocode/autocode/engine/internal/supply/session"
	"github.com/autocode/autocode/engine/internal/tools/archive"
	"github.com/autocode/autocode/events"
	"github.com/autocode/autocode/journal"
	"github.com/autocode/autocode/refusal"
)

// Arrivals is what an import or a pull did.
type Arrivals struct {
	Imported []Imported `json:"imported"`
	Skipped  []Skipped  `json:"skipped"`
}

// Imported is a history that was added.
type Imported struct {
	// Name is the one that `runs` lists, and that begins its turns' positions.
	Name   string        `json:"name"`
	Digest events.Digest `json:"recording_sha256"`
	From   string        `json:"from"`
	Ref    string        `json:"ref,omitempty"`
	Turns  int           `json:"turns"`
	Brief  string        `json:"brief"`

	// named is as in [catalog.Arrival].
	named bool
}

// Skipped is a ref, or a session of a store, that could not be imported.
type Skipped struct {
	Source string `json:"source"`
	Why    string `json:"why"`
}

// ImportOptions say where to, and what is asked of each history.
type ImportOptions struct {
	Workspace string
	// Signers, if set, is a file in the format of OpenSSH's allowed_signers. Only what one of its keys signed is imported.
	Signers string
}

// maxNewBytes bounds the payloads that one history may add. A small file can expand to far more.
const maxNewBytes = 4 << 30

// An importer adds histories to a repository's imports. One works at a time.
type importer struct {
	ImportOptions
	Arrivals
	host caller.Host
	// store is the repository's, and dir the folder of its imports.
	store, dir string
	lock       *dirlock.Lock
	payloads   *journal.Store
}

func newImporter(ctx context.Context, options ImportOptions, host caller.Host) (*importer, error) {
	if _, err := os.Stat(options.Signers); err != nil && options.Signers != "" {
		return nil, fmt.Errorf("read the allowed signers: %w", err)
	}
	i := &importer{ImportOptions: options, host: host, Arrivals: Arrivals{[]Imported{}, []Skipped{}}}
	workspace, err := session.At(options.Workspace, host)
	if err == nil {
		i.store, err = workspace.PrepareStore()
	}
	if err != nil {
		return nil, err
	}
	i.Workspace, i.dir = workspace.Root, filepath.Join(i.store, rundir.ImportsFolder)
	if i.payloads, err = journal.OpenStore(i.dir); err != nil {
		return nil, err
	}
	if i.lock, err = dirlock.Await(ctx, i.dir); err != nil {
		return nil, errors.Join(fmt.Errorf("wait for another import or pull: %w", err), i.payloads.Close())
	}
	return i, nil
}

func (i *importer) close(ctx context.Context) error {
	err := errors.Join(i.payloads.Close(), i.lock.Close())
	if known, absent := catalog.Of(i.Workspace, i.host); len(i.Imported) > 0 && absent == nil {
		known.Index(ctx)
	}
	return err
}

// Import adds a shared file, a recording or a saved run to a repository's history, or else all that another store holds.
func Import(ctx context.Context, path string, options ImportOptions, host caller.Host) (_ Arrivals, err error) {
	i, err := newImporter(ctx, options, host)
	if err != nil {
		return Arrivals{}, err
	}
	defer func() { err = errors.Join(err, i.close(ctx)) }()
	if fsutil.Exists(filepath.Join(path, rundir.SessionsFolder)) || fsutil.Exists(filepath.Join(path, rundir.ImportsFolder)) {
		err = i.addStore(ctx, path)
		return i.Arrivals, err
	}
	h, err := archive.Open(ctx, path, ".", i.Workspace)
	if err != nil {
		return i.Arrivals, err
	}
	defer h.Close()
	_, err = i.add(ctx, h, Imported{From: filepath.Base(h.Dir)})
	return i.Arrivals, err
}

// addStore keeps each session's name, by which the records of undos name their targets.
func (i *importer) addStore(ctx context.Context, store string) error {
	from, err := fsutil.Absolute(store)
	if err != nil {
		return err
	}
	for _, folder := range []string{rundir.SessionsFolder, rundir.ImportsFolder} {
		entries, err := os.ReadDir(filepath.Join(from, folder))
		if err != nil && !errors.Is(err, os.ErrNotExist) {
			return err
		}
		for _, entry := range entries {
			dir := filepath.Join(from, folder, entry.Name())
			if !entry.IsDir() || strings.HasPrefix(entry.Name(), ".") || !rundir.IsImport(dir) && (!journal.IsRun(dir) || rundir.NeverBegan(dir)) {
				continue
			}
			arrival := Imported{Name: entry.Name(), From: from, named: true}
			if rundir.IsImport(dir) {
				earlier := catalog.ArrivalOf(dir)
				arrival.From, arrival.named = earlier.From, earlier.Named
			}
			h, err := history.Open(dir)
			if err == nil {
				_, err = i.add(ctx, h, arrival)
				err = errors.Join(err, h.Close())
			}
			if err := i.skip(ctx, entry.Name(), err); err != nil {
				return err
			}
		}
	}
	return nil
}

// A localError is this machine's trouble, such as a full disk, and no fault of what was to be imported.
type localError struct{ error }

func (e localError) Unwrap() error { return e.error }

// skip names something that could not be imported. It returns an error only if going on is of no use.
func (i *importer) skip(ctx context.Context, source string, cause error) error {
	if _, local := errors.AsType[localError](cause); local || cause == nil || ctx.Err() != nil {
		return cmp.Or(ctx.Err(), cause)
	}
	why := cause.Error()
	if refused := refusal.As(cause); refused != nil {
		why = refused.Message
	}
	i.Skipped = append(i.Skipped, Skipped{source, fmt.Sprintf("%.500s", why)})
	return nil
}

// add verifies a history and keeps it, unless it is here already. It returns the name that it has here.
func (i *importer) add(ctx context.Context, h *history.History, arrival Imported) (name string, err error) {
	if i.Signers != "" {
		if arrival.From, err = archive.Signer(ctx, i.host.Environ(), h, i.Signers); err != nil {
			return "", err
		}
	}
	arrival.Digest, arrival.Brief = h.Digest(), fmt.Sprintf("%.200s", h.Created().Brief)
	arrival.Name = cmp.Or(arrival.Name, nameOf(h))
	dir := filepath.Join(i.dir, arrival.Name)
	if fsutil.Exists(filepath.Join(i.store, rundir.SessionsFolder, arrival.Name)) {
		return arrival.Name, nil
	} else if startsWith(dir, h) {
		// The same history may come again with a signature. One that is here gives way only to one that was checked.
		if dir == filepath.Join(i.dir, nameOf(h)) && (i.Signers != "" || !archive.IsSigned(dir)) {
			err = archive.KeepSignature(h, dir)
		}
		return arrival.Name, err
	}
	payloads, err := i.verify(ctx, h)
	if err != nil {
		return "", err
	}
	turns, err := h.Turns(ctx, 0)
	if err != nil {
		return "", err
	} else if err := i.write(ctx, h, payloads, dir, catalog.Arrival{From: arrival.From, At: time.Now(), Named: arrival.named}); err != nil {
		return "", localError{fmt.Errorf("keep %s: %w", arrival.Name, err)}
	}
	arrival.Turns = len(history.JoinTurns(turns))
	i.Imported = append(i.Imported, arrival)
	return arrival.Name, nil
}

// startsWith reports whether the import in dir is a history, or the same session at a later time.
func startsWith(dir string, h *history.History) bool {
	kept, err := history.Open(dir)
	if err != nil {
		return false
	}
	defer kept.Close()
	count := len(h.Events())
	if len(kept.Events()) > count {
		count = h.Journalled() // A turn that was under way has ended otherwise since.
	}
	return len(kept.Events()) >= count && kept.Events()[count-1].Hash() == h.Events()[count-1].Hash()
}

// nameOf is a range's branch or else the first agent, and the start of the digest.
func nameOf(h *history.History) string {
	label := h.Created().Roles[events.RoleBuilder].Provider
	for _, event := range h.Events() {
		if activity, _ := event.Activity(); activity.Notes != nil && h.Created().Range != nil {
			label = cmp.Or(activity.Notes.Checkout.Branch, label)
		}
	}
	return plainName(label) + "-" + h.Digest().Short()
}

// plainName makes any text part of the name of a folder or a ref.
func plainName(text string) string {
	words := strings.FieldsFunc(strings.ToLower(text), func(c rune) bool { return (c < 'a' || c > 'z') && (c < '0' || c > '9') })
	return strings.TrimSuffix(fmt.Sprintf("%.40s", cmp.Or(strings.Join(words, "-"), "history")), "-")
}

// verify returns the payloads that a whole history names.
func (i *importer) verify(ctx context.Context, h *history.History) ([]history.Payload, error) {
	if err := h.Exportable(); err != nil {
		return nil, err
	}
	payloads, err := h.Payloads(ctx, h.Store())
	if err != nil {
		return nil, err
	}
	var size int64
	for _, payload := range payloads {
		if _, has := i.payloads.Pack().Size(payload.Ref.SHA256); !has {
			size += payload.Ref.Size
		}
	}
	if size > maxNewBytes {
		return nil, refusal.New(refusal.Limit, "The history would add more than the limit of 4 GiB of files and output.")
	}
	_, err = h.Verify(ctx, i.host.Observer)
	return payloads, err
}

// write makes an import appear all at once, and only after its payloads are on the disk.
func (i *importer) write(ctx context.Context, h *history.History, payloads []history.Payload, dir string, arrival catalog.Arrival) (err error) {
	if err := i.payloads.Hold(); err != nil {
		return err
	}
	if err := errors.Join(history.CopyPayloads(i.payloads.Pack(), h.Store(), payloads), i.payloads.Sync()); err != nil {
		return err
	}
	draft := filepath.Join(i.dir, ".new")
	if err := os.RemoveAll(draft); err != nil { // A crash may have left one.
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(draft)) }()
	none := func(events.Ref) (io.ReadCloser, error) { return nil, os.ErrNotExist }
	if _, err := journal.WriteRecording(ctx, draft, h.Events(), nil, none, journal.Options{}); err != nil {
		return err
	}
	if err := errors.Join(archive.KeepSignature(h, draft), sealed.SaveDurably(filepath.Join(draft, rundir.ArrivalFile), arrival)); err != nil {
		return err
	}
	if fsutil.Exists(dir) { // It is damaged, or the same session at an earlier time.
		if err := rundir.RemoveRun(dir); err != nil {
			return err
		}
	}
	return errors.Join(os.Rename(draft, dir), fsutil.SyncFolder(i.dir))
}

// removeReplaced deletes an import whose turns are all in a newer one.
func (i *importer) removeReplaced(ctx context.Context, older, newer string) error {
	var turns [2][]history.Turn
	for n, name := range []string{older, newer} {
		summary, err := session.Summarize(ctx, filepath.Join(i.dir, name), true)
		if err != nil || older == newer {
			return ctx.Err()
		}
		turns[n] = summary.Turns
	}
	for _, turn := range turns[0] {
		if !slices.ContainsFunc(turns[1], func(other history.Turn) bool { return catalog.IdentityOf(other) == catalog.IdentityOf(turn) }) {
			return nil
		}
	}
	return rundir.RemoveRun(filepath.Join(i.dir, older))
}
