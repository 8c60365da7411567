package sourcetest

import (
	"bytes"
	"io"
	"strings"
	"sync"

	"github.com/autocode/autocode/engine/internal/tree/source"
	"github.com/autocode/autocode/events"
	"github.com/autocode/autocode/refusal"
)

// Memory is a [source.Payloads] in memory that counts its use.
type Memory struct {
	mu          sync.Mutex
	payloads    map[events.Digest][]byte
	previous    map[events.Ref]events.Ref
	reads, puts int
}

// New returns a store that holds only the empty payload.
func New() *Memory {
	return &Memory{payloads: map[events.Digest][]byte{source.EmptyRef.SHA256: nil}, previous: map[events.Ref]events.Ref{}}
}

// Size returns the length of a payload, and whether it is there.
func (s *Memory) Size(digest events.Digest) (int64, bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	data, found := s.payloads[digest]
	return int64(len(data)), found
}

// Read returns a payload.
func (s *Memory) Read(ref events.Ref) ([]byte, error) {
	stream, _ := s.Open(ref)
	return io.ReadAll(stream)
}

// Open hands out damaged bytes too, and objects only at their end, as a real store's stream does.
func (s *Memory) Open(ref events.Ref) (io.ReadCloser, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.reads++
	data := s.payloads[ref.SHA256]
	return io.NopCloser(io.MultiReader(bytes.NewReader(data), verdict(events.RefTo(data) == ref))), nil
}

type verdict bool

func (intact verdict) Read([]byte) (int, error) {
	if intact {
		return 0, io.EOF
	}
	return 0, refusal.New(refusal.Payload, "A payload is damaged.")
}

// Put stores a payload. It never fails.
func (s *Memory) Put(data []byte) (events.Ref, error) {
	ref := events.RefTo(data)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.puts++
	s.payloads[ref.SHA256] = bytes.Clone(data)
	return ref, nil
}

// PutFrom stores what a reader holds.
func (s *Memory) PutFrom(r io.ReadSeeker) (events.Ref, error) {
	data, err := io.ReadAll(r)
	if err != nil {
		return events.Ref{}, err
	}
	return s.Put(data)
}

// PutVersion is Put, and notes what the payload is a version of.
func (s *Memory) PutVersion(data []byte, previous events.Ref) (events.Ref, error) {
	return s.PutVersionFrom(bytes.NewReader(data), previous)
}

// PutVersionFrom is PutFrom, and notes what the payload is a version of.
func (s *Memory) PutVersionFrom(r io.ReadSeeker, previous events.Ref) (events.Ref, error) {
	ref, err := s.PutFrom(r)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.previous[ref] = previous
	return ref, err
}

// Previous returns what a payload was last stored as a version of.
func (s *Memory) Previous(ref events.Ref) events.Ref {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.previous[ref]
}

// Reads counts the calls of Read and Open.
func (s *Memory) Reads() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.reads
}

// Puts counts the payloads that were handed in, new or not.
func (s *Memory) Puts() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.puts
}

// Delete loses a payload.
func (s *Memory) Delete(digest events.Digest) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.payloads, digest)
}

// Damage changes the last byte of a payload that is there and not empty.
func (s *Memory) Damage(digest events.Digest) {
	s.mu.Lock()
	defer s.mu.Unlock()
	data := bytes.Clone(s.payloads[digest])
	data[len(data)-1]++
	s.payloads[digest] = data
}

// Entry stores data, and returns an entry that names it.
func (s *Memory) Entry(name string, kind events.Kind, data string) events.TreeEntry {
	ref, _ := s.Put([]byte(data))
	return events.TreeEntry{Name: name, Kind: kind, Ref: ref}
}

// Dir stores a directory of exactly these entries. It neither sorts nor checks them.
func (s *Memory) Dir(name string, entries ...events.TreeEntry) events.TreeEntry {
	return s.Entry(name, events.Directory, string(events.Tree(entries).Encode()))
}

// Tree stores a source of plain files, given by path and content. A path that ends in a slash is an empty directory.
func (s *Memory) Tree(files map[string]string) events.Digest {
	var changes []source.Change
	for path, content := range files {
		entry := s.Entry("", events.File, content)
		path, isDir := strings.CutSuffix(path, "/")
		if isDir {
			entry = s.Dir("")
		}
		changes = append(changes, source.Change{Path: path, New: entry})
	}
	root, _ := source.Graft(s, events.Digest{}, changes) // It reads nothing, and Put cannot fail.
	return root
}
