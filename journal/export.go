package journal

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/autocode/autocode/events"
	"github.com/autocode/autocode/journal/internal/disk"
	"github.com/autocode/autocode/refusal"
)

// Payload is one payload of a recording that is to be written.
type Payload struct {
	Ref events.Ref
	// Previous is the version that this one replaces, such as the same file before an edit. It counts only if it comes earlier in the list.
	Previous events.Ref
	// Omit leaves the payload out of the pack, also where the list names it again. It can still be a
	// later one's previous version, so a reader must add it to the pack.
	Omit bool
}

// WriteRecording creates dir and any missing parents, writes a recording there,
// and returns its digest. An existing dir is a "destination" refusal.
//
// It packs each of the payloads once, in this order, and verifies what open
// gives for it. It calls open from the calling goroutine only, and never for the
// empty payload. Equal input gives equal bytes. The manifest comes last, so a
// crash leaves no recording; after an error nothing is left at all.
//
// To make deltas, it
// opens some payloads more than once, and has two open at a time.
func WriteRecording(ctx context.Context, dir string, history []events.Event, payloads []Payload, open func(events.Ref) (io.ReadCloser, error), options Options) (digest events.Digest, err error) {
	m, err := manifestOf(history)
	if err != nil {
		return digest, err
	}
	dir = filepath.Clean(dir)
	parents, err := makeDirs(filepath.Dir(dir), 0o777)
	var made []string
	defer func() {
		if err == nil {
			return
		}
		for _, path := range append(made, parents...) {
			_ = os.Remove(path) // Spares a directory that somebody else has used since.
		}
		if refusal.As(err) == nil {
			err = fmt.Errorf("write the recording %s: %w", dir, err)
		}
	}()
	if err != nil {
		return digest, err
	}
	if err := os.Mkdir(dir, 0o777); errors.Is(err, fs.ErrExist) {
		return digest, refusal.New(refusal.Destination, "The destination %s already exists.", dir).
			WithHint("Name a directory that does not exist yet.")
	} else if err != nil {
		return digest, err
	}
	made = []string{dir}
	for _, part := range []struct {
		name string
		fill func(*os.File) error
	}{
		{packName, func(file *os.File) error { return writePack(ctx, file, payloads, open, options) }},
		{eventsName, func(file *os.File) error { return writeEvents(&disk.Writer{File: file}, history) }},
		{manifestName, disk.Copy(bytes.NewReader(m.canonical()))},
	} {
		if err := ctx.Err(); err != nil {
			return digest, err
		}
		path := filepath.Join(dir, part.name)
		made = append([]string{path}, made...)
		file, err := disk.Replace(path, 0o666, part.fill)
		if err != nil {
			return digest, err
		}
		if err := errors.Join(file.Close(), disk.SyncDir(dir)); err != nil {
			return digest, err
		}
	}
	return events.Sum(m.canonical()), syncParents(append([]string{dir}, parents...))
}

// manifestOf refuses events that no reader would accept as a recording.
func manifestOf(history []events.Event) (manifest, error) {
	if len(history) == 0 {
		return manifest{}, refusal.New(refusal.Incomplete, "The run has no events, so there is nothing to export.")
	}
	if len(history) > events.MaxEvents {
		return manifest{}, tooManyEvents()
	}
	var linked chain
	for _, event := range history {
		if err := linked.link(event, event.Hash()); err != nil {
			return manifest{}, err
		}
	}
	return manifest{len(history), linked.head}, nil
}
