package journal

import (
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"

	"github.com/autocode/autocode/journal/internal/disk"
	"github.com/autocode/autocode/journal/internal/records"
)

// Intact reports whether the run's files are still those that were loaded or
// written. It is false if the directory or any of them was deleted or replaced.
func (j *Journal) Intact() bool {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.intact()
}

func (j *Journal) intact() bool {
	if !disk.IsAt(j.db, j.path(journalName)) || !j.file.intact() ||
		j.imported != nil && !disk.IsAt(j.imported, j.path(importedName)) {
		return false
	}
	if j.head == nil {
		return true
	}
	// Every commit replaces the head file, so it is judged by what it says. Another writer's progress is no loss.
	now, err := readHead(j.dir)
	return err == nil && now != nil && (*now == *j.head || now.Events > j.head.Events || now.Blocks > j.head.Blocks)
}

// Rebuild writes the run again after its files were deleted or replaced, from
// the events in memory and the files that are still open. It makes the
// directory and its parents as needed. It never overwrites events that it lacks.
func (j *Journal) Rebuild() error {
	j.mu.Lock()
	defer j.mu.Unlock()
	if err := j.rebuild(); err != nil {
		return fmt.Errorf("rebuild the run in %s: %w", j.dir, err)
	}
	return nil
}

func (j *Journal) rebuild() error {
	if err := j.writable(); err != nil {
		return err
	}
	if stored, _, err := records.Read(j.path(journalName)); err == nil && len(stored.Events) > 0 {
		if n := len(stored.Events); n > len(j.chain.events) || string(stored.Events[n-1]) != string(j.chain.events[n-1].Line) {
			return errors.New("it now holds other events; move it away and try again")
		}
	}
	made, err := makeDirs(j.dir, 0o700)
	if err != nil {
		return err
	}
	return errors.Join(j.writeAll(), syncParents(made))
}

// writeAll writes every file of the run from what the journal holds, the head last.
func (j *Journal) writeAll() error {
	if err := j.file.restore(); err != nil {
		return err
	}
	blocks, err := j.pack.sync()
	if err != nil {
		return err
	}
	if j.imported != nil {
		file, err := disk.Replace(j.path(importedName), 0o600, disk.Copy(io.NewSectionReader(j.imported, 0, math.MaxInt64)))
		if err != nil {
			return err
		}
		hold(&j.imported, file)
	}
	db, tip, err := records.Write(j.path(journalName), records.Lists{Events: linesOf(j.chain.events), Blocks: recordsOf(blocks)})
	if err != nil {
		return err
	}
	hold(&j.db, db)
	next := head{Events: tip.Events, Hash: j.chain.head, Blocks: tip.Blocks, Store: j.toStore}
	if j.head != nil {
		next.Imported = j.head.Imported
	}
	j.tip, j.head = tip, &next
	if err = disk.SyncDir(j.dir); err == nil {
		err = next.write(j.dir)
	}
	if err == nil {
		err = errors.Join(disk.SyncDir(j.dir), disk.SyncDir(filepath.Dir(j.dir)))
	}
	if err != nil {
		return j.stop(err)
	}
	return nil
}

// hold keeps file open in place of the one that it replaced, which was only read.
func hold(held **os.File, file *os.File) {
	_ = closeAll(*held)
	*held = file
}
