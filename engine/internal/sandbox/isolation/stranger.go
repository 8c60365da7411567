package isolation

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/autocode/autocode/engine/internal/host/fsutil"
	"github.com/autocode/autocode/engine/internal/host/shell"
	"github.com/autocode/autocode/engine/internal/sandbox"
)

// foreignPath returns a path in a command that seems to name the project where it lay on another machine.
// Such a check can pass for lack of the files, as `! grep -r TODO /home/ann/app` does. If the commands run
// as they would elsewhere, the originals are such paths too.
func (p places) foreignPath(command string, elsewhere bool) string {
	command = withoutText(command)
	named, makesFolders := pathsIn(command, ""), strings.Contains(command, "mkdir")
	for _, found := range mentions(command, "", slices.Concat(p.originals, p.allowed, []string{p.workspace})) {
		path := filepath.Clean(found.path)
		if elsewhere && p.originalOf(path) != "" {
			return path
		} else if sandbox.WithinAny(resolved(path), slices.Concat(p.originals, p.allowed, []string{p.workspace})) {
			continue
		}
		names := strings.Split(path, "/")[1:]
		if len(names) < 3 || slices.ContainsFunc(names, func(name string) bool { return strings.HasPrefix(name, ".") }) {
			continue
		}
		inHome := names[0] == "home" || names[0] == "Users"
		if inHome && !fsutil.Exists("/"+filepath.Join(names[:2]...)) && names[1] != "linuxbrew" {
			return path
		}
		// Elsewhere it takes a missing folder, which the command did not make, before a path of the tree.
		system := slices.Contains(strings.Fields("bin dev etc lib nix opt proc run sys usr"), names[0]) && !sandbox.Within(path, "/dev/shm")
		if system || !inHome && !fsutil.Exists("/"+names[0]) || makesFolders {
			continue
		}
		for n := 2; n < len(names); n++ {
			folder := "/" + filepath.Join(names[:n]...)
			madeHere := slices.Contains(named, folder)
			if !madeHere && !fsutil.Exists(folder) && fsutil.Exists(filepath.Join(p.workspace, filepath.Join(names[n:]...))) {
				return path
			}
		}
	}
	return ""
}

// withoutText blanks the words of a command line that are only searched for, printed or compared.
func withoutText(line string) string {
	for _, command := range shell.Commands(line) {
		var text []string
		switch args := command.Args[min(1, len(command.Args)):]; command.Program() {
		case "echo", "printf":
			text = args
		case "test", "[":
			if slices.ContainsFunc(args, func(arg string) bool { return arg == "=" || arg == "==" || arg == "!=" }) {
				text = args
			}
		case "grep", "egrep", "fgrep", "rg", "sed", "awk", "jq":
			text = patternsIn(args)
		case "git":
			if args = command.Git(); len(args) > 0 && args[0] == "grep" {
				text = patternsIn(args[1:])
			}
		}
		for _, word := range text {
			if strings.Contains(word, "/") {
				line = strings.Replace(line, word, "", 1)
			}
		}
	}
	return line
}

// patternsIn returns what follows each -e or, with none, the first argument that is no option.
func patternsIn(args []string) (patterns []string) {
	for n, arg := range args {
		if n > 0 && args[n-1] == "-e" {
			patterns = append(patterns, arg)
		}
	}
	// A number is an option's value, unless nothing but one more word is left for the pattern and a file.
	operands := slices.DeleteFunc(slices.Clone(args), func(arg string) bool { return strings.HasPrefix(arg, "-") })
	for len(operands) > 2 && strings.Trim(operands[0], "0123456789") == "" {
		operands = operands[1:]
	}
	if len(patterns) == 0 && len(operands) > 0 {
		return operands[:1]
	}
	return patterns
}
