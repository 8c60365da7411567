package spelling

import (
	"fmt"
	"strings"

	"github.com/agnivade/levenshtein"
)

// Nearest returns the known word that is nearest to a misspelt one, or "" if none is near.
func Nearest[T ~string](word T, known []T) (nearest T) {
	least := max(2, len(word)/3) + 1
	for _, name := range known {
		if distance := levenshtein.ComputeDistance(strings.ToLower(string(word)), string(name)); distance < least {
			nearest, least = name, distance
		}
	}
	return nearest
}

// Unknown is the error for a word that is not among the known ones. It suggests the nearest, or else lists them.
func Unknown[T ~string](what string, word T, known []T) error {
	if nearest := Nearest(word, known); nearest != "" {
		return fmt.Errorf("unknown %s %q; did you mean %q?", what, word, nearest)
	}
	var names []string
	for _, name := range known {
		names = append(names, string(name))
	}
	return fmt.Errorf("unknown %s %q; use one of %s", what, word, strings.Join(names, ", "))
}
