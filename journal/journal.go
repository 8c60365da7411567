package journal

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/autocode/autocode/events"
	"github.com/autocode/autocode/journal/internal/block"
	"github.com/autocode/autocode/journal/internal/disk"
	"github.com/autocode/autocode/journal/internal/records"
)

// The files of a saved run.
const (
	journalName  = "journal.db"
	packName     = "payloads.pack"
	headName     = "head.json"
	importedName = "imported.db"
)

// Journal is a saved run. It is safe for concurrent use.
type Journal struct {
	dir  string
	pack *Pack
	// file is the run's own pack. It is nil if the payloads are in a store, and then toStore leads there from dir.
	file    *runFile
	toStore string
	// opened is the store, if the journal opened it and so must close it.
	opened *Store
	breaker

	mu    sync.Mutex
	chain chain
	tip   records.Tip
	// head is what the head file last held. It is nil if a crash cut Create short.
	head *head
	// db and imported are held open to tell when they are replaced, and to outlive their names.
	db, imported *os.File
	// borrowed is set by [Journal.Borrow], and nothing is saved from then on.
	borrowed *Recording
}

// IsRun reports whether dir has a saved run's journal or head file, damaged or not.
func IsRun(dir string) bool {
	return slices.ContainsFunc([]string{journalName, headName}, func(name string) bool {
		_, err := os.Lstat(filepath.Join(dir, name))
		return err == nil
	})
}

// Options are the choices that the format of a run or recording makes. The zero value is format 1.
type Options struct {
	// Deltas lets the pack hold a payload as its difference from an earlier version.
	Deltas bool
}

// OptionsFor returns the options of a version's format.
func OptionsFor(version events.Version) Options { return Options{Deltas: version.Features().Deltas} }

// Create starts a saved run in dir, which exists and may hold other files. The run's own are private to
// their owner. The options last when it is opened again.
func Create(dir string, options Options) (*Journal, error) {
	return create(dir, func(j *Journal) (err error) {
		if j.pack, j.file, err = openPack(j.dir, nil); err == nil {
			j.file.deltas.Store(options.Deltas)
		}
		return err
	})
}

// create calls givePack once the directory is the run's.
func create(dir string, givePack func(*Journal) error) (*Journal, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	for _, name := range []string{headName, packName} {
		if _, err := os.Lstat(filepath.Join(dir, name)); err == nil {
			return nil, fmt.Errorf("create a run in %s: %s: %w", dir, name, fs.ErrExist)
		}
	}
	// An empty journal.db claims the directory, and is already a run with no events.
	j := &Journal{dir: dir}
	if j.db, err = os.OpenFile(j.path(journalName), os.O_RDONLY|os.O_CREATE|os.O_EXCL, 0o600); err != nil {
		return nil, fmt.Errorf("create a run: %w", err)
	}
	if err = givePack(j); err == nil {
		err = j.writeAll()
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("create a run: %w", err), j.Close())
	}
	return j, nil
}

// Open loads and verifies a saved run, even one that is being written. It writes
// nothing. The journal has no events if the process died just after [Create].
// A missing or damaged pack shows only when its payloads are read.
func Open(dir string) (*Journal, error) { return open(dir, nil) }

// open takes the store that the run is in, if that is open already.
func open(dir string, store *Store) (*Journal, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	if _, err := os.Stat(dir); err != nil {
		return nil, fmt.Errorf("open a run: %w", err)
	}
	j := &Journal{dir: dir}
	if err := j.load(store); err != nil {
		_ = j.Close() // Nothing was written.
		return nil, err
	}
	return j, nil
}

func (j *Journal) load(store *Store) error {
	lists, err := j.readRecords()
	if err != nil {
		return err
	}
	if err := j.chain.extend(lists.Events); err != nil {
		return err
	}
	blocks := make([]block.Block, len(lists.Blocks))
	for i, record := range lists.Blocks {
		var valid bool
		if blocks[i], valid = block.ParseRecord(record); !valid {
			return records.Damaged(j.path(journalName), "record %d of its blocks is malformed", i+1)
		}
	}
	if j.head != nil {
		if err := j.head.admits(j.dir, j.chain.events, len(blocks)); err != nil {
			return err
		}
		if j.imported, err = disk.Open(j.path(importedName), os.O_RDONLY); err != nil && !disk.Absent(err) {
			return err
		}
	}
	if store != nil || j.head != nil && j.head.Store != "" {
		if err := j.joinStore(store); err != nil || len(blocks) == 0 {
			return err
		}
		return records.Damaged(j.path(journalName), "it indexes blocks, and its payloads are in a store")
	}
	j.pack, j.file, err = openPack(j.dir, blocks)
	return err
}

// readRecords reads the head first, so that a writer can only put the records ahead of it.
func (j *Journal) readRecords() (lists records.Lists, err error) {
	if j.head, err = readHead(j.dir); err != nil {
		return lists, err
	}
	if j.db, err = disk.Open(j.path(journalName), os.O_RDONLY); err != nil && !disk.Absent(err) {
		return lists, err
	}
	if info, err := j.db.Stat(); err == nil && info.Size() == 0 && j.head == nil {
		return lists, nil
	}
	lists, j.tip, err = records.Read(j.path(journalName))
	if err != nil || j.head != nil || len(lists.Events)+len(lists.Blocks) == 0 {
		return lists, err
	}
	// The run may have been created and begun since the head was looked for.
	if late, err := readHead(j.dir); err != nil {
		return lists, err
	} else if late == nil {
		return lists, records.Damaged(j.path(headName), "it is missing, or is not a regular file")
	}
	_ = j.db.Close()
	return j.readRecords()
}

func (j *Journal) path(name string) string { return filepath.Join(j.dir, name) }

// Events returns the events so far. The caller must not change them.
func (j *Journal) Events() []events.Event {
	j.mu.Lock()
	defer j.mu.Unlock()
	return slices.Clip(j.chain.events)
}

// Pack returns the run's payloads.
func (j *Journal) Pack() *Pack { return j.pack }

// Append makes every payload put so far durable, and then a new event. The caller holds the workspace's lock.
//
// It fails if the run is not [Journal.Intact], or if another process has added to
// it. After a failed write or sync, every later call fails until the run is
// opened again, when the event may or may not be there.
func (j *Journal) Append(at time.Time, data events.Data) (events.Event, error) {
	j.mu.Lock()
	defer j.mu.Unlock()
	seq := len(j.chain.events) + 1
	if seq > events.MaxEvents {
		return events.Event{}, tooManyEvents()
	}
	event, err := events.VersionOf(j.chain.events).New(seq, j.chain.head, at, data)
	if err != nil {
		return events.Event{}, err
	}
	hash := event.Hash()
	if err = j.prepare(); err == nil {
		err = j.commit([][]byte{event.Line}, head{Events: seq, Hash: hash, Imported: j.head.Imported})
	}
	if err != nil {
		return events.Event{}, fmt.Errorf("save event %d in %s: %w", seq, j.dir, err)
	}
	return event, j.chain.link(event, hash)
}

// Sync makes every payload put so far durable, without an event. It fails as [Journal.Append] does.
func (j *Journal) Sync() error {
	j.mu.Lock()
	defer j.mu.Unlock()
	err := j.prepare()
	if err == nil {
		err = j.commit(nil, head{Events: len(j.chain.events), Hash: j.chain.head, Imported: j.head.Imported})
	}
	if err != nil {
		return fmt.Errorf("save payloads in %s: %w", j.dir, err)
	}
	return nil
}

var errNotIntact = errors.New("the run's files were deleted or replaced while it was open, as by `git clean -fdx`")

// prepare checks that the run can be written, and finishes a Create that a crash cut short.
func (j *Journal) prepare() error {
	if err := j.writable(); err != nil {
		return err
	}
	if !j.intact() {
		return errNotIntact
	}
	if j.head == nil {
		return j.writeAll()
	}
	return nil
}

// writable says why the run can take no more. In a store, it keeps compaction away from what the next event names.
func (j *Journal) writable() error {
	if err := j.failure(); err != nil {
		return err
	}
	return j.pack.prepare()
}

// stop ends all writing to the run, and to a pack that is its own.
func (j *Journal) stop(cause error) error {
	if j.file != nil {
		_ = j.file.fail(cause)
	}
	return j.fail(cause)
}

// commit writes the pack, the records and the head, each durable before the next begins.
func (j *Journal) commit(lines [][]byte, next head) error {
	if j.borrowed != nil {
		return nil
	}
	blocks, err := j.pack.sync()
	if err != nil {
		return err
	}
	tip, err := records.Append(j.path(journalName), j.tip, records.Lists{Events: lines, Blocks: recordsOf(blocks[j.tip.Blocks:])})
	if err == nil {
		next.Blocks, next.Store = tip.Blocks, j.toStore
		err = next.write(j.dir)
	}
	if err != nil {
		return j.stop(err)
	}
	j.tip, j.head = tip, &next
	return nil
}

func recordsOf(blocks []block.Block) [][]byte {
	encoded := make([][]byte, len(blocks))
	for i, b := range blocks {
		encoded[i] = b.Record()
	}
	return encoded
}

// Close releases the run's files. Payloads that were put since the last Append or Sync are dropped,
// unless the run came from a [Store], which stays open.
func (j *Journal) Close() error {
	j.mu.Lock()
	defer j.mu.Unlock()
	_ = j.fail(os.ErrClosed)
	err := closeAll(j.db, j.imported)
	if j.file != nil {
		err = errors.Join(err, j.file.close())
	}
	if j.opened != nil {
		err = errors.Join(err, j.opened.Close())
	}
	return err
}
