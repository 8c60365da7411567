package records

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io/fs"
	"os"
	"runtime/debug"

	bolt "go.etcd.io/bbolt"

	"github.com/autocode/autocode/events"
	"github.com/autocode/autocode/journal/internal/disk"
	"github.com/autocode/autocode/refusal"
)

const (
	eventsBucket = "events"
	blocksBucket = "blocks"
	crcSize      = 4
)

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// Lists are event lines and the index records of a pack's blocks.
type Lists struct{ Events, Blocks [][]byte }

// Tip is how a file ended when it was last read or written.
type Tip struct {
	Events, Blocks int
	last           []byte
	// file shows whether the pages have changed since they were checked.
	file fs.FileInfo
}

func (t Tip) after(added Lists) Tip {
	t.Events, t.Blocks = t.Events+len(added.Events), t.Blocks+len(added.Blocks)
	if len(added.Events) > 0 {
		t.last = added.Events[len(added.Events)-1]
	}
	return t
}

// ErrMoved says that the file no longer ends at the caller's tip.
var ErrMoved = errors.New("another process has written to it since it was loaded; run the command again")

// Read loads every record. It holds a shared lock only while it copies them.
func Read(path string) (all Lists, tip Tip, err error) {
	tip.file, err = use(path, false, nil, func(db *bolt.DB) error {
		return db.View(func(tx *bolt.Tx) (err error) {
			if all.Events, err = list(tx, eventsBucket); err == nil {
				all.Blocks, err = list(tx, blocksBucket)
			}
			return err
		})
	})
	return all, tip.after(all), err
}

// Append adds records in one durable transaction, if the file still ends at tip.
func Append(path string, tip Tip, added Lists) (Tip, error) {
	next := tip.after(added)
	var err error
	next.file, err = use(path, true, tip.file, func(db *bolt.DB) error {
		return disk.Step("commit", path, func() error {
			return db.Update(func(tx *bolt.Tx) error {
				if !endsAt(tx, tip) {
					return ErrMoved
				}
				return put(tx, tip, added)
			})
		})
	})
	return next, err
}

// Write puts a new file with these records at path in one step, and returns it open.
func Write(path string, all Lists) (*os.File, Tip, error) {
	file, err := disk.Replace(path, 0o600, func(draft *os.File) error {
		db, err := bolt.Open(draft.Name(), 0o600, &bolt.Options{Timeout: disk.LockTimeout, PageSize: pageSize, NoSync: true, NoGrowSync: true})
		if err != nil {
			return err
		}
		return errors.Join(disk.Step("commit", draft.Name(), func() error {
			return db.Update(func(tx *bolt.Tx) error { return put(tx, Tip{}, all) })
		}), db.Close())
	})
	return file, Tip{}.after(all), err
}

// use runs work on the locked file, whose pages it checks unless the file is as it was when checked.
func use(path string, write bool, checked fs.FileInfo, work func(*bolt.DB) error) (_ fs.FileInfo, err error) {
	flag := os.O_RDONLY
	if write {
		flag = os.O_RDWR
	}
	file, err := disk.Open(path, flag)
	if disk.Absent(err) {
		return nil, Damaged(path, "it is missing, or is not a regular file")
	} else if err != nil {
		return nil, err
	}
	defer file.Close()
	if err := disk.Lock(file, write); err != nil {
		return nil, err
	}
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		if recover() != nil {
			err = Damaged(path, "a page points outside itself")
		}
	}()
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	if checked == nil || !os.SameFile(checked, info) || checked.Size() != info.Size() || !checked.ModTime().Equal(info.ModTime()) {
		if err := checkPages(file, info.Size()); err != nil {
			return nil, err
		}
	}
	db, err := bolt.Open(path, 0o600, &bolt.Options{
		ReadOnly: !write, Timeout: disk.LockTimeout, NoStatistics: true,
		OpenFile: func(string, int, os.FileMode) (*os.File, error) { return file, nil },
	})
	if err != nil {
		return nil, fmt.Errorf("open %s: %w", path, err)
	}
	defer db.Close() // A commit has been synced by then.
	if err := work(db); err != nil {
		return nil, err
	}
	return file.Stat()
}

// Damaged is the refusal of one of a saved run's files.
func Damaged(path, format string, args ...any) *refusal.Refusal {
	return refusal.New(refusal.Format, "The saved run's file %s is damaged: %s.", path, fmt.Sprintf(format, args...)).
		WithHint("Restore the run from a backup, or use a recording that was exported from it.")
}

func key(number int) []byte { return binary.BigEndian.AppendUint64(nil, uint64(number)) }

func checksum(key, record []byte) uint32 {
	return crc32.Update(crc32.Checksum(key, castagnoli), castagnoli, record)
}

func list(tx *bolt.Tx, name string) ([][]byte, error) {
	path, bucket := tx.DB().Path(), tx.Bucket([]byte(name))
	if bucket == nil {
		return nil, Damaged(path, "it has no list of %s", name)
	}
	var records [][]byte
	err := bucket.ForEach(func(k, value []byte) error {
		number := len(records) + 1
		if name == eventsBucket && number > events.MaxEvents {
			return refusal.New(refusal.Limit, "The journal %s is past the limit of 1,000,000 events.", path)
		}
		if bytes.Equal(k, key(number)) && len(value) >= crcSize && binary.BigEndian.Uint32(value) == checksum(k, value[crcSize:]) {
			records = append(records, bytes.Clone(value[crcSize:]))
			return nil
		}
		damage := Damaged(path, "record %d of its %s is missing or altered", number, name)
		if name == eventsBucket {
			damage.Seq = number
		}
		return damage
	})
	return records, err
}

func endsAt(tx *bolt.Tx, tip Tip) bool {
	lastOf := func(name string, count int) ([]byte, bool) {
		k, value := tx.Bucket([]byte(name)).Cursor().Last()
		return value, k == nil && count == 0 || bytes.Equal(k, key(count))
	}
	line, sameEvents := lastOf(eventsBucket, tip.Events)
	_, sameBlocks := lastOf(blocksBucket, tip.Blocks)
	return sameEvents && sameBlocks && (tip.Events == 0 || bytes.Equal(line[crcSize:], tip.last))
}

func put(tx *bolt.Tx, tip Tip, added Lists) error {
	if err := extend(tx, eventsBucket, tip.Events, added.Events); err != nil {
		return err
	}
	return extend(tx, blocksBucket, tip.Blocks, added.Blocks)
}

func extend(tx *bolt.Tx, name string, count int, records [][]byte) error {
	bucket, err := tx.CreateBucketIfNotExists([]byte(name))
	if err != nil {
		return err
	}
	bucket.FillPercent = 1 // Nothing is ever inserted before the end.
	for i, record := range records {
		k := key(count + i + 1)
		value := binary.BigEndian.AppendUint32(make([]byte, 0, crcSize+len(record)), checksum(k, record))
		if err := bucket.Put(k, append(value, record...)); err != nil {
			return err
		}
	}
	return nil
}
