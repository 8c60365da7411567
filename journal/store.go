package journal

import (
	"errors"
	"fmt"
	"path/filepath"
	"strings"
)

// Store is one pack that many saved runs share, and many processes use at once. It is safe for concurrent use.
//
// Opening it costs the same whatever its size. A writer that is killed, or finds the disk full,
// loses only what it had not committed. A power loss keeps what was committed up to some moment,
// which is no earlier than the last [Journal.Append] or [Journal.Sync] of any of its runs.
type Store struct {
	pack *Pack
	file *storeFile
}

// OpenStore opens the store in dir, which it makes private to its owner if it is missing. The directory may hold other files.
func OpenStore(dir string) (*Store, error) {
	dir, err := filepath.Abs(dir)
	var made []string
	if err == nil {
		made, err = makeDirs(dir, 0o700)
	}
	if err == nil {
		err = syncParents(made)
	}
	if err != nil {
		return nil, fmt.Errorf("open a store: %w", err)
	}
	return newStore(dir, packName), nil
}

// newStore touches no file until a payload is wanted.
func newStore(dir, name string) *Store {
	p := newPack(nil, 0, nil)
	f := &storeFile{dir: dir, name: name, pack: p}
	p.file, p.store = f, f
	return &Store{pack: p, file: f}
}

// Pack returns the payloads. It finds those that others commit later, and keeps working across a compaction.
func (s *Store) Pack() *Pack { return s.pack }

// Hold keeps [Store.Compact] from dropping any payload until Close, by when the caller has written down those that it needs.
// A put or an append does this itself. Call it before counting on a payload that was there already, as a cache of files' digests does.
func (s *Store) Hold() error { return s.file.prepare() }

// Commit publishes every payload put so far: other processes can read it, and it outlives this one.
// It waits for the disk only when so much has gathered that the store would be slow to open.
func (s *Store) Commit() error {
	if err := s.pack.flush(s.file.commit); err != nil {
		return fmt.Errorf("save payloads in %s: %w", s.file.dir, err)
	}
	return nil
}

// Sync is like [Store.Commit], and also waits for the disk.
func (s *Store) Sync() error {
	if _, err := s.pack.sync(); err != nil {
		return fmt.Errorf("save payloads in %s: %w", s.file.dir, err)
	}
	return nil
}

// Close releases the store's files and its hold. Payloads that were put since the last Commit may be dropped.
func (s *Store) Close() error { return s.file.close() }

// Create starts a saved run whose payloads are in the store. It makes dir, which lies below the store's own, if that is missing.
func (s *Store) Create(dir string) (*Journal, error) {
	dir, err := filepath.Abs(dir)
	var made []string
	if err == nil {
		made, err = makeDirs(dir, 0o700)
	}
	if err == nil {
		_, err = s.wayFrom(dir)
	}
	if err == nil {
		err = syncParents(made)
	}
	if err != nil {
		return nil, fmt.Errorf("create a run: %w", err)
	}
	return create(dir, func(j *Journal) error { return j.joinStore(s) })
}

// Open is like the function [Open] for one of the store's runs, but the run shares the store's Pack, and with it the hold.
func (s *Store) Open(dir string) (*Journal, error) { return open(dir, s) }

// wayFrom returns the relative path to the store from a run's directory.
func (s *Store) wayFrom(dir string) (string, error) {
	from, err := filepath.EvalSymlinks(dir)
	to, other := filepath.EvalSymlinks(s.file.dir)
	if err := errors.Join(err, other); err != nil {
		return "", err
	}
	if way, _ := filepath.Rel(from, to); leadsUp(way) {
		return way, nil
	}
	return "", fmt.Errorf("%s does not lie below the store %s", dir, s.file.dir)
}

func leadsUp(path string) bool { return path == ".."+strings.Repeat("/..", len(path)/3) }

// joinStore gives the run the pack of store, or if that is nil, of the store that its head names.
func (j *Journal) joinStore(store *Store) (err error) {
	if store == nil {
		dir, err := filepath.EvalSymlinks(j.dir)
		if err != nil {
			return err
		}
		j.opened = newStore(filepath.Join(dir, j.head.Store), packName)
		j.pack, j.toStore = j.opened.pack, j.head.Store
		return nil
	}
	if j.toStore, err = store.wayFrom(j.dir); err == nil && j.head != nil && j.head.Store != j.toStore {
		err = fmt.Errorf("the run %s does not keep its payloads in the store %s", j.dir, store.file.dir)
	}
	j.pack = store.pack
	return err
}
