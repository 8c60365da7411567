package journal

import (
	"errors"
	"fmt"

	"github.com/autocode/autocode/journal/internal/block"
	"github.com/autocode/autocode/journal/internal/disk"
	"github.com/autocode/autocode/journal/internal/records"
)

// Import copies a recording into the run, which then needs it no longer: its
// payloads into the run's pack, and its lines into a second journal. It comes before the first Append.
// If the recording has deltas, the run has them from then on. A run in a [Store] takes no import.
func (j *Journal) Import(r *Recording) error {
	j.mu.Lock()
	defer j.mu.Unlock()
	if err := j.copyIn(r); err != nil {
		return fmt.Errorf("import the recording into %s: %w", j.dir, err)
	}
	return nil
}

// Borrow is [Journal.Import] for a run that will never be opened again. It reads the recording's payloads
// where they are, so that must stay open. From then on the run keeps its events in memory and syncs nothing.
func (j *Journal) Borrow(r *Recording) error {
	j.mu.Lock()
	defer j.mu.Unlock()
	if err := j.mayImport(); err != nil {
		return err
	}
	for _, b := range r.pack.blocks() {
		j.pack.index(r.source, b)
	}
	j.borrowed = &Recording{history: r.history, digest: r.digest, pack: r.pack, source: r.source}
	return nil
}

func (j *Journal) mayImport() error {
	switch err := j.prepare(); {
	case err != nil:
		return err
	case len(j.chain.events) > 0 || !j.head.Imported.IsZero() || j.borrowed != nil:
		return errors.New("the run has already begun")
	case j.file == nil:
		return errors.New("a run in a store takes no import")
	}
	return nil
}

func (j *Journal) copyIn(r *Recording) error {
	if err := j.mayImport(); err != nil {
		return err
	}
	if err := j.copyBlocks(r); err != nil {
		return err
	}
	file, _, err := records.Write(j.path(importedName), records.Lists{Events: linesOf(r.history)})
	if err != nil {
		return err
	}
	hold(&j.imported, file)
	if err = disk.SyncDir(j.dir); err == nil {
		err = j.commit(nil, head{Imported: r.digest})
	}
	if err == nil {
		// Only the head says that there is an import, so this one must not be lost.
		err = disk.SyncDir(j.dir)
	}
	if err != nil {
		return j.stop(err)
	}
	return nil
}

func (j *Journal) copyBlocks(r *Recording) error {
	j.pack.puts.RLock()
	defer j.pack.puts.RUnlock()
	for _, b := range r.pack.blocks() {
		if b.Layout() == block.Deltas {
			if err := j.file.allowDeltas(); err != nil {
				return err
			}
		}
		if err := j.pack.copyBlock(b, r.source); err != nil {
			return err
		}
	}
	return nil
}

// Imported loads and verifies what [Journal.Import] copied, or returns what was borrowed. Closing the recording does nothing.
func (j *Journal) Imported() (*Recording, error) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.borrowed != nil {
		return j.borrowed, nil
	}
	if j.head == nil || j.head.Imported.IsZero() || j.file == nil {
		return nil, records.Damaged(j.path(headName), "it names no imported recording")
	}
	lists, _, err := records.Read(j.path(importedName))
	if err != nil {
		return nil, err
	}
	var imported chain
	if err := imported.extend(lists.Events); err != nil {
		return nil, err
	}
	if DigestOf(imported.events) != j.head.Imported {
		return nil, records.Damaged(j.path(importedName), "it does not hold the recording %s", j.head.Imported)
	}
	return &Recording{history: imported.events, digest: j.head.Imported, pack: j.pack, source: j.file}, nil
}
