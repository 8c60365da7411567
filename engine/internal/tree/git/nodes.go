package git

import (
	"context"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/autocode/autocode/events"
)

// RebuildNodes hands put the commit object, and each directory as a source has it, of HEAD and of
// the revision that HEAD was when a run began. It finds what it can: only put's error is returned.
func RebuildNodes(ctx context.Context, dir string, began time.Time, put func([]byte) (events.Ref, error)) error {
	if !IsRepository(dir) {
		return nil
	}
	ask := func(args ...string) string {
		output, _ := unfiltered(ctx, dir, args...).Output()
		return string(output)
	}
	revisions := strings.Fields(ask("rev-list", "-1", "HEAD", "--") + ask("rev-list", "-2", "--before="+began.Format(time.RFC3339), "HEAD", "--"))
	slices.Sort(revisions)
	blobs := &blobReader{dir: dir}
	defer blobs.close()
	refs := map[string]events.Ref{}
	for _, revision := range slices.Compact(revisions) {
		var files []events.TreeEntry
		for line := range strings.SplitSeq(ask("ls-tree", "-r", "-z", "--full-tree", revision), "\x00") {
			about, path, _ := strings.Cut(line, "\t")
			mode, id, isBlob := strings.Cut(about, " blob ")
			if _, known := refs[id]; isBlob && !known {
				refs[id], _ = blobs.read(ctx, id, func(io.Reader) error { return nil }) // A damaged one makes nodes that nobody asks for.
			}
			if isBlob {
				files = append(files, events.TreeEntry{Name: path, Kind: kinds[mode], Ref: refs[id]})
			}
		}
		if _, err := putNodes(files, put); err != nil {
			return err
		}
		if _, err := put([]byte(ask("cat-file", "commit", revision))); err != nil {
			return err
		}
	}
	return nil
}

// putNodes stores the directory that holds files, whose names are paths within it.
func putNodes(files []events.TreeEntry, put func([]byte) (events.Ref, error)) (events.Ref, error) {
	var tree events.Tree
	below := map[string][]events.TreeEntry{}
	for _, file := range files {
		if name, rest, deeper := strings.Cut(file.Name, "/"); deeper {
			file.Name = rest
			below[name] = append(below[name], file)
		} else {
			tree = append(tree, file)
		}
	}
	for name, files := range below {
		ref, err := putNodes(files, put)
		if err != nil {
			return ref, err
		}
		tree = append(tree, events.TreeEntry{Name: name, Kind: events.Directory, Ref: ref})
	}
	slices.SortFunc(tree, func(a, b events.TreeEntry) int { return strings.Compare(a.Name, b.Name) })
	return put(tree.Encode())
}
