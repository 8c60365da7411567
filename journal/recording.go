package journal

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/autocode/autocode/events"
	"github.com/autocode/autocode/journal/internal/block"
	"github.com/autocode/autocode/journal/internal/disk"
	"github.com/autocode/autocode/refusal"
)

// The files of a recording, beside its pack.
const (
	manifestName = "recording.json"
	eventsName   = "events.jsonl"
)

// Recording is the portable form of a run, with its events verified.
type Recording struct {
	history []events.Event
	digest  events.Digest
	pack    *Pack
	// source has the bytes of the pack's blocks.
	source io.ReaderAt
	// file is the pack's, and nil if the pack is a saved run's.
	file io.Closer
}

// OpenRecording opens a recording's directory, or its recording.json. It verifies
// the manifest and the events, and indexes the pack; see [Pack.Verify].
func OpenRecording(path string) (*Recording, error) { return openFolder(path, OpenRecordingFS) }

// ScanRecording is like [OpenRecording], but the result has no events. Instead, visit gets them in order and a few
// at a time, so that they need not all be in memory. They count only if it succeeds, and the pack is closed if it does not.
func ScanRecording(path string, visit func(*Pack, []events.Event)) (*Recording, error) {
	return openFolder(path, func(fsys fs.FS) (*Recording, error) { return scanRecording(fsys, visit) })
}

func openFolder(path string, open func(fs.FS) (*Recording, error)) (*Recording, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, fmt.Errorf("open a recording: %w", err)
	}
	dir := path
	if !info.IsDir() {
		var name string
		if dir, name = filepath.Split(path); name != manifestName {
			return nil, refusal.New(refusal.Format, "The file %s is not a recording.", path).
				WithHint("Name a recording's directory, or the %s in it. Unpack an archive first.", manifestName)
		}
		dir += "."
	} else if _, err := os.Lstat(filepath.Join(dir, manifestName)); disk.Absent(err) {
		return nil, refusal.New(refusal.Format, "The directory %s has no %s and no journal, so it is no recording or run, or only part of one.", path, manifestName)
	}
	r, err := open(os.DirFS(dir))
	if err != nil && refusal.As(err) == nil {
		return nil, fmt.Errorf("read the recording %s: %w", path, err)
	}
	return r, err
}

// OpenRecordingFS is like [OpenRecording] for the recording at the root of fsys.
func OpenRecordingFS(fsys fs.FS) (*Recording, error) {
	var runs [][]events.Event
	r, err := scanRecording(fsys, func(_ *Pack, some []events.Event) { runs = append(runs, some) })
	if err == nil {
		r.history = slices.Concat(runs...)
	}
	return r, err
}

// scanRecording returns a recording without its events. A fault in those comes before one of the pack.
func scanRecording(fsys fs.FS, visit func(*Pack, []events.Event)) (*Recording, error) {
	file, _, err := openPart(fsys, manifestName, refusal.Format)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	m, err := readManifest(file)
	if err != nil {
		return nil, err
	}
	lines, _, err := openPart(fsys, eventsName, refusal.Format)
	if err != nil {
		return nil, err
	}
	defer lines.Close()
	r := &Recording{digest: events.Sum(m.canonical())}
	openPack := sync.OnceValue(func() error { return r.openPack(fsys) })
	err = readEvents(lines, m, func(some []events.Event) {
		if openPack() == nil {
			visit(r.pack, some)
		}
	})
	if err == nil {
		err = openPack()
	}
	if err != nil {
		_ = r.Close() // It was only read.
		return nil, err
	}
	return r, nil
}

func (r *Recording) openPack(fsys fs.FS) error {
	file, size, err := openPart(fsys, packName, refusal.Payload)
	if err != nil {
		return err
	}
	r.file = file
	r.pack, r.source, err = scanPack(file, size)
	return err
}

// openPart looks before it opens, because opening a pipe would wait for a writer.
func openPart(fsys fs.FS, name string, reason refusal.Reason) (fs.File, int64, error) {
	info, err := fs.Stat(fsys, name)
	switch {
	case disk.Absent(err):
		return nil, 0, refusal.New(reason, "The directory has no %s, so it is no recording or only part of one.", name)
	case err != nil:
		return nil, 0, err
	case !info.Mode().IsRegular():
		return nil, 0, refusal.New(reason, "The recording's %s is not a regular file.", name)
	}
	file, err := fsys.Open(name)
	return file, info.Size(), err
}

func scanPack(file fs.File, size int64) (*Pack, io.ReaderAt, error) {
	source, seekable := file.(io.ReaderAt)
	if !seekable {
		data, err := io.ReadAll(file)
		if err != nil {
			return nil, nil, err
		}
		source = bytes.NewReader(data)
	}
	blocks, err := block.Scan(source, size)
	return newPack(source, size, blocks), source, err
}

// Events returns the events. The caller must not change them.
func (r *Recording) Events() []events.Event { return slices.Clip(r.history) }

// Digest identifies the recording: its events and, through them, its payloads.
func (r *Recording) Digest() events.Digest { return r.digest }

// Pack returns the payloads, for reading only.
func (r *Recording) Pack() *Pack { return r.pack }

// Close releases the pack's file.
func (r *Recording) Close() error {
	if r.file == nil {
		return nil
	}
	if err := r.file.Close(); !errors.Is(err, fs.ErrClosed) {
		return err
	}
	return nil
}
