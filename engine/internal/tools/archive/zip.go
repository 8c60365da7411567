package archive

import (
	"archive/zip"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/autocode/autocode/engine/internal/read/history"
	"github.com/autocode/autocode/engine/internal/tree/spool"
	"github.com/autocode/autocode/refusal"
)

// The files of a shared recording, beside its manifest.
const (
	eventsName    = "events.jsonl"
	packName      = "payloads.pack"
	thinName      = "thin.json"
	signatureName = history.ManifestName + ".sig"
)

// members are in the order in which they are written. The manifest is first, so that a file's start says what it is.
var members = []string{history.ManifestName, signatureName, thinName, eventsName, packName}

// An entry expands to at most freeExpansion bytes and maxRatio times the size of the zip.
const freeExpansion, maxRatio = 64 << 20, 16

// Write zips those of a recording's files that dir holds. Equal files give equal bytes.
func Write(w io.Writer, dir string) error {
	out := zip.NewWriter(w)
	for _, name := range members {
		if err := add(out, filepath.Join(dir, name)); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return out.Close()
}

func add(out *zip.Writer, path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	const firstDay = 1<<5 | 1                                            // This is 1980-01-01, where a zip's calendar starts.
	header := &zip.FileHeader{Name: info.Name(), ModifiedDate: firstDay} //nolint:staticcheck // Modified would add a field with a time zone.
	header.SetMode(0o644)
	if header.Name == eventsName && info.Size() <= freeExpansion {
		header.Method = zip.Deflate
	}
	entry, err := out.CreateHeader(header)
	if err == nil {
		_, err = io.Copy(entry, file)
	}
	return err
}

// zipped is the recording in a zip, as a file system.
type zipped struct {
	source  io.ReaderAt
	entries map[string]*zip.File
}

// readZip takes the files beside the manifest, which is at the top or, if a person zipped a folder, in that.
func readZip(source io.ReaderAt, size int64) (*zipped, error) {
	reader, err := zip.NewReader(source, size)
	if err != nil && !errors.Is(err, zip.ErrInsecurePath) {
		return nil, damaged(err)
	}
	var manifests []string
	for _, entry := range reader.File {
		if path.Base(entry.Name) == history.ManifestName && strings.Count(entry.Name, "/") <= 1 {
			manifests = append(manifests, entry.Name)
		}
	}
	if len(manifests) != 1 {
		return nil, refusal.New(refusal.Format, "The zip holds %d files named %s, and a shared recording holds one.", len(manifests), history.ManifestName).
			WithHint("Make one with `autocode share`.")
	}
	folder := strings.TrimSuffix(manifests[0], history.ManifestName)
	z := &zipped{source: source, entries: map[string]*zip.File{}}
	for _, name := range members {
		for _, entry := range reader.File {
			switch {
			case entry.Name != folder+name:
			case z.entries[name] != nil: // Another tool might show a reviewer the one that we pass over.
				return nil, refusal.New(refusal.Format, "The zip holds %s twice.", name)
			case entry.UncompressedSize64 > uint64(freeExpansion+maxRatio*size):
				return nil, refusal.New(refusal.Limit, "The zip's %s expands past the limit of 64 MiB and 16 times the size of the zip.", name).
					WithHint("If you trust it, unpack it and name the folder.")
			default:
				z.entries[name] = entry
			}
		}
	}
	return z, nil
}

// damaged passes on trouble with the disk, and blames the zip for anything else.
func damaged(err error) error {
	if _, disk := errors.AsType[*fs.PathError](err); disk || err == nil || err == io.EOF { //nolint:errorlint // A wrapped EOF is a failure.
		return err
	}
	return refusal.New(refusal.Format, "The zip is damaged or incomplete: %s.", strings.TrimPrefix(err.Error(), "zip: "))
}

func (z *zipped) Stat(name string) (fs.FileInfo, error) {
	if z.entries[name] == nil {
		return nil, &fs.PathError{Op: "open", Path: name, Err: fs.ErrNotExist}
	}
	return z.entries[name].FileInfo(), nil
}

func (z *zipped) Open(name string) (fs.File, error) {
	info, err := z.Stat(name)
	if err != nil {
		return nil, err
	}
	content, err := z.entries[name].Open()
	if err != nil {
		return nil, damaged(noEOF(err))
	}
	return entryFile{content, info}, nil
}

func noEOF(err error) error {
	if errors.Is(err, io.EOF) {
		return io.ErrUnexpectedEOF
	}
	return err
}

type entryFile struct {
	io.ReadCloser
	info fs.FileInfo
}

func (f entryFile) Stat() (fs.FileInfo, error) { return f.info, nil }

func (f entryFile) Read(buffer []byte) (int, error) {
	n, err := f.ReadCloser.Read(buffer)
	return n, damaged(err)
}

// pack returns the payloads for reading at any offset: in place, or from a temporary file if another tool compressed them.
func (z *zipped) pack() (*packFile, error) {
	entry := z.entries[packName]
	if entry == nil {
		return nil, refusal.New(refusal.Payload, "The zip has no %s, so it is only part of a recording.", packName)
	}
	size := int64(entry.UncompressedSize64)
	if entry.Method == zip.Store {
		offset, err := entry.DataOffset()
		if err != nil {
			return nil, damaged(noEOF(err))
		}
		return &packFile{SectionReader: io.NewSectionReader(z.source, offset, size)}, nil
	}
	content, err := z.Open(packName)
	if err != nil {
		return nil, err
	}
	defer content.Close()
	file, err := spool.New()
	if err != nil {
		return nil, err
	}
	if _, err := io.Copy(file, content); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return &packFile{io.NewSectionReader(file, 0, size), []io.Closer{file}}, nil
}
