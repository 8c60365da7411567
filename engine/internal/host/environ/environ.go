package environ

import (
	"slices"
	"strings"
)

// Get returns a variable's value in env, where the last entry wins.
func Get(env []string, name string) string {
	for _, variable := range slices.Backward(env) {
		if value, ok := strings.CutPrefix(variable, name+"="); ok {
			return value
		}
	}
	return ""
}
