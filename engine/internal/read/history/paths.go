package history

import (
	"fmt"
	"strings"

	"github.com/autocode/autocode/engine/internal/tree/source"
)

// MaxPaths keeps a refusal's event far below the limit of a line.
const MaxPaths = 1000

// PathsOf lists the first changed paths, for a refusal.
func PathsOf(changes []source.Change) (paths []string) {
	for _, change := range changes[:min(len(changes), MaxPaths)] {
		paths = append(paths, change.Path)
	}
	return paths
}

// SomePaths names the first few changes, for a sentence.
func SomePaths(changes []source.Change) string {
	const shown = 10
	text := strings.Join(PathsOf(changes[:min(len(changes), shown)]), ", ")
	if len(changes) > shown {
		text += fmt.Sprintf(" and %d more", len(changes)-shown)
	}
	return text
}
