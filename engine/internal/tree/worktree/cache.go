package worktree

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"unsafe"

	"github.com/autocode/autocode/engine/internal/host/sealed"
	"github.com/autocode/autocode/events"
)

// LoadCache takes over what earlier processes learned of this directory, from a
// folder that belongs to the cache alone and need not exist. Call it before the
// first Capture or Compare. Any number of processes may share the folder, and
// nothing that is in it or missing from it costs more than time.
func (w *Worktree) LoadCache(dir string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.cache.close()
	w.cache, w.top, w.examined = &cache{dir: dir}, &directory{}, false
}

// TrustPrevious makes Capture take its previous source to be stored whole, and ask the store only
// about other payloads. It is for a process that lives for one capture, in a store that is slow to search.
func (w *Worktree) TrustPrevious() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.trustsPrevious = true
}

// SaveCache writes what this workspace has learned since LoadCache, also after a
// Capture that failed or was stopped. An error means only that the next process will be slower.
func (w *Worktree) SaveCache() error {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.cache == nil {
		return nil
	}
	if err := w.cache.save(w.top, w.examined); err != nil {
		return fmt.Errorf("cannot save the stat cache: %w", err)
	}
	return nil
}

// cache gives meaning to the files of a cache's folder. Its methods work on nil, which knows nothing.
type cache struct {
	dir string
	// file has a record for each directory, under its path. It is nil until the whole tree is examined.
	file *cacheFile
}

// readDirectories is for the start of an examination of the whole tree.
func (w *Worktree) readDirectories() {
	if w.cache != nil && w.cache.file == nil {
		w.cache.file = readCacheFile(filepath.Join(w.cache.dir, cacheFileName))
		w.top = w.cache.directory("", 0)
	}
}

const cacheFileName = "directories"

// directoryHeader starts a directory's record. The items follow, and then their names.
type directoryHeader struct {
	facts
	items uint64
}

const (
	headerSize = int(unsafe.Sizeof(directoryHeader{}))
	itemSize   = int(unsafe.Sizeof(item{}))
)

// bytesOf returns the memory of a value that holds no pointer.
func bytesOf[T any](value *T) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(value)), unsafe.Sizeof(*value))
}

func (c *cache) close() {
	if c != nil && c.file != nil {
		c.file.close()
	}
}

// directory returns what is known of a path, which may be nothing. The items
// stay where the file was read to: decoding them would cost a fifth of a warm capture.
func (c *cache) directory(path string, depth int) *directory {
	d := &directory{path: path, depth: depth, facts: facts{weight: worthAGoroutine}}
	if c == nil || c.file == nil {
		return d
	}
	body := c.file.records[path].take()
	if len(body) <= headerSize {
		return d
	}
	header, rest := (*directoryHeader)(unsafe.Pointer(&body[0])), body[headerSize:]
	if header.items > uint64((len(rest)-1)/itemSize) {
		return d
	}
	names := rest[int(header.items)*itemSize:]
	if header.items > 0 {
		d.items = unsafe.Slice((*item)(unsafe.Pointer(&rest[0])), header.items)
	}
	d.facts, d.names = header.facts, unsafe.String(&names[0], len(names))
	return d
}

func (d *directory) encode() [][]byte {
	items := unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(d.items))), len(d.items)*itemSize)
	return [][]byte{bytesOf(&directoryHeader{d.facts, uint64(len(d.items))}), items, []byte(d.names)}
}

// checkout returns what Git said of the repository at a path, which may be nothing.
func (c *cache) checkout(path string) *checkout {
	known := &checkout{}
	if c == nil {
		return known
	}
	const digest = len(events.Digest{})
	var body []byte
	if !sealed.Load(c.answersFile(path), &body) || len(body) < 3*digest {
		return known
	}
	if fields := strings.Split(string(body[3*digest:]), "\x00"); len(fields) > 4 {
		known.answers = answers{
			configStamp: events.Digest(body), indexStamp: events.Digest(body[digest:]), tracked: events.Digest(body[2*digest:]),
			ignoreCase: fields[0] == "true", indexFile: fields[1], excludeFiles: [2]string(fields[2:]), configFiles: fields[4:],
		}
		known.index = cachedIndex(known.tracked, c.listingFile(path))
	}
	return known
}

func (a *answers) encode() []byte {
	fields := slices.Concat([]string{strconv.FormatBool(a.ignoreCase), a.indexFile, a.excludeFiles[0], a.excludeFiles[1]}, a.configFiles)
	return slices.Concat(a.configStamp[:], a.indexStamp[:], a.tracked[:], []byte(strings.Join(fields, "\x00")))
}

// answersFile keeps what Git said apart from the directories, since a look at a few paths needs only that.
func (c *cache) answersFile(path string) string {
	return filepath.Join(c.dir, "git-"+keyOf(path).Short())
}

// listingFile keeps a repository's tracked paths apart, since they are many and rarely needed.
func (c *cache) listingFile(path string) string {
	return filepath.Join(c.dir, "tracked-"+keyOf(path).Short())
}

// save writes the records that changed. If the examination was complete, no others are of use any more.
func (c *cache) save(top *directory, complete bool) (err error) {
	var entries []entry
	var gather func(d *directory)
	gather = func(d *directory) {
		if d.names != "" {
			entries = append(entries, entry{key: d.path, encode: d.encode, dirty: &d.dirty})
		}
		if d.git != nil {
			err = errors.Join(err, c.saveCheckout(d.path, d.git))
		}
		for _, child := range d.children {
			gather(child)
		}
	}
	if gather(top); c.file == nil {
		return err
	}
	return errors.Join(err, c.file.save(entries, complete))
}

func (c *cache) saveCheckout(path string, known *checkout) (err error) {
	if known.listing != nil {
		err, known.listing = replaceFile(c.listingFile(path), []byte(*known.listing)), nil
	}
	if known.dirty {
		err, known.dirty = errors.Join(err, os.MkdirAll(c.dir, 0o700), sealed.Save(c.answersFile(path), known.encode())), false
	}
	return err
}
