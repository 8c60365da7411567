package worktree

import (
	"bytes"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"os"
	"path/filepath"
	"time"
	"unsafe"

	"github.com/autocode/autocode/engine/internal/host/fsutil"
)

// cacheFile is a header and then records, of which the last with a key counts.
//
// Processes write to it with no lock. A record is overwritten in place if it
// keeps its size, and is appended otherwise. Each has a checksum and is true by
// itself, so a torn write loses records and a race mixes them, and neither misleads.
type cacheFile struct {
	path string
	// opened is the file that was read, even if another process has replaced it since. It may be nil.
	opened  *os.File
	records map[string]*record
	size    int
	// whole says that the file is there and that its records lead exactly to its end.
	whole bool
}

// cacheVersion starts the file. It must change with the layout or the meaning of
// any record. Its length is a multiple of alignment.
const cacheVersion = "autocode stat cache, version 1\n\x00"

// cacheHeader adds what differs between machines, as records hold values in the way that memory does.
func cacheHeader() []byte {
	return binary.NativeEndian.AppendUint64([]byte(cacheVersion), uint64(headerSize)<<32|uint64(itemSize))
}

// record is a frame, a key and a body. The last two are padded, so that each body is aligned.
type record struct {
	offset int
	data   []byte
	// taken says that the body is in use as a directory's items, and so may differ from its checksum.
	taken bool
}

// frame starts a record. The checksum covers all that follows it.
type frame struct{ checksum, keyLen, bodyLen, _ uint32 }

const (
	alignment    = 8
	frameSize    = int(unsafe.Sizeof(frame{}))
	checksumSize = 4
)

func padded(n uint32) int { return (int(n) + alignment - 1) &^ (alignment - 1) }

func frameOf(data []byte) *frame { return (*frame)(unsafe.Pointer(&data[0])) }

// body returns nil for a record that is missing, damaged or taken.
func (r *record) body() []byte {
	if r == nil || r.taken || crc32.ChecksumIEEE(r.data[checksumSize:]) != frameOf(r.data).checksum {
		return nil
	}
	f := frameOf(r.data)
	return r.data[frameSize+padded(f.keyLen):][:f.bodyLen]
}

// take hands over the body for the caller to change.
func (r *record) take() []byte {
	body := r.body()
	if body != nil {
		r.taken = true
	}
	return body
}

func appendRecord(data []byte, key string, body [][]byte) []byte {
	var zeros [frameSize]byte
	start, f := len(data), frame{keyLen: uint32(len(key))}
	data = append(append(append(data, zeros[:]...), key...), zeros[:padded(f.keyLen)-len(key)]...)
	for _, part := range body {
		data, f.bodyLen = append(data, part...), f.bodyLen+uint32(len(part))
	}
	data = append(data, zeros[:padded(f.bodyLen)-int(f.bodyLen)]...)
	copy(data[start:], bytesOf(&f))
	binary.NativeEndian.PutUint32(data[start:], crc32.ChecksumIEEE(data[start+checksumSize:]))
	return data
}

// maxCacheFile is several times what the largest source needs.
const maxCacheFile = 1 << 30

// readCacheFile never fails: what cannot be read is not known. The file is not
// mapped, since others write to it and a checksum holds only for a private copy.
func readCacheFile(path string) *cacheFile {
	f := &cacheFile{path: path}
	var err error
	if f.opened, err = os.OpenFile(path, os.O_RDWR, 0); err != nil {
		return f
	}
	info, err := f.opened.Stat()
	if err != nil || !info.Mode().IsRegular() || info.Size() > maxCacheFile {
		return f
	}
	words := make([]uint64, info.Size()/alignment+1)
	data := unsafe.Slice((*byte)(unsafe.Pointer(&words[0])), info.Size())
	if _, err := f.opened.ReadAt(data, 0); err == nil {
		f.index(data)
	}
	return f
}

// index finds the records. Their checksums are checked as they are used, which is on all cores.
func (f *cacheFile) index(data []byte) {
	header := cacheHeader()
	if !bytes.HasPrefix(data, header) {
		return
	}
	f.records, f.size = make(map[string]*record, len(data)/1024), len(data)
	offset := len(header)
	for len(data)-offset >= frameSize {
		frame := frameOf(data[offset:])
		if frame.keyLen > maxCacheFile/2 || frame.bodyLen == 0 || frame.bodyLen > maxCacheFile/2 {
			break
		}
		end := offset + frameSize + padded(frame.keyLen) + padded(frame.bodyLen)
		if end > len(data) {
			break
		}
		f.records[string(data[offset+frameSize:][:frame.keyLen])] = &record{offset: offset, data: data[offset:end]}
		offset = end
	}
	f.whole = offset == len(data)
}

func (f *cacheFile) close() {
	if f.opened != nil {
		_ = f.opened.Close() // A write that fails only now costs time, like any damage.
	}
}

// entry is something that has a record, or is to get one.
type entry struct {
	key    string
	encode func() [][]byte
	dirty  *bool
}

// save writes the dirty entries. If they are complete, it may drop every other record.
func (f *cacheFile) save(entries []entry, complete bool) error {
	used := 0
	for _, e := range entries {
		if r := f.records[e.key]; r != nil {
			used += len(r.data)
		}
	}
	// Every process reads the whole file, so dead records may be only a small part of it.
	if !f.whole || complete && f.size-used > f.size/8+4096 {
		return f.rewrite(entries, complete)
	}
	var appended, data []byte
	for _, e := range entries {
		if !*e.dirty {
			continue
		}
		data, *e.dirty = appendRecord(data[:0], e.key, e.encode()), false
		if r := f.records[e.key]; r == nil || len(r.data) != len(data) {
			appended = append(appended, data...)
			delete(f.records, e.key)
		} else if _, err := f.opened.WriteAt(data, int64(r.offset)); err != nil {
			return err
		} else if !r.taken {
			copy(r.data, data)
		}
	}
	if len(appended) == 0 {
		return nil
	}
	file, err := os.OpenFile(f.path, os.O_WRONLY|os.O_APPEND, 0)
	if err != nil {
		return err
	}
	_, err = file.Write(appended)
	f.size += len(appended)
	return errors.Join(err, file.Close())
}

func (f *cacheFile) rewrite(entries []entry, complete bool) error {
	data := append(make([]byte, 0, f.size), cacheHeader()...)
	for _, e := range entries {
		data, *e.dirty = appendRecord(data, e.key, e.encode()), false
		delete(f.records, e.key)
	}
	for _, r := range f.records {
		if !complete && r.body() != nil {
			data = append(data, r.data...)
		}
	}
	err := replaceFile(f.path, data)
	f.close()
	*f = cacheFile{path: f.path}
	if err == nil {
		if f.opened, err = os.OpenFile(f.path, os.O_RDWR, 0); err == nil {
			f.index(data)
		}
	}
	return err
}

// replaceFile needs no sync, as a reader checks what it finds.
func replaceFile(path string, data []byte) error {
	dir := filepath.Dir(path)
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	// A process that was killed here has left its file. Removing a living one's only makes its save fail.
	names, _ := os.ReadDir(dir)
	for _, name := range names {
		if fsutil.IsDraftOf(name.Name(), filepath.Base(path)) {
			if info, err := name.Info(); err == nil && time.Since(info.ModTime()) > time.Minute {
				_ = os.Remove(filepath.Join(dir, name.Name()))
			}
		}
	}
	return fsutil.ReplaceUnsynced(path, data)
}
