package isolation

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/autocode/autocode/engine/internal/host/fsutil"
)

// delimiters end a path in a command or in a variable.
const delimiters = " \t\r\n\"'`:;,=|&<>()[]{}*?$"

// maxPath is longer than any path that the system follows.
const maxPath = 4096

// A mention is an absolute path in a text.
type mention struct {
	start, end int
	// path is text[start:end], with the home folder spelt out.
	path string
}

// mentions finds the absolute paths in a text. A path ends at a delimiter, but for those within one of the known folders' names.
func mentions(text, home string, known []string) (found []mention) {
	for at := 0; at < len(text); at++ {
		prefix, length := "", 0
		for _, spelling := range []string{"~/", "$HOME/", "${HOME}/"} {
			if strings.HasPrefix(text[at:], spelling) && home != "" {
				prefix, length = strings.TrimSuffix(home, "/"), len(spelling)-1
			}
		}
		if length == 0 && text[at] != '/' || !beginsPath(text[:at], text[at:]) {
			continue
		}
		rest, whole := text[at+length:], 0
		for _, dir := range known {
			if tail, ok := strings.CutPrefix(dir, prefix); ok && strings.HasPrefix(rest, tail) {
				whole = max(whole, len(tail))
			}
		}
		if n := strings.IndexAny(rest[whole:], delimiters); n >= 0 {
			rest = rest[:whole+n]
		}
		if len(rest) < maxPath {
			found = append(found, mention{at, at + length + len(rest), prefix + rest})
		}
		at += length + len(rest)
	}
	return found
}

// beginsPath reports whether a path can begin between two parts of a text, as it does after -I or file:// but not in a URL.
func beginsPath(before, after string) bool {
	if strings.HasPrefix(after, "//") {
		return false
	}
	before = before[max(0, len(before)-len(`file://""`)):] // No more than that decides it.
	start := strings.LastIndexAny(before, delimiters) + 1
	word, before := before[start:], before[:start]
	switch {
	case word == "//":
		return strings.HasSuffix(before, "file:")
	case word != "":
		return len(word) == 2 && word[0] == '-' && !strings.HasSuffix(before, "$")
	}
	// After these, the path goes on from an expansion or a pattern, as in "$PWD"/src.
	if quoted := strings.TrimRight(before, `"'`); quoted != before {
		return quoted == "" || strings.ContainsAny(quoted[len(quoted)-1:], " \t\n=:,([{") || strings.HasSuffix(quoted[:len(quoted)-1], "-")
	}
	return before == "" || !strings.ContainsAny(before[len(before)-1:], ")}]*?")
}

func pathsIn(text, home string) (paths []string) {
	for _, found := range mentions(text, home, nil) {
		paths = append(paths, filepath.Clean(found.path))
	}
	return paths
}

// pointers returns the values of the variables that can lead a command somewhere.
func pointers(env []string) (values []string) {
	for _, variable := range env {
		if name, value, _ := strings.Cut(variable, "="); !slices.Contains([]string{"PWD", "OLDPWD", "_"}, name) {
			values = append(values, value)
		}
	}
	return values
}

// relocate returns a text with the paths that lead into an original, also through a link, led into the
// workspace. Move is asked about each, with the path that it leads to, and may keep it as it is.
func (p places) relocate(text, home string, move func(path, original string) bool) string {
	for _, found := range slices.Backward(mentions(text, home, slices.Concat(p.originals, p.allowed, []string{p.workspace}))) {
		path := filepath.Clean(found.path)
		original := p.originalOf(path)
		if original == "" && !slices.ContainsFunc(p.allowed, func(dir string) bool { return strings.HasPrefix(path+"/", dir+"/") }) {
			path = resolved(path)
			original = p.originalOf(path)
		}
		if original != "" && move(path, original) {
			if path = p.moved(path, original); strings.HasSuffix(found.path, "/") {
				path += "/"
			}
			text = text[:found.start] + path + text[found.end:]
		}
	}
	return text
}

// matches is filepath.Glob below a folder whose own name is no pattern.
func matches(dir, pattern string) (paths []string) {
	names, _ := fs.Glob(os.DirFS(dir), pattern) // The patterns are constants.
	for _, name := range names {
		paths = append(paths, filepath.Join(dir, name))
	}
	return paths
}

// resolved follows the links in as much of an absolute path as exists. Any other path stays as it is.
func resolved(path string) string {
	if !filepath.IsAbs(path) {
		return path
	}
	followed, _ := fsutil.Resolve(path) // It fails only to find the current folder.
	return followed
}
