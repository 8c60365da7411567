package team

import (
	"regexp"
	"testing"
)

// A recording chooses the text from which its folder is named.
func FuzzPlainName(f *testing.F) {
	for _, text := range []string{"feature/Login", "../../sessions/x", "", "---", "größe", ".lock", "a-very-long-name-of-a-branch-that-goes-on-and-on"} {
		f.Add(text)
	}
	plain := regexp.MustCompile(`\A[a-z0-9]+(-[a-z0-9]+)*\z`)
	f.Fuzz(func(t *testing.T, text string) {
		if name := plainName(text); !plain.MatchString(name) || len(name) > 40 {
			t.Errorf("%q is named %q", text, name)
		}
	})
}
