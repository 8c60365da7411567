package git

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"sync"
	"time"

	"github.com/autocode/autocode/engine/internal/tree/source"
	"github.com/autocode/autocode/events"
)

// StandIn is the repository of a replayed workspace. It is written without starting Git, so nothing
// that a recording or one of its checks put there can run. Its commits are made up, and
// their ids depend on the view and the format alone.
type StandIn struct {
	Dir    string
	Store  source.Payloads
	Format events.ObjectFormat
	// Base, if set, is the commit that the run began on. Git is told to read the made-up one in its place.
	Base events.CommitID

	hasher *hasher
	// packs are the files of objects/pack as they were written, and stored the ids in them.
	packs  map[string]os.FileInfo
	stored map[string]bool
	// shown is the latest view, with its index and refs.
	shown   *events.GitView
	entries []indexEntry
	head    string
	refs    string
}

// Show makes the repository show a view, and nothing that was done to it since the last. Only new
// objects are written. No process may be at work in it, and the files on disk should have their final times.
// Those that the caller has in times, which may be nil, are not asked for again.
func (s *StandIn) Show(ctx context.Context, view *events.GitView, times map[string]time.Time) error {
	err := s.clear()
	if err == nil && !reflect.DeepEqual(view, s.shown) {
		err = s.storeView(ctx, view)
	}
	if err == nil {
		err = s.writeFiles(times)
	}
	if err != nil {
		s.packs = nil
		return errors.Join(fmt.Errorf("create a Git repository in %s: %w", s.Dir, err), os.RemoveAll(s.path("")))
	}
	s.shown = view
	return nil
}

func (s *StandIn) path(name string) string { return filepath.Join(s.Dir, ".git", name) }

// clear leaves only the packs that were written here, or nothing if one of those was touched.
func (s *StandIn) clear() (err error) {
	intact := len(s.packs) > 0
	for _, dir := range []string{"", "objects", "objects/pack"} {
		info, err := os.Lstat(s.path(dir))
		intact = intact && err == nil && info.IsDir()
	}
	for name, written := range s.packs {
		info, _ := os.Lstat(s.path(name))
		intact = intact && sameFile(written, info)
	}
	if !intact {
		s.packs, s.stored, s.shown = map[string]os.FileInfo{}, map[string]bool{}, nil
		s.hasher, err = newHasher(s.Store, s.Format)
		return errors.Join(err, os.RemoveAll(s.path("")), os.MkdirAll(s.path("objects/pack"), 0o777))
	}
	for _, dir := range []string{"", "objects/", "objects/pack/"} {
		entries, unread := os.ReadDir(s.path(dir))
		err = errors.Join(err, unread)
		for _, entry := range entries {
			if name := dir + entry.Name(); name != "objects" && name != "objects/pack" && s.packs[name] == nil {
				err = errors.Join(err, os.RemoveAll(s.path(name)))
			}
		}
	}
	return err
}

// pack stores objects that the repository lacks.
func (s *StandIn) pack(ctx context.Context, objects []object) error {
	var noting sync.Mutex
	return s.hasher.inShares(objects, func(own *hasher, share []object) error {
		name, err := own.writePack(ctx, s.path("objects/pack"), share)
		noting.Lock()
		defer noting.Unlock()
		for _, ending := range []string{".pack", ".idx"} {
			if file := "objects/pack/" + name + ending; err == nil {
				s.packs[file], err = os.Lstat(s.path(file))
			}
		}
		return err
	})
}

// verbatim outranks every .gitattributes, so that Git converts nothing and starts no filter.
const verbatim = "* -text -eol -ident -filter !working-tree-encoding\n"

func (s *StandIn) writeFiles(times map[string]time.Time) error {
	// Names are bytes on macOS too, and the index knows no more of a file than its size and the second of its time.
	config := "[core]\n\tbare = false\n\tfileMode = true\n\tprecomposeUnicode = false\n\tcheckStat = minimal\n\ttrustCtime = false\n"
	if s.Format == events.ObjectFormatSHA1 {
		config += "\trepositoryFormatVersion = 0\n"
	} else {
		config += "\trepositoryFormatVersion = 1\n[extensions]\n\tobjectFormat = " + string(s.Format) + "\n"
	}
	var faults []error
	for _, dir := range []string{"info", "refs/heads", "refs/tags"} {
		faults = append(faults, os.MkdirAll(s.path(dir), 0o777))
	}
	for name, content := range map[string]string{
		"config": config, "HEAD": s.head + "\n", "packed-refs": s.refs, "index": string(s.hasher.encodeIndex(s.Dir, s.entries, times)),
		"info/attributes": verbatim, "info/exclude": "/.autocode\n" + s.linkedModules(),
	} {
		faults = append(faults, os.WriteFile(s.path(name), []byte(content), 0o666))
	}
	// Git trusts the size and time of a file only if the index is newer. This one never is, so it compares content.
	longAgo := time.Unix(1, 0)
	return errors.Join(append(faults, os.Chtimes(s.path("index"), longAgo, longAgo))...)
}

// linkedModules ignores a .gitmodules that is a link, which Git refuses to track.
func (s *StandIn) linkedModules() string {
	if info, err := os.Lstat(filepath.Join(s.Dir, ".gitmodules")); err == nil && !info.Mode().IsRegular() {
		return "/.gitmodules\n"
	}
	return ""
}

// rejected reports whether Git refuses to track a file.
func rejected(entry events.TreeEntry) bool {
	return entry.Kind == events.Symlink && strings.EqualFold(entry.Name, ".gitmodules")
}
