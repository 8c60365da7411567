package ignore

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// List is a sequence of patterns, of which the last that matches decides.
type List []pattern

type pattern struct {
	segments []segment
	negated  bool
	dirOnly  bool
	// anchored patterns match the whole path, and others only its last name.
	anchored bool
}

// Parse reads an ignore file. A malformed line matches nothing, as in Git.
func Parse(text string) List {
	var list List
	for line := range strings.SplitSeq(AsGitReads(text), "\n") {
		line, _, _ = strings.Cut(strings.TrimSuffix(line, "\r"), "\x00")
		if p, err := parsePattern(line); err == nil {
			list = append(list, p)
		}
	}
	return list
}

// Compile reads patterns that a person gave one by one. It rejects any that could never match.
func Compile(patterns []string) (List, error) {
	list := make(List, len(patterns))
	for i, text := range patterns {
		var err error
		if list[i], err = parsePattern(text); err != nil {
			return nil, fmt.Errorf("the glob %q %w", text, err)
		}
	}
	return list, nil
}

func parsePattern(text string) (p pattern, err error) {
	if strings.HasPrefix(text, "#") {
		return p, errors.New(`is a comment; write \# to match a name that starts with #`)
	}
	text, p.negated = strings.CutPrefix(trimSpaces(text), "!")
	text, p.dirOnly = strings.CutSuffix(text, "/")
	p.anchored = strings.Contains(text, "/")
	if p.segments, err = parseSegments(strings.TrimPrefix(text, "/")); err != nil {
		return p, err
	}
	// A final ** stands for one name or more.
	if last := len(p.segments) - 1; p.anchored && p.segments[last].anyDepth {
		p.segments = slices.Insert(p.segments, last, segment{tokens: []token{{star: true}}})
	}
	return p, nil
}

// trimSpaces drops the trailing spaces that no backslash protects.
func trimSpaces(text string) string {
	trimmed := strings.TrimRight(text, " ")
	backslashes := len(trimmed) - len(strings.TrimRight(trimmed, `\`))
	return text[:min(len(text), len(trimmed)+backslashes%2)]
}

// Match judges a path with slashes, relative to the list's directory. If no
// pattern matches, decided is false and a list of lower rank has its say.
func (l List) Match(path string, isDir bool) (matched, decided bool) {
	name := path[strings.LastIndexByte(path, '/')+1:]
	for i := len(l) - 1; i >= 0; i-- {
		p := &l[i]
		if p.dirOnly && !isDir {
			continue
		}
		// The last name rules out most paths, so it goes first.
		if last := &p.segments[len(p.segments)-1]; (last.anyDepth || last.match(name)) && (!p.anchored || matchPath(p.segments, path)) {
			return !p.negated, true
		}
	}
	return false, false
}

// Reaches reports whether the list might match something below a directory.
func (l List) Reaches(dir string) bool {
	return slices.ContainsFunc(l, func(p pattern) bool { return !p.negated && p.reaches(dir) })
}

// DependsOn reports whether what the list matches below a directory may depend on the directory's path.
func (l List) DependsOn(dir string) bool {
	return slices.ContainsFunc(l, func(p pattern) bool { return p.anchored && p.reaches(dir) })
}

func (p pattern) reaches(dir string) bool {
	if !p.anchored {
		return true
	}
	rest := p.segments
	for name := range strings.SplitSeq(dir, "/") {
		if rest[0].anyDepth {
			return true
		}
		if len(rest) == 1 || !rest[0].match(name) {
			return false
		}
		rest = rest[1:]
	}
	return true
}

// matchPath needs to return only to the latest **: whatever an earlier one could absorb, so can that.
func matchPath(segments []segment, path string) bool {
	next, at := 0, 0
	retryNext, retryAt := -1, 0
	for at <= len(path) {
		name, _, _ := strings.Cut(path[at:], "/")
		switch {
		case next < len(segments) && segments[next].anyDepth:
			next++
			retryNext, retryAt = next, at
		case next < len(segments) && segments[next].match(name):
			next, at = next+1, at+len(name)+1
		case retryNext >= 0:
			skipped, _, _ := strings.Cut(path[retryAt:], "/")
			retryAt += len(skipped) + 1
			next, at = retryNext, retryAt
		default:
			return false
		}
	}
	return !slices.ContainsFunc(segments[next:], func(s segment) bool { return !s.anyDepth })
}

// AsGitReads drops the UTF-8 byte-order mark from one of Git's own files. Git decodes nothing
// else in them, and a file that we decoded further would ignore paths that Git does not.
func AsGitReads(file string) string { return strings.TrimPrefix(file, "\ufeff") }
