package hooks

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/autocode/autocode/engine/internal/host/environ"
	"github.com/autocode/autocode/engine/internal/host/shell"
)

// command is the shell command of a hook. It must stay the same in every release, because Codex trusts its hash.
//
// An agent shows or obeys what a hook prints, and takes status 2 as a veto. A binary that is
// missing or too old leaves the input unread, for the one on PATH. If that fails too the input
// is drained, because an agent reports a broken pipe. Codex runs this in the user's own
// shell, and fish gives up at a command that it cannot find, which test and env prevent. There is
// no variable, because Gemini CLI would expand it.
func command(name, binary string) string {
	return fmt.Sprintf("test -x %[1]s && %[1]s hook %s >/dev/null 2>&1 || env autocode hook %[2]s >/dev/null 2>&1 || cat >/dev/null 2>&1 || true", shell.Join([]string{binary}), name)
}

// hookCall is what a handler's command has to do with AutoCode, whether [Install] wrote it, a person did, or another agent imported it.
type hookCall struct {
	// programs are the ways in which it tries to start `autocode hook`. It has none if the command is not ours.
	programs []string
	// agent is the name that it gives the hook.
	agent string
	// mixed says that it also does something else, which is the user's and must stay.
	mixed bool
}

func readCall(line string) (call hookCall) {
	if !strings.Contains(line, " hook ") {
		return call
	}
	// Our own command names the binary first, whatever that is called.
	var binary string
	for _, each := range shell.Commands(strings.NewReplacer(`"$HOME"/`, "~/", "$HOME/", "~/", "${HOME}/", "~/").Replace(line)) {
		args := each.Args
		if slices.Contains([]string{"env", "exec", "command", "timeout", "nice"}, each.Program()) {
			// The program comes after the wrapper's options, numbers and variables.
			for args = args[1:]; len(args) > 0 && regexp.MustCompile(`^(-|\d|\w+=)`).MatchString(args[0]); {
				args = args[1:]
			}
		}
		switch {
		case len(args) == 3 && args[0] == "test" && args[1] == "-x":
			binary = args[2]
		case len(args) == 3 && args[1] == "hook" && (strings.Contains(filepath.Base(args[0]), "autocode") || args[0] == binary && strings.Contains(line, "autocode hook ")):
			call.programs, call.agent = append(call.programs, args[0]), args[2]
		case len(each.Writes) > 0 || !slices.Contains([]string{"cat", "true", ":", "exit 0"}, strings.Join(args, " ")):
			call.mixed = true
		}
	}
	return call
}

func (c hookCall) ours() bool { return len(c.programs) > 0 }

// canStart reports whether one of the programs is there.
func (c hookCall) canStart(env []string) bool {
	return slices.ContainsFunc(c.programs, func(program string) bool {
		if rest, inHome := strings.CutPrefix(program, "~/"); inHome {
			program = filepath.Join(environ.Get(env, "HOME"), rest)
		}
		return isProgram(program) || onPath(program, env)
	})
}

func onPath(name string, env []string) bool {
	return slices.ContainsFunc(filepath.SplitList(environ.Get(env, "PATH")), func(dir string) bool { return isProgram(filepath.Join(dir, name)) })
}

func isProgram(path string) bool {
	info, err := os.Stat(path)
	return err == nil && filepath.IsAbs(path) && info.Mode().IsRegular() && info.Mode()&0o111 != 0
}

// pluginCall finds the command in a file that is all ours, where it is a JSON string.
func pluginCall(text []byte) hookCall {
	var line string
	_ = json.Unmarshal(regexp.MustCompile(`"test -x (?:\\.|[^"\\])*"`).Find(text), &line) // Another's file has no such command.
	return readCall(line)
}
