package shell

import (
	"regexp"
	"slices"
	"strings"
	"sync"
)

const (
	// readingPrograms write no file, whatever their arguments are.
	readingPrograms = ` basename cat cd cmp column comm cut date df diff dirname du echo egrep false fgrep grep head hexdump id jq ls md5sum nl od ` +
		`printenv printf ps pwd readlink realpath rev seq sha1sum sha256sum shasum sleep stat strings tac tail test tr true type uname wc which whoami [ `
	// readingGit are the subcommands of Git that change no working file.
	readingGit = ` blame cat-file describe diff grep log ls-files ls-tree merge-base rev-list rev-parse shortlog show status `
)

// printsLines matches the scripts with which agents page through a file.
var printsLines = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^([0-9$]+(,[0-9$]+)?p;? *)+$`) })

// OnlyReads reports whether a line is made only of programs that are known to write no file, with no redirection to one.
func OnlyReads(line string) bool {
	commands := Commands(line)
	return len(commands) > 0 && !slices.ContainsFunc(commands, func(c Command) bool { return len(c.Writes) > 0 || !c.programOnlyReads() })
}

func (c Command) programOnlyReads() bool {
	// A program that is named by its path may be the project's own.
	program, args := c.Args[0], c.Args[1:]
	among := func(words, word string) bool {
		return word != "" && !strings.Contains(word, " ") && strings.Contains(words, " "+word+" ")
	}
	lacks := func(prefixes ...string) bool {
		return !slices.ContainsFunc(args, func(arg string) bool {
			return arg == Unknown || slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(arg, prefix) })
		})
	}
	switch program {
	case "git":
		return len(c.Git()) > 0 && among(readingGit, c.Git()[0]) && lacks("--output", "-O", "--open-files")
	case "find":
		return lacks("-delete", "-exec", "-ok", "-fprint", "-fls")
	case "rg":
		return lacks("--pre")
	case "sort", "tree":
		return lacks("--o") && !slices.ContainsFunc(args, func(arg string) bool { return strings.HasPrefix(arg, "-") && strings.Contains(arg, "o") })
	case "uniq":
		return !slices.ContainsFunc(args, func(arg string) bool { return !strings.HasPrefix(arg, "-") })
	case "sed":
		return len(args) >= 2 && args[0] == "-n" && printsLines().MatchString(args[1]) && lacks("-i", "--", "-e", "-f")
	}
	return among(readingPrograms, program)
}
