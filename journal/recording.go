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
func OpenRecording(path string) (*Recording, error) {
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
	}
	r, err := OpenRecordingFS(os.DirFS(dir))
	if err != nil && refusal.As(err) == nil {
		return nil, fmt.Errorf("read the recording %s: %w", path, err)
	}
	return r, err
}

// OpenRecordingFS is like [OpenRecording] for the recording at the root of fsys.
func OpenRecordingFS(fsys fs.FS) (*Recording, error) {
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
	history, err := readEvents(lines, m)
	if err != nil {
		return nil, err
	}
	payloads, size, err := openPart(fsys, packName, refusal.Payload)
	if err != nil {
		return nil, err
	}
	pack, source, err := scanPack(payloads, size)
	if err != nil {
		_ = payloads.Close()
		return nil, err
	}
	return &Recording{history: history, digest: events.Sum(m.canonical()), pack: pack, source: source, file: payloads}, nil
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
