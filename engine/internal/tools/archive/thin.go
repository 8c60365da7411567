package archive

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/autocode/autocode/engine/internal/host/fsutil"
	"github.com/autocode/autocode/engine/internal/host/text"
	"github.com/autocode/autocode/engine/internal/read/history"
	"github.com/autocode/autocode/engine/internal/tree/git"
	"github.com/autocode/autocode/engine/internal/tree/replica"
	"github.com/autocode/autocode/events"
	"github.com/autocode/autocode/journal"
	"github.com/autocode/autocode/refusal"
)

// thin is what thin.json says.
type thin struct {
	// Commit gives the payloads that the pack leaves out.
	Commit events.CommitID `json:"commit"`
}

// MarkThin says of the recording in dir that it leaves out what a commit gives.
func MarkThin(dir string, commit events.CommitID) error {
	text, err := events.Marshal(thin{commit})
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(dir, thinName), append(text, '\n'), 0o666)
}

// readThin returns no commit for a recording that is whole.
func readThin(files fs.FS) (events.CommitID, error) {
	data, err := readSmall(files, thinName)
	if err != nil || data == nil {
		return "", err
	}
	var file thin
	err = events.Unmarshal(text.Decode(data), &file)
	if err == nil {
		err = file.Commit.Validate()
	}
	if err != nil {
		return "", refusal.New(refusal.Format, "The file %s cannot be read: %v.", thinName, err)
	}
	return file.Commit, nil
}

// FindRepository returns the first repository around one of the folders that has a revision, and that commit. Both are empty if none does.
func FindRepository(ctx context.Context, revision string, folders []string) (dir string, id events.CommitID) {
	var asked []string
	for _, folder := range folders {
		dir, err := fsutil.ExistingFolder(folder)
		if folder == "" || revision == "" || err != nil {
			continue
		}
		for !git.IsRepository(dir) && dir != filepath.Dir(dir) {
			dir = filepath.Dir(dir)
		}
		if !git.IsRepository(dir) || slices.Contains(asked, dir) {
			continue
		}
		asked = append(asked, dir)
		if id, err := git.ResolveCommit(ctx, dir, revision); err == nil {
			return dir, id
		}
	}
	return "", ""
}

// FindCommit opens the revision that [FindRepository] finds. It returns nil if there is none.
func FindCommit(ctx context.Context, revision string, folders []string) (*git.Revision, error) {
	return Opener{}.findCommit(ctx, revision, folders)
}

func (o Opener) findCommit(ctx context.Context, revision string, folders []string) (*git.Revision, error) {
	if o.Hashes == nil {
		o.Hashes = git.Hashes{}
	}
	if dir, id := FindRepository(ctx, revision, folders); dir != "" {
		return o.Hashes.OpenRevision(ctx, dir, id)
	}
	return nil, ctx.Err()
}

// complete returns a pack of all that the commit gives, followed by the thin one's blocks, whose deltas may need those.
func (o Opener) complete(ctx context.Context, files fs.FS, pack *packFile, commit events.CommitID, folders []string) (*packFile, error) {
	// The events are verified first, so that a damaged file is not taken for a missing commit.
	bare, err := history.OpenFS(withPack{files, &packFile{SectionReader: pack.SectionReader}})
	if err != nil {
		return nil, err
	}
	defer bare.Close()
	// A reader's partial clone may lack the old files. One that is named first has just made the file from what it has.
	if dir, _ := FindRepository(ctx, string(commit), folders[:1]); dir != "" && folders[0] == "." {
		if err := git.Fetch(ctx, dir, commit); err != nil {
			return nil, err
		}
	}
	base, err := o.findCommit(ctx, string(commit), folders)
	if base == nil && ctx.Err() == nil {
		refused := refusal.New(refusal.Payload, "This recording is thin: it needs the files of commit %s, which no repository here has.", commit).
			WithHint("Run the command in a clone of the project, after:\n  git fetch origin %s\nOr ask for a file that was shared without --thin.", commit)
		if err != nil {
			refused.Message += "\n" + err.Error()
		}
		return nil, refused
	} else if err != nil {
		return nil, err
	}
	defer base.Close()
	if o.Kept != nil {
		bases := bare.Recording().Pack().Bases()
		base.Entries = slices.DeleteFunc(base.Entries, func(entry events.TreeEntry) bool { return !bases[entry.Ref] && trusted{o.Kept}.has(entry.Ref) })
	}
	file, err := packOf(ctx, base, bare.Events()[:1])
	if err != nil {
		return nil, err
	}
	size, err := appendBlocks(file, pack)
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return &packFile{io.NewSectionReader(file, 0, size), []io.Closer{file}}, nil
}

// packOf returns a temporary file, which has no name, with the pack of a revision. Any events will do.
func packOf(ctx context.Context, base *git.Revision, some []events.Event) (*os.File, error) {
	folder, err := replica.TempDir()
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(folder)
	var payloads []journal.Payload
	for _, entry := range base.Entries {
		payloads = append(payloads, journal.Payload{Ref: entry.Ref})
	}
	dir := filepath.Join(folder, "base")
	base.ReadAhead()
	if _, err := journal.WriteRecording(ctx, dir, some, payloads, base.Open, journal.Options{}); err != nil {
		return nil, err
	}
	return os.OpenFile(filepath.Join(dir, packName), os.O_RDWR, 0)
}

// appendBlocks gives a pack the signature and the blocks of another. Every signature allows the plain blocks that it had.
func appendBlocks(file *os.File, other *packFile) (size int64, err error) {
	const signature = 16
	if _, err := io.Copy(file, io.NewSectionReader(other, 0, signature)); err != nil {
		return 0, err
	}
	if size, err = file.Seek(0, io.SeekEnd); err != nil {
		return 0, err
	}
	added, err := io.Copy(file, io.NewSectionReader(other, signature, other.Size()-signature))
	return size + added, err
}
