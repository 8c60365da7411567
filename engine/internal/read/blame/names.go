package blame

import (
	"bytes"
	"cmp"
	"hash/crc32"
	"path"
	"path/filepath"
	"slices"

	"github.com/autocode/autocode/engine/internal/host/fsutil"
)

// goneFiles are the paths that calls have changed, and that the workspace no longer has. A file may have had one of them before.
type goneFiles struct {
	// latest are those that were changed last. byName has the others by their last part, so that a moved folder of any size is followed.
	latest []string
	byName map[string][]string
	// lines holds those of the last version of each that was looked at.
	lines map[string]lineSet
}

// mostGone bounds each list of [goneFiles].
const mostGone = 200

func (r *Reader) findGone(calls []*call) {
	r.gone = goneFiles{byName: map[string][]string{}, lines: map[string]lineSet{}}
	for _, each := range slices.Backward(calls) {
		for _, file := range each.paths {
			if all := r.calls[file]; all[len(all)-1] != each || fsutil.Exists(filepath.Join(r.workspace, file)) {
				continue
			}
			if len(r.gone.latest) < mostGone {
				r.gone.latest = append(r.gone.latest, file)
			} else if name := path.Base(file); len(r.gone.byName[name]) < mostGone {
				r.gone.byName[name] = append(r.gone.byName[name], file)
			}
		}
	}
}

// names returns a file's path and those that it had before: the paths that are gone, and whose
// last version has half its lines in common with the file, or with another of those.
func (r *Reader) names(file string, content []byte) ([]string, error) {
	paths, gone := []string{file}, slices.Concat(r.gone.latest, r.gone.byName[path.Base(file)])
	if len(gone) == 0 {
		return paths, nil
	}
	likes := []lineSet{linesOf(content)}
	for n := 0; n < len(paths); n++ {
		if calls := r.calls[paths[n]]; len(calls) > 0 {
			first, err := r.changeBy(calls[0], paths[n])
			if err != nil {
				return nil, err
			}
			content, err := r.content(first.author.Turn, cmp.Or(first.from, first.to))
			if err != nil {
				return nil, err
			}
			likes = append(likes, linesOf(content))
		}
		for _, other := range gone {
			lines, err := r.lastLines(other)
			if err != nil {
				return nil, err
			} else if slices.ContainsFunc(likes, lines.resembles) && !slices.Contains(paths, other) {
				paths = append(paths, other)
			}
		}
		likes = nil
	}
	return paths, nil
}

// lastLines returns those of the last version of a path that is gone.
func (r *Reader) lastLines(file string) (lineSet, error) {
	if lines, known := r.gone.lines[file]; known {
		return lines, nil
	}
	last, err := r.changeBy(r.calls[file][len(r.calls[file])-1], file)
	if err != nil {
		return nil, err
	}
	content, err := r.content(last.author.Turn, cmp.Or(last.to, last.from))
	r.gone.lines[file] = linesOf(content)
	return r.gone.lines[file], err
}

// A lineSet holds the hashes of a file's distinct lines.
type lineSet map[uint32]bool

func linesOf(content []byte) lineSet {
	lines := lineSet{}
	for line := range bytes.Lines(content) {
		if key := withoutSpace(line); key != "" {
			lines[crc32.ChecksumIEEE([]byte(key))] = true
		}
	}
	return lines
}

func (s lineSet) resembles(other lineSet) bool {
	needed := max(1, (max(len(s), len(other))+1)/2)
	mayMiss := len(s) - needed
	for line := range s {
		if other[line] {
			needed--
		} else if mayMiss--; mayMiss < 0 {
			return false
		}
	}
	return needed <= 0
}

func withoutSpace(line []byte) string { return string(bytes.Join(bytes.Fields(line), nil)) }
