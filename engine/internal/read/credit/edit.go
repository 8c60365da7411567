package credit

import (
	"bytes"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/autocode/autocode/engine/internal/host/fsutil"
	"github.com/autocode/autocode/engine/internal/tree/git"
	"github.com/autocode/autocode/engine/internal/tree/patch"
	"github.com/autocode/autocode/engine/internal/tree/source"
	"github.com/autocode/autocode/events"
)

// A Mark is the hash of a fact, such as that a line was added to a path.
type Mark uint64

// MarkOf hashes some words, without their white space.
func MarkOf(words ...string) Mark {
	const basis, prime = 14695981039346656037, 1099511628211 // FNV-1a
	sum := Mark(basis)
	for _, word := range words {
		for n := range len(word) {
			if word[n] > ' ' {
				sum = (sum ^ Mark(word[n])) * prime
			}
		}
		sum *= prime
	}
	return sum
}

// and is the mark of two facts together.
func (m Mark) and(other Mark) Mark { return (m<<21|m>>43)*0x9e3779b97f4a7c15 ^ other }

// Line is a line that was added or removed.
type Line struct {
	// Text is its mark, and Around that of the lines before and after it.
	Text, Around Mark
	// Letters counts its letters and digits.
	Letters int
}

// Edit is what a call or a commit did to one file. A line that only moved, or changed its white space, is neither added nor removed.
type Edit struct {
	// OldPath is empty for a new file.
	Path, OldPath fsutil.Path
	// Result is the mark of all the new content.
	Result         Mark
	Added, Removed []Line
}

// maxSize is the size of the largest file that is compared by lines.
const maxSize = 4 << 20

var deleted = MarkOf("deleted")

// OfPatch describes what a commit did to a file.
func OfPatch(p git.FilePatch) Edit {
	edit := Edit{Path: fsutil.Path(p.Path), OldPath: fsutil.Path(p.OldPath), Result: MarkOf(p.Blob)}
	if p.Blob != "" && strings.Trim(p.Blob, "0") == "" {
		edit.Result = deleted
	}
	var before, after side
	for _, line := range p.Lines {
		text := lineOf(line[1:])
		if line[0] != '+' {
			before.add(text, line[0] == '-')
		}
		if line[0] != '-' {
			after.add(text, line[0] == '+')
		}
	}
	edit.Added, edit.Removed = after.beyond(before), before.beyond(after)
	return edit
}

// OfChange describes a change between two stored trees.
func OfChange(store source.Reader, format events.ObjectFormat, change source.Change) (Edit, error) {
	edit := Edit{Path: fsutil.Path(change.Path), Result: deleted}
	if change.Old.IsFile() {
		edit.OldPath = edit.Path
	}
	if change.New.IsFile() {
		id, err := git.BlobID(store, format, change.New.Ref)
		if err != nil {
			return edit, err
		}
		edit.Result = MarkOf(id)
	}
	old, err := textOf(store, change.Old)
	if err != nil {
		return edit, err
	}
	now, err := textOf(store, change.New)
	from, to := differingLines(old, now)
	before, after := sideOf(from), sideOf(to)
	for _, part := range patch.Compare(from, to) {
		for n := part.Start; n < part.End; n++ {
			before.changed = append(before.changed, n)
		}
		for n := part.ReplStart; n < part.ReplEnd; n++ {
			after.changed = append(after.changed, n)
		}
	}
	edit.Added, edit.Removed = after.beyond(before), before.beyond(after)
	return edit, err
}

// textOf returns a file's content. One that is binary or large has only the line that Git LFS would commit for it.
func textOf(store source.Reader, file events.TreeEntry) ([]byte, error) {
	if !file.IsFile() {
		return nil, nil
	}
	if file.Ref.Size <= maxSize {
		if content, err := store.Read(file.Ref); bytes.IndexByte(content, 0) < 0 {
			return content, err
		}
	}
	return []byte("oid sha256:" + file.Ref.SHA256.String()), nil
}

// differingLines returns two versions' lines from the last that they share at their start to the first that they share at their end.
func differingLines(old, now []byte) (from, to []string) {
	head, tail, shorter := 0, 0, min(len(old), len(now))
	for head < shorter && old[head] == now[head] {
		head++
	}
	head = bytes.LastIndexByte(old[:head], '\n') + 1
	for tail < shorter-head && old[len(old)-1-tail] == now[len(now)-1-tail] {
		tail++
	}
	head = bytes.LastIndexByte(old[:max(head-1, 0)], '\n') + 1
	shared := old[len(old)-tail:]
	for range 2 { // The first line end may be that of a line which differs.
		_, shared, _ = bytes.Cut(shared, []byte("\n"))
	}
	lines := func(text []byte) []string {
		return slices.Collect(strings.Lines(string(text[head : len(text)-len(shared)])))
	}
	return lines(old), lines(now)
}

// A side is the lines of one version, or those around its changes, and the indexes of the ones that the other version lacks.
type side struct {
	lines   []Line
	changed []int
}

func sideOf(text []string) (s side) {
	for _, line := range text {
		s.add(lineOf(line), false)
	}
	return s
}

func lineOf(text string) Line {
	line := Line{Text: MarkOf(text)}
	for n := range len(text) {
		if c := text[n]; c|0x20 >= 'a' && c|0x20 <= 'z' || c >= '0' && c <= '9' || c >= utf8.RuneSelf {
			line.Letters++
		}
	}
	return line
}

func (s *side) add(line Line, changed bool) {
	if changed {
		s.changed = append(s.changed, len(s.lines))
	}
	s.lines = append(s.lines, line)
}

// beyond returns the changed lines that the other side's do not make up for.
func (s side) beyond(other side) (lines []Line) {
	moved := map[Mark]int{}
	for _, n := range other.changed {
		moved[other.lines[n].Text]++
	}
	for _, n := range s.changed {
		line := s.lines[n]
		if moved[line.Text] > 0 {
			moved[line.Text]--
			continue
		}
		if n > 0 {
			line.Around = s.lines[n-1].Text
		}
		if n+1 < len(s.lines) {
			line.Around = line.Around.and(s.lines[n+1].Text)
		}
		lines = append(lines, line)
	}
	return lines
}

// telling returns the lines by which an edit is known: those that it added, or else those that it
// removed. Lines with no letter count only where there are no others.
func (e Edit) telling() (lines []Line, added bool) {
	for n, all := range [][]Line{e.Added, e.Removed} {
		if lines = slices.DeleteFunc(slices.Clone(all), func(line Line) bool { return line.Letters == 0 }); len(lines) > 0 {
			return lines, n == 0
		}
	}
	if len(e.Added) > 0 {
		return e.Added, true
	}
	return e.Removed, false
}

// PathMark is among the marks of each call that changed a path.
func PathMark(path string) Mark { return MarkOf("path", path) }

// Marks lists what an index must hold of a call's edit, so that a commit's [Commit.Wanted] finds it.
func (e Edit) Marks() []Mark {
	path := PathMark(string(e.Path))
	lines, added := e.telling()
	marks := []Mark{path, path.and(e.Result)}
	if len(lines) == 0 {
		marks = append(marks, path.and(noLines))
	}
	for _, line := range lines {
		marks = append(marks, lineMark(path, line, added))
	}
	if e.OldPath == "" {
		marks = append(marks, e.samples()...)
	}
	return marks
}

// MovedFrom gives the marks that lead to the calls which wrote the lines that one call moved between its files.
func MovedFrom(edits []Edit, want func(Mark)) {
	if len(edits) < 2 {
		return
	}
	removed := removedBy(edits)
	for at, edit := range edits {
		for _, line := range edit.Added {
			if from, found := removed[line.Text]; found && from != several && from != at && line.Letters > 0 {
				want(lineMark(PathMark(string(edits[from].Path)), line, true))
			}
		}
	}
}

var noLines = MarkOf("no lines")

func lineMark(path Mark, line Line, added bool) Mark {
	if added {
		return path.and(line.Text)
	}
	return path.and(^line.Text)
}

// samples stand for a new file under any name. Two files with half their lines in common are likely to share one.
func (e Edit) samples() (marks []Mark) {
	const most = 16
	for _, line := range e.Added {
		if line.Letters > 0 {
			marks = append(marks, line.Text.and(line.Around))
		}
	}
	slices.Sort(marks)
	return marks[:min(len(marks), most)]
}
