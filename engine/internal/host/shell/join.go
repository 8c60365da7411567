package shell

import (
	"regexp"
	"strings"
	"sync"

	"mvdan.cc/sh/v3/syntax"
)

// A leading = is an expansion in zsh.
var bare = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[\pL\pN_@%+:,./-][\pL\pN_@%+:,./=#-]*$`) })

// Join returns a command line that a person can paste to run argv. Only what needs quotes gets them.
func Join(argv []string) string {
	words := make([]string, len(argv))
	for i, arg := range argv {
		// The first word alone can be taken for an assignment or a keyword.
		special := i == 0 && (strings.Contains(arg, "=") || syntax.IsKeyword(arg) || arg == "elif")
		if bare().MatchString(arg) && !special {
			words[i] = arg
		} else if escaped, err := syntax.Quote(arg, syntax.LangBash); err == nil && strings.HasPrefix(escaped, "$'") {
			words[i] = escaped // control characters survive neither a terminal nor a paste
		} else {
			words[i] = "'" + strings.ReplaceAll(arg, "'", `'\''`) + "'"
		}
	}
	return strings.Join(words, " ")
}
