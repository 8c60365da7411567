package credit

import (
	"slices"
	"strings"
	"testing"
)

// Leaving out the lines that two versions share at their ends loses no change, and keeps each change's neighbours.
func FuzzDifferingLines(f *testing.F) {
	f.Add("a\nb\nc\nd\ne\n", "a\nb\nx\nd\ne\n")
	f.Add("a\na\na\n", "a\na\na\na\n")
	f.Add("a\nb", "a\nb\nc")
	f.Add("x\nab\nc\nd\n", "x\nb\nc\nd\n")
	f.Add("", "a\n")
	f.Fuzz(func(t *testing.T, old, now string) {
		from, to := differingLines([]byte(old), []byte(now))
		all, allNow := slices.Collect(strings.Lines(old)), slices.Collect(strings.Lines(now))
		for head := range len(all) - len(from) + 1 {
			tail := all[head+len(from):]
			if !slices.Equal(all[head:head+len(from)], from) || !slices.Equal(slices.Concat(all[:head], to, tail), allNow) {
				continue
			}
			before := head == 0 || len(from) > 0 && len(to) > 0 && from[0] == to[0]
			if before && (len(tail) == 0 || len(from) > 0 && len(to) > 0 && from[len(from)-1] == to[len(to)-1]) {
				return
			}
		}
		t.Errorf("%q and %q give %q and %q", old, now, from, to)
	})
}
