package patch

import (
	"slices"
	"sort"

	"github.com/aymanbagabas/go-udiff/lcs"
)

// exactUpTo is the number of changed lines at which the library stops searching and replaces all that is left.
const exactUpTo = 100

// Compare returns the edits that turn one list of lines into another. Where there are too many
// for the library, it is given the stretches between lines that plainly stayed, one at a time.
func Compare(from, to []string) []lcs.Diff {
	edits := lcs.DiffLines(from, to)
	changed := 0
	for _, edit := range edits {
		changed += edit.End - edit.Start + edit.ReplEnd - edit.ReplStart
	}
	if changed <= exactUpTo || len(from) == 0 || len(to) == 0 {
		return edits
	}
	edits = nil
	var start pair
	for _, end := range append(anchors(from, to), pair{len(from), len(to)}) {
		if a, b := from[start.from:end.from], to[start.to:end.to]; !slices.Equal(a, b) {
			for _, edit := range lcs.DiffLines(a, b) {
				edits = append(edits, lcs.Diff{
					Start: start.from + edit.Start, End: start.from + edit.End,
					ReplStart: start.to + edit.ReplStart, ReplEnd: start.to + edit.ReplEnd,
				})
			}
		}
		start = pair{end.from + 1, end.to + 1}
	}
	return edits
}

// pair is a line's index on each side.
type pair struct{ from, to int }

// anchors returns the longest series of lines that occur once on each side and keep their order.
func anchors(from, to []string) []pair {
	inFrom, inTo := uniqueLines(from), uniqueLines(to)
	type link struct {
		pair
		previous *link
	}
	var ends []*link // ends[n] closes the series of n+1 lines that ends earliest
	for i, line := range from {
		j, common := inTo[line]
		if !common || j < 0 || inFrom[line] < 0 {
			continue
		}
		n := sort.Search(len(ends), func(n int) bool { return ends[n].to > j })
		if n == len(ends) {
			ends = append(ends, nil)
		}
		ends[n] = &link{pair: pair{i, j}}
		if n > 0 {
			ends[n].previous = ends[n-1]
		}
	}
	series := make([]pair, len(ends))
	for n := len(ends) - 1; n >= 0; n-- {
		series[n] = ends[n].pair
		if n > 0 {
			ends[n-1] = ends[n].previous
		}
	}
	return series
}

// uniqueLines maps each line to its index, or to -1 if it is repeated.
func uniqueLines(lines []string) map[string]int {
	index := map[string]int{}
	for i, line := range lines {
		if _, seen := index[line]; seen {
			i = -1
		}
		index[line] = i
	}
	return index
}
