package share

import (
	"slices"
	"strconv"
	"strings"
)

const patchHeader = "diff --git "

// patchLines are how the other lines of one file's patch start.
var patchLines = []string{" ", "+", "-", "@@", `\`, "index ", "new ", "old mode", "deleted file", "similarity", "rename ", "copy ", "Binary files"}

// withoutPatches takes dropped files out of the patches and lists of changes in a text. A reviewer's prompt has both, and `git diff` a patch.
func (r *redactor) withoutPatches(text string) string {
	if len(r.Without) == 0 {
		return text
	}
	var kept strings.Builder
	dropping := false
	for line := range strings.Lines(text) {
		if names, isHeader := strings.CutPrefix(line, patchHeader); isHeader {
			dropping = slices.ContainsFunc(pathsIn(strings.TrimRight(names, "\r\n")), r.drops)
		} else if dropping {
			dropping = slices.ContainsFunc(patchLines, func(start string) bool { return strings.HasPrefix(line, start) })
		}
		if !dropping && !r.listsDropped(line) {
			kept.WriteString(line)
		}
	}
	return kept.String()
}

// listsDropped reads a line such as "added PATH (a remark)".
func (r *redactor) listsDropped(line string) bool {
	change, rest, _ := strings.Cut(strings.TrimRight(line, "\r\n"), " ")
	path, _, _ := strings.Cut(rest, " (")
	return (change == "added" || change == "changed" || change == "deleted") && (r.drops(unquoted(path)) || r.drops(unquoted(rest)))
}

// pathsIn reads "a/OLD b/NEW", where either may be quoted. A space may belong to a name, so it tries each.
func pathsIn(names string) (paths []string) {
	for at := range len(names) {
		if names[at] != ' ' {
			continue
		}
		before, isOld := strings.CutPrefix(unquoted(names[:at]), "a/")
		if after, isNew := strings.CutPrefix(unquoted(names[at+1:]), "b/"); isOld && isNew {
			paths = append(paths, before, after)
		}
	}
	return paths
}

func unquoted(name string) string {
	if plain, err := strconv.Unquote(name); err == nil {
		return plain
	}
	return name
}
