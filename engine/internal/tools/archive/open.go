package archive

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/autocode/autocode/engine/internal/host/caller"
	"github.com/autocode/autocode/engine/internal/host/fsutil"
	"github.com/autocode/autocode/engine/internal/read/history"
	"github.com/autocode/autocode/engine/internal/run/rundir"
	"github.com/autocode/autocode/engine/internal/tree/git"
	"github.com/autocode/autocode/events"
)

// Open is [history.Open] for a shared file too, zipped or unpacked. A thin one is completed from the first
// repository that has its commit: those around the given folders, the current one, and the file itself.
func Open(ctx context.Context, path string, folders ...string) (*history.History, error) {
	return Opener{}.Open(ctx, path, folders...)
}

// Opener opens many thin files at the cost of what they change, for a caller that keeps their payloads.
type Opener struct {
	// Kept holds payloads that were verified when they were kept. They are not fetched from Git or hashed again.
	Kept   history.Verifiable
	Hashes git.Hashes
}

// trusted is a store whose payloads count as intact until they are read.
type trusted struct{ history.Verifiable }

func (t trusted) Verify(_ context.Context, refs []events.Ref) ([]events.Ref, error) {
	return slices.DeleteFunc(slices.Clone(refs), t.has), nil
}

func (t trusted) has(ref events.Ref) bool {
	if t.Verifiable == nil {
		return false
	}
	size, found := t.Size(ref.SHA256)
	return found && size == ref.Size
}

// Open is like the function [Open].
func (o Opener) Open(ctx context.Context, path string, folders ...string) (*history.History, error) {
	place, err := fsutil.Absolute(path)
	if err != nil {
		return nil, err
	}
	place = folderOf(place)
	if !isShared(place) {
		return history.Open(path)
	}
	files, pack, err := openFiles(place)
	if err != nil {
		return nil, err
	}
	h, err := o.open(ctx, files, pack, append(folders, ".", filepath.Dir(place)))
	if err != nil {
		return nil, err
	}
	h.Given, h.Dir = path, place
	return h, nil
}

// Verify opens and verifies what [Open] would. It keeps few of the events in memory, if path is a whole recording's folder.
func Verify(ctx context.Context, path string, observer caller.Observer) (history.Verified, error) {
	if history.HasManifest(path) && !isShared(path) && !rundir.IsImport(path) {
		return history.VerifyRecording(ctx, path, observer)
	}
	h, err := Open(ctx, path)
	if err != nil {
		return history.Verified{}, err
	}
	defer h.Close()
	status, err := h.Verify(ctx, observer)
	return history.Verified{Events: len(h.Events()), Digest: h.Digest(), Status: status}, err
}

func isShared(place string) bool {
	return isZip(place) || fsutil.Exists(filepath.Join(place, thinName))
}

// open takes over the pack.
func (o Opener) open(ctx context.Context, files fs.FS, pack *packFile, folders []string) (*history.History, error) {
	commit, err := readThin(files)
	if err == nil && commit != "" {
		var whole *packFile
		if whole, err = o.complete(ctx, files, pack, commit, folders); err == nil {
			defer pack.Close() // The other files are read through it until the history is open.
			pack = whole
		}
	}
	var h *history.History
	if err == nil {
		h, err = history.OpenFS(withPack{files, pack})
	}
	if err != nil {
		_ = pack.Close() // It may be closed already.
	} else if commit != "" && o.Kept != nil {
		h = history.Holding(h.Events(), history.Layer(trusted{o.Kept}, h.Store()), h)
	}
	return h, err
}

func folderOf(path string) string {
	if filepath.Base(path) == history.ManifestName {
		return filepath.Dir(path)
	}
	return path
}

// start returns the first bytes of a regular file.
func start(path string) (text string, regular bool) {
	data, err := fsutil.ReadRegular(path, 64)
	return string(data), err == nil
}

const zipMagic = "PK\x03\x04"

// isZip also goes by the name, so that a damaged one is refused as such.
func isZip(path string) bool {
	text, regular := start(path)
	return regular && (strings.HasPrefix(text, zipMagic) || strings.EqualFold(filepath.Ext(path), ".zip"))
}

// IsShared reports whether a file starts as one that [Write] made, whatever has become of its rest.
func IsShared(path string) bool {
	const nameOffset = 30
	text, _ := start(path)
	return strings.HasPrefix(text, zipMagic) && strings.HasPrefix(text[min(len(text), nameOffset):], history.ManifestName)
}

// openFiles opens a zip or a folder. The files can be read until the pack is closed.
func openFiles(path string) (fs.FS, *packFile, error) {
	name := path
	if !isZip(path) {
		name = filepath.Join(path, packName)
	}
	file, err := fsutil.OpenRegular(name, os.O_RDONLY)
	if err != nil {
		return nil, nil, err
	}
	info, err := file.Stat()
	if err != nil {
		return nil, nil, errors.Join(err, file.Close())
	}
	if name != path {
		return os.DirFS(path), &packFile{io.NewSectionReader(file, 0, info.Size()), []io.Closer{file}}, nil
	}
	var pack *packFile
	files, err := readZip(file, info.Size())
	if err == nil {
		pack, err = files.pack()
	}
	if err != nil {
		return nil, nil, errors.Join(err, file.Close())
	}
	pack.holders = append(pack.holders, file)
	return files, pack, nil
}

// readSmall returns the start of one of a recording's optional files, or nil if it is absent.
func readSmall(files fs.FS, name string) ([]byte, error) {
	if info, err := fs.Stat(files, name); err != nil || !info.Mode().IsRegular() {
		return nil, nil //nolint:nilerr // What cannot be seen is absent.
	}
	file, err := files.Open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, 64<<10))
}

// withPack is a recording's files, with another in the place of its pack.
type withPack struct {
	fs.FS
	pack *packFile
}

func (w withPack) Open(name string) (fs.File, error) {
	if name == packName {
		return w.pack, nil
	}
	return w.FS.Open(name)
}

func (w withPack) Stat(name string) (fs.FileInfo, error) {
	if name == packName {
		return w.pack, nil
	}
	return fs.Stat(w.FS, name)
}

// packFile is a pack that lies somewhere in the files that it holds open. It is its own [fs.FileInfo].
type packFile struct {
	*io.SectionReader
	holders []io.Closer
}

func (p *packFile) Close() (err error) {
	for _, holder := range p.holders {
		err = errors.Join(err, holder.Close())
	}
	p.holders = nil
	return err
}

func (p *packFile) Stat() (fs.FileInfo, error) { return p, nil }
func (*packFile) Name() string                 { return packName }
func (*packFile) Mode() fs.FileMode            { return 0o444 }
func (*packFile) ModTime() time.Time           { return time.Time{} }
func (*packFile) IsDir() bool                  { return false }
func (*packFile) Sys() any                     { return nil }
