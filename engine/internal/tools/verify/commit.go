package verify

import (
	"context"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/autocode/autocode/engine/internal/host/fsutil"
	"github.com/autocode/autocode/engine/internal/host/shell"
	"github.com/autocode/autocode/engine/internal/read/history"
	"github.com/autocode/autocode/engine/internal/run/rundir"
	"github.com/autocode/autocode/engine/internal/tree/git"
	"github.com/autocode/autocode/engine/internal/tree/source"
	"github.com/autocode/autocode/events"
	"github.com/autocode/autocode/refusal"
)

// Commit refuses a history, whose payloads are verified, unless its final tree is that of a revision in the
// repository around dir. It returns the commit, and those of its paths that no replay of the history can have.
func Commit(ctx context.Context, h *history.History, dir, revision string) (id events.CommitID, uncovered []string, err error) {
	top, below, err := locate(dir)
	if err != nil {
		return "", nil, err
	}
	if id, err = git.ResolveCommit(ctx, top, revision); err != nil {
		return "", nil, fmt.Errorf("--commit: %w", err)
	}
	tree := string(id)
	if h.Created().Git == nil && below != "." { // The workspace was one folder of the repository.
		tree += ":" + below
	}
	final, byProducts, err := finalTree(h)
	if err != nil {
		return id, nil, err
	}
	mismatch, err := git.MismatchWith(ctx, top, tree, h.Store(), final)
	if err != nil {
		return id, nil, err
	}
	excluded, err := source.NewGlobs(h.Created().Policy.Exclude)
	if err != nil {
		return id, nil, err
	}
	var unrecorded []string
	for _, name := range mismatch.OnlyInGit {
		switch {
		case strings.HasPrefix(name, rundir.Home+"/") || isItself(h, filepath.Join(top, name)) || inRecording(name, mismatch.OnlyInGit), excluded.Match(name):
			uncovered = append(uncovered, name)
		default:
			unrecorded = append(unrecorded, name)
		}
	}
	uncommitted := slices.DeleteFunc(mismatch.OnlyInSource, func(name string) bool { return byProducts[name] })
	return id, append(uncovered, mismatch.Absent...), refuse(h, id, mismatch, uncommitted, unrecorded)
}

func refuse(h *history.History, id events.CommitID, mismatch git.Mismatch, uncommitted, unrecorded []string) error {
	paths := slices.Concat(mismatch.Changed, uncommitted, unrecorded)
	if len(paths) == 0 && len(mismatch.Unfetched) == 0 {
		return nil
	}
	if len(paths) == 0 {
		refused := refusal.New(refusal.Source, "The recording has files of submodules whose commits are not here, so they cannot be compared.")
		refused.Paths = mismatch.Unfetched
		return refused.WithHint("Check out %.12s, and fetch them:\n  git submodule update --init --recursive", id)
	}
	refused := refusal.New(refusal.Source, "The final tree is not that of commit %.12s. Changed: %d. Only in the recording: %d. Only in the commit: %d.",
		id, len(mismatch.Changed), len(uncommitted), len(unrecorded))
	slices.Sort(paths)
	refused.Paths = paths
	return refused.WithHint("Commit exactly what was checked, or record the checks again on the commit. To list the recorded files:\n  %s",
		shell.Join([]string{"autocode", "journal", "ls", h.Given, "end"}))
}

// locate returns the top of the repository around dir, and the path from there to dir's workspace.
func locate(dir string) (top, below string, err error) {
	if dir, err = fsutil.ExistingFolder(dir); err != nil {
		return "", "", err
	}
	workspace, err := rundir.FindWorkspace(dir, "")
	if err != nil {
		return "", "", fmt.Errorf("--commit needs a Git repository, and %s is in none", dir)
	}
	for top = workspace; !git.IsRepository(top); top = filepath.Dir(top) {
		if top == filepath.Dir(top) {
			return "", "", fmt.Errorf("--commit needs a Git repository, and %s is in none", dir)
		}
	}
	below, err = filepath.Rel(top, workspace)
	return top, below, err
}

// finalTree returns the last tree, and the files in it that the last round of checks made. No commit need have those.
func finalTree(h *history.History) (final events.Digest, byProducts map[string]bool, err error) {
	final, last := h.FinalTree(), h.LastRound()
	if last == nil {
		return final, nil, nil
	}
	changes, err := source.Diff(h.Store(), last.Source, last.SourceAfter)
	byProducts = map[string]bool{}
	for _, change := range changes {
		byProducts[change.Path] = change.Old.Kind == 0
	}
	return final, byProducts, err
}

// isItself reports whether a file is the shared recording that is being verified, which cannot hold itself.
func isItself(h *history.History, file string) bool {
	given, err := fsutil.Resolve(h.Given)
	return err == nil && given == file
}

// inRecording reports whether a path is one of a recording's three files, beside the other two. No source holds those.
func inRecording(name string, sorted []string) bool {
	files := []string{history.ManifestName, "events.jsonl", "payloads.pack"}
	return slices.Contains(files, path.Base(name)) && !slices.ContainsFunc(files, func(file string) bool {
		_, found := slices.BinarySearch(sorted, path.Join(path.Dir(name), file))
		return !found
	})
}
