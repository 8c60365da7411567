package git

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/autocode/autocode/events"
)

// CommitInfo describes a commit.
type CommitInfo struct {
	ID      events.CommitID
	Parents []events.CommitID
	Subject string
	// Time is when it was committed, and Authored when it was first written.
	Time, Authored time.Time
}

// Identity is what stays of a commit through a rebase or a cherry-pick.
type Identity struct {
	authored int64
	subject  string
}

// Identity is the same for a commit and its copies.
func (c CommitInfo) Identity() Identity { return Identity{c.Authored.Unix(), c.Subject} }

// FilePatch is what a commit did to one file.
type FilePatch struct {
	// OldPath is empty for a new file. A deleted file has both paths.
	Path, OldPath string
	// Blob is the id of the new content. It is all zeros for a deleted file, and empty if the content stayed.
	Blob string
	// Lines each begin with +, - or a space, and hold one unchanged line on either side of a change.
	Lines []string
}

// commitOptions make `git log` print the line that parseCommit reads.
var commitOptions = []string{"--no-show-signature", "--no-notes", "--encoding=UTF-8", "--format=%x00%H %ct %at %P%x00%s"}

// patchOptions override all of a user's settings that change how a patch is written.
var patchOptions = []string{
	"--patch", "--unified=1", "--full-index", "--find-renames", "--no-ext-diff", "--no-textconv", "--no-color", "--no-relative",
	"--src-prefix=a/", "--dst-prefix=b/", "--ignore-submodules",
}

// Log visits the commits that some arguments of `git log` select, newest first, and after each the files that it changed. A merge has none.
func Log(ctx context.Context, dir string, selection []string, commit func(CommitInfo), file func(FilePatch)) error {
	args := append([]string{"log", "--root", "--topo-order"}, slices.Concat(commitOptions, patchOptions)...)
	if args = append(args, selection...); !slices.Contains(selection, "--") {
		args = append(args, "--")
	}
	return readPatches(ctx, dir, args, commit, file)
}

// Diff visits the files that differ between two commits.
func Diff(ctx context.Context, dir string, from, to events.CommitID, file func(FilePatch)) error {
	return readPatches(ctx, dir, append(append([]string{"diff-tree", "-r"}, patchOptions...), "--end-of-options", string(from), string(to)), nil, file)
}

func readPatches(ctx context.Context, dir string, args []string, commit func(CommitInfo), file func(FilePatch)) error {
	var complaint bytes.Buffer
	cmd := unfiltered(ctx, dir, append([]string{"-c", "diff.suppressBlankEmpty=false", "-c", "core.quotePath=true"}, args...)...)
	cmd.Stderr = &complaint
	printed, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return explain(err, &complaint)
	}
	return errors.Join(parsePatches(bufio.NewReaderSize(printed, 64<<10), commit, file), explain(cmd.Wait(), &complaint))
}

func parsePatches(printed *bufio.Reader, commit func(CommitInfo), file func(FilePatch)) error {
	var patch FilePatch
	inHunks := false
	flush := func() {
		if patch.Path != "" {
			file(patch)
		}
		patch, inHunks = FilePatch{}, false
	}
	for {
		line, err := printed.ReadString('\n')
		if errors.Is(err, io.EOF) {
			flush()
			return nil
		} else if err != nil {
			return err
		}
		word, rest, _ := strings.Cut(line[:len(line)-1], " ")
		switch {
		case inHunks && strings.IndexByte("+- ", line[0]) >= 0:
			patch.Lines = append(patch.Lines, line)
		case line[0] == 0:
			flush()
			commit(parseCommit(line))
		case word == "diff":
			flush()
			// The two names are equally long, unless lines about a rename follow.
			names := strings.TrimPrefix(rest, "--git ")
			patch.Path = strings.TrimPrefix(unquote(names[:len(names)/2]), "a/")
			patch.OldPath = patch.Path
		case word == "@@":
			inHunks = true
		case word == "new" && strings.HasPrefix(rest, "file "):
			patch.OldPath = ""
		case word == "rename" && strings.HasPrefix(rest, "from "):
			patch.OldPath = unquote(strings.TrimPrefix(rest, "from "))
		case word == "rename":
			patch.Path = unquote(strings.TrimPrefix(rest, "to "))
		case word == "index":
			_, after, _ := strings.Cut(rest, "..")
			patch.Blob, _, _ = strings.Cut(after, " ")
		}
	}
}

func parseCommit(line string) CommitInfo {
	facts, subject, _ := strings.Cut(strings.Trim(line, "\x00\n"), "\x00")
	id, facts, _ := strings.Cut(facts, " ")
	info := CommitInfo{ID: events.CommitID(id), Subject: strings.ToValidUTF8(subject, "?")}
	for _, at := range []*time.Time{&info.Time, &info.Authored} {
		var seconds string
		seconds, facts, _ = strings.Cut(facts, " ")
		unix, _ := strconv.ParseInt(seconds, 10, 64) // A commit with no time counts as very old.
		*at = time.Unix(unix, 0).UTC()
	}
	for parent := range strings.FieldsSeq(facts) {
		info.Parents = append(info.Parents, events.CommitID(parent))
	}
	return info
}

func unquote(path string) string {
	if plain, err := strconv.Unquote(path); err == nil && path[0] == '"' {
		return plain
	}
	return path
}
