package journal

import (
	"bytes"
	"io"
	"os"
	"path/filepath"

	"github.com/autocode/autocode/events"
	"github.com/autocode/autocode/journal/internal/disk"
	"github.com/autocode/autocode/journal/internal/records"
)

// A head is how far a saved run is known to have come. It is kept outside
// bbolt, which answers a damaged meta page by silently dropping a commit.
type head struct {
	Events int           `json:"events"`
	Hash   events.Digest `json:"head"`
	Blocks int           `json:"blocks"`
	// Imported is the digest of the recording in imported.db.
	Imported events.Digest `json:"imported,omitzero"`
	// Store leads up from the run's directory to that of the store which has its payloads.
	Store string `json:"store,omitzero"`
}

// readHead returns nil if there is no head file.
func readHead(dir string) (*head, error) {
	path := filepath.Join(dir, headName)
	file, err := disk.Open(path, os.O_RDONLY)
	if disk.Absent(err) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, 4096))
	if err != nil {
		return nil, err
	}
	var h head
	if err := events.Unmarshal(data, &h); err != nil {
		return nil, records.Damaged(path, "%v", err)
	}
	if h.Events < 0 || h.Blocks < 0 {
		return nil, records.Damaged(path, "a count is negative")
	}
	if h.Store != "" && !leadsUp(h.Store) {
		return nil, records.Damaged(path, "its store is not a directory above the run")
	}
	if h.Events > events.MaxEvents {
		return nil, tooManyEvents()
	}
	return &h, nil
}

// write replaces the file. Overwriting it would spare a sync, but a write cut short would leave the run unreadable.
func (h head) write(dir string) error {
	data, err := events.Marshal(h)
	if err != nil {
		return err
	}
	file, err := disk.Replace(filepath.Join(dir, headName), 0o600, disk.Copy(bytes.NewReader(append(data, '\n'))))
	if err != nil {
		return err
	}
	return file.Close()
}

// admits checks that a journal has come at least as far as the head, by the same way.
func (h head) admits(dir string, history []events.Event, blocks int) error {
	path := filepath.Join(dir, journalName)
	switch {
	case len(history) < h.Events:
		return records.Damaged(path, "it has %d events, and %s counts %d", len(history), headName, h.Events).At(len(history) + 1)
	case headOf(history[:h.Events]) != h.Hash:
		return records.Damaged(path, "its event %d is not the one that %s names", h.Events, headName).At(h.Events)
	case blocks < h.Blocks:
		return records.Damaged(path, "it indexes %d blocks, and %s counts %d", blocks, headName, h.Blocks)
	}
	return nil
}
