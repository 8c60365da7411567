package page

import (
	"strings"
	"unicode/utf8"
)

// longestLine is the most bytes that a diff keeps of one line.
const longestLine = 4000

// shortenLine keeps the part of a long line at which it begins to differ from the most similar of some others.
func shortenLine(line string, others []string) string {
	if len(line) <= longestLine {
		return line
	}
	shared := 0
	for _, other := range others {
		n := 0
		for n < min(len(line), len(other)) && line[n] == other[n] {
			n++
		}
		shared = max(shared, n)
	}
	boundary := func(at int) int {
		for at > 0 && at < len(line) && !utf8.RuneStart(line[at]) {
			at--
		}
		return min(at, len(line))
	}
	from := boundary(max(0, shared-longestLine/4))
	to := boundary(from + longestLine/2)
	short := line[from:to]
	if from > 0 {
		short = "…" + short
	}
	if to < len(line) {
		short += "…"
	}
	return short
}

// counterparts returns the lines of the other sign in the run of changed lines that holds the nth line of a patch.
func counterparts(lines []string, n int) (others []string) {
	const reach = 20
	for _, direction := range []int{-1, 1} {
		for at := n; at >= 0 && at < len(lines) && max(at-n, n-at) <= reach && strings.ContainsAny(lines[at][:1], `+-\`); at += direction {
			if sign := lines[at][0]; sign != lines[n][0] && sign != '\\' {
				others = append(others, lines[at][1:])
			}
		}
	}
	return others
}
