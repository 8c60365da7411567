package secret

import (
	"regexp"
	"slices"
	"strings"
	"sync"
)

var (
	loginURL   = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`://[^\s/:@]*:[^\s/]+@|(?i:[?&;]password=[^\s&;])`) })
	gitSetting = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^GIT_CONFIG_(KEY|VALUE)_\d+$`) })
)

// Scrub returns env without its secrets, and the sorted names of what it removed. A variable goes if it holds a secret by
// its name, a token by its shape or a URL with a password, unless keep names it.
func Scrub(env []string, keep []string) (kept []string, removed []string) {
	shapes := New(nil)
	for _, variable := range env {
		name, value, _ := strings.Cut(variable, "=")
		if longEnough(value) && concernsSecret(wordsOf(name)) || loginURL().MatchString(value) || shapes.Mask(value) != value {
			removed = append(removed, name)
		}
	}
	removed = slices.DeleteFunc(removed, func(name string) bool { return slices.Contains(keep, name) })
	// Git does not start if a setting that this variable counts is missing.
	orphaned := slices.ContainsFunc(removed, gitSetting().MatchString) && !slices.Contains(keep, "GIT_CONFIG_COUNT")

	kept = make([]string, 0, len(env)) // never nil, which to os/exec means the whole environment
	for _, variable := range env {
		name, _, _ := strings.Cut(variable, "=")
		if name == "GIT_CONFIG_COUNT" && orphaned {
			removed = append(removed, name)
		} else if !slices.Contains(removed, name) {
			kept = append(kept, variable)
		}
	}
	slices.Sort(removed)
	return kept, slices.Compact(removed)
}
