package worktree

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/autocode/autocode/engine/internal/tree/source"
	"github.com/autocode/autocode/events"
	"github.com/autocode/autocode/refusal"
)

// Skipped is a file or directory that a lenient workspace could not capture.
type Skipped struct {
	// Path has slashes and is relative to the workspace. A directory ends in a slash.
	Path string
	// Why is the cause, for a person to read.
	Why string
}

// Skipped returns, in order, what the last Capture or Compare had to leave out. It is empty unless the selection is lenient.
func (w *Worktree) Skipped() []Skipped {
	w.mu.Lock()
	defer w.mu.Unlock()
	return slices.Clone(w.skipped)
}

// Outputs returns, in order, the paths at which the last Capture or Compare found the selection's NeverFiles.
func (w *Worktree) Outputs() []string {
	w.mu.Lock()
	defer w.mu.Unlock()
	return slices.Clone(w.outputs)
}

// omission is an item that a scan leaves out. It has no cause if it is one of our outputs.
type omission struct {
	place
	cause error
}

func (s *scan) omit(o omission) {
	s.omittedMu.Lock()
	defer s.omittedMu.Unlock()
	s.omitted = append(s.omitted, o)
}

// survive takes an error that concerns one item only. A lenient scan skips the item, and any other returns the error.
func (s *scan) survive(at place, err error) error {
	if err == nil || !s.selection.Lenient || at.item == nil {
		return err
	}
	s.omit(omission{at, err})
	return nil
}

// dropOmitted takes the omitted items out of the selection. No other goroutine may be at work.
func (s *scan) dropOmitted() {
	for _, o := range s.omitted {
		o.selected = false
	}
}

// reportOmitted sets what Skipped and Outputs return.
func (s *scan) reportOmitted() {
	s.skipped, s.outputs = nil, nil
	for _, o := range s.omitted {
		path := o.dir.markedPathOf(o.item)
		if o.cause == nil {
			s.outputs = append(s.outputs, path)
		} else {
			s.skipped = append(s.skipped, Skipped{path, why(o.cause)})
		}
	}
	slices.Sort(s.outputs)
	slices.SortStableFunc(s.skipped, func(a, b Skipped) int { return strings.Compare(a.Path, b.Path) })
	s.skipped = slices.CompactFunc(s.skipped, func(a, b Skipped) bool { return a.Path == b.Path })
}

// why shortens an error to its cause, without the path and the advice.
func why(err error) string {
	if errno, found := errors.AsType[unix.Errno](err); found {
		return errno.Error()
	}
	if errors.Is(err, errKeepsChanging) {
		return errKeepsChanging.Error()
	}
	if refused := refusal.As(err); refused != nil {
		return "it is " + strings.TrimSuffix(refused.Message[max(0, strings.LastIndex(refused.Message, "past the limit")):], ".")
	}
	return err.Error()
}

func (w *Worktree) tooLarge(path string) error {
	if w.maxFile == events.MaxFileSize {
		return source.PastLimit(path, source.FileLimit)
	}
	return source.PastLimit(path, fmt.Sprintf("%d bytes for one file", w.maxFile))
}

// fileID tells a file from every other, whatever its names are.
type fileID struct {
	inode  uint64
	device uint32
}

func (w *Worktree) isOutput(st status) bool {
	return slices.Contains(w.neverFiles, st.id()) && isRegular(st.kind())
}
