package ui

import (
	"fmt"
	"slices"

	"github.com/autocode/autocode/cmd/autocode/internal/term"
	"github.com/autocode/autocode/engine"
)

// DescribeSecrets gives a line for each of the first few places, starting with files, from which the others often quote.
func DescribeSecrets(all []engine.Match) (lines []string) {
	const shown = 10
	var files, others []engine.Match
	for _, secret := range slices.CompactFunc(slices.Clone(all), func(a, b engine.Match) bool { return a.Place == b.Place }) {
		if secret.Part == "file" {
			files = append(files, secret)
		} else {
			others = append(others, secret)
		}
	}
	secrets := slices.Concat(files, others)
	for _, secret := range secrets[:min(len(secrets), shown)] {
		lines = append(lines, fmt.Sprintf("%s, line %d: %s", term.Escape(secret.String()), secret.Line, secret.Text))
	}
	if more := len(secrets) - shown; more > 0 {
		lines = append(lines, fmt.Sprintf("and %d more", more))
	}
	return lines
}
