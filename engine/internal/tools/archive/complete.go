package archive

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"

	"github.com/autocode/autocode/engine/internal/read/history"
	"github.com/autocode/autocode/engine/internal/tree/git"
	"github.com/autocode/autocode/engine/internal/tree/source"
	"github.com/autocode/autocode/engine/internal/tree/spool"
	"github.com/autocode/autocode/events"
	"github.com/autocode/autocode/journal"
	"github.com/autocode/autocode/refusal"
)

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
	file, err := spool.New()
	if err != nil {
		return nil, err
	}
	var size int64
	if err = o.packCommit(ctx, file, commit, folders, bare.Recording().Pack()); err == nil {
		size, err = appendBlocks(file, pack)
	}
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return &packFile{io.NewSectionReader(file, 0, size), []io.Closer{file}}, nil
}

// packCommit writes a pack of the commit's payloads. It leaves out those that are kept, unless a delta of the thin pack needs them.
func (o Opener) packCommit(ctx context.Context, file *os.File, commit events.CommitID, folders []string, thin *journal.Pack) error {
	dir, id := FindRepository(ctx, string(commit), folders)
	if dir == "" {
		return cmp.Or(ctx.Err(), error(lacksCommit(commit)))
	}
	writer, err := journal.NewPackWriter(file)
	if err != nil {
		return err
	}
	var bases map[events.Ref]bool
	if o.Kept != nil {
		bases = thin.Bases()
	}
	packed := map[events.Ref]bool{source.EmptyRef: true}
	wanted := func(ref events.Ref) bool { return !packed[ref] && (bases[ref] || !trusted{o.Kept}.has(ref)) }
	if o.Hashes == nil {
		o.Hashes = git.Hashes{}
	}
	var unwritten error
	base, err := o.Hashes.OpenRevision(ctx, dir, id, func(ref events.Ref, data []byte) {
		if unwritten == nil && wanted(ref) {
			packed[ref], unwritten = true, writer.Add(ref, bytes.NewReader(data))
		}
	})
	if err != nil {
		refused := lacksCommit(commit)
		refused.Message += "\n" + err.Error()
		return cmp.Or(ctx.Err(), error(refused))
	}
	defer base.Close()
	if unwritten != nil {
		return unwritten
	}
	if err := base.Each(func(entry events.TreeEntry) bool { return wanted(entry.Ref) }, writer.Add); err != nil {
		return err
	}
	return writer.Finish()
}

func lacksCommit(commit events.CommitID) *refusal.Refusal {
	return refusal.New(refusal.Payload, "This recording is thin: it needs the files of commit %s, which no repository here has.", commit).
		WithHint("Run the command in a clone of the project, after:\n  git fetch origin %s\nOr ask for a file that was shared without --thin.", commit)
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
