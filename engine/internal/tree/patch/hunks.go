package patch

import (
	"fmt"
	"slices"
	"strings"
)

const contextLines = 3

// hunks writes the unified difference of two texts. The library's own writer takes time quadratic in the edits.
func (w *writer) hunks(before, after string) {
	from, to := slices.Collect(strings.Lines(before)), slices.Collect(strings.Lines(after))
	for edits := Compare(from, to); len(edits) > 0; {
		n := 1
		for n < len(edits) && edits[n].Start-edits[n-1].End <= 2*contextLines {
			n++
		}
		first, last := edits[0], edits[n-1]
		lead, trail := min(contextLines, first.Start), min(contextLines, len(from)-last.End)
		fmt.Fprintf(w.out, "@@ -%s +%s @@\n",
			lineRange(first.Start-lead, last.End+trail), lineRange(first.ReplStart-lead, last.ReplEnd+trail))
		done := first.Start - lead
		for _, edit := range edits[:n] {
			w.lines(' ', from[done:edit.Start])
			w.lines('-', from[edit.Start:edit.End])
			w.lines('+', to[edit.ReplStart:edit.ReplEnd])
			w.stat.Removed += edit.End - edit.Start
			w.stat.Added += edit.ReplEnd - edit.ReplStart
			done = edit.End
		}
		w.lines(' ', from[done:done+trail])
		edits = edits[n:]
	}
}

func lineRange(start, end int) string {
	switch end - start {
	case 0:
		return fmt.Sprintf("%d,0", start)
	case 1:
		return fmt.Sprint(end)
	}
	return fmt.Sprintf("%d,%d", start+1, end-start)
}

func (w *writer) lines(sign byte, lines []string) {
	for _, line := range lines {
		_ = w.out.WriteByte(sign)
		_, _ = w.out.WriteString(line)
		if !strings.HasSuffix(line, "\n") {
			_, _ = w.out.WriteString("\n\\ No newline at end of file\n")
		}
	}
}
