package archive

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/autocode/autocode/engine/internal/host/fsutil"
	"github.com/autocode/autocode/engine/internal/host/text"
	"github.com/autocode/autocode/engine/internal/tree/git"
	"github.com/autocode/autocode/events"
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
	if dir, id := FindRepository(ctx, revision, folders); dir != "" {
		return git.OpenRevision(ctx, dir, id)
	}
	return nil, ctx.Err()
}
