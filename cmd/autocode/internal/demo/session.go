package demo

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// Agent is the name under which the session is recorded.
const Agent = "scripted"

// project is what the session begins with. It needs only sh.
var project = map[string]string{
	"price.sh":       "# Usage: sh price.sh COUNT CENTS\ntotal=$(($1 * $2))\necho $total\n",
	"test.sh":        "test \"$(sh price.sh 2 50)\" = 100\n",
	"notes/ideas.md": "Free shipping above 50 euros?\n",
}

// makeRepository commits the scripts, and gives the project a remote beside it to push to.
const makeRepository = `git init -q -b main && git config user.name Demo && git config user.email demo@example.invalid &&
	git add -f price.sh test.sh && git -c commit.gpgSign=false -c core.hooksPath=/dev/null commit -qm 'Work out a price' &&
	git clone -q --bare . ../origin && git remote add origin ../origin && git fetch -q origin`

// turns are the agent's work. One call breaks test.sh, and another deletes notes that Git never had.
var turns = []struct {
	prompt, answer string
	calls          []string
}{
	{"Take 10% off ten items or more", "Done.", []string{
		`echo 'Ten items or more cost 10% less.' > README`,
		`sed '$d' price.sh > new && echo 'echo $(($1 < 10 ? total : total * 9 / 10))' >> new && mv new price.sh`,
		`sed 's/ \* $2/ + $2/' price.sh > new && mv new price.sh`,
	}},
	{"Tidy up", "I removed a stale folder.", []string{"rm -rf notes"}},
}

// PlaySession makes a repository in the new folder dir and runs a scripted agent's commands in it.
// It gives hook what an agent's hooks would be given.
func PlaySession(ctx context.Context, dir string, hook func(input []byte) error) error {
	if err := writeProject(dir); err != nil {
		return err
	}
	if err := run(ctx, dir, makeRepository); err != nil {
		return err
	}
	send := func(event string, keys map[string]any) error {
		keys["hook_event_name"], keys["session_id"], keys["cwd"] = event, "demo", dir
		input, err := json.Marshal(keys)
		if err != nil {
			return err
		}
		return hook(input)
	}
	for t, turn := range turns {
		if err := send("UserPromptSubmit", map[string]any{"prompt": turn.prompt}); err != nil {
			return err
		}
		for c, command := range turn.calls {
			call := map[string]any{"tool_name": "Bash", "tool_use_id": fmt.Sprint(t, ".", c), "tool_input": map[string]string{"command": command}}
			if err := send("PreToolUse", call); err != nil {
				return err
			}
			if err := run(ctx, dir, command); err != nil {
				return err
			}
			if err := send("PostToolUse", call); err != nil {
				return err
			}
		}
		if err := send("Stop", map[string]any{"last_assistant_message": turn.answer}); err != nil {
			return err
		}
	}
	return nil
}

func writeProject(dir string) error {
	if err := os.Mkdir(dir, 0o777); err != nil {
		return err
	}
	for name, text := range project {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
			return err
		}
		if err := os.WriteFile(path, []byte(text), 0o666); err != nil {
			return err
		}
	}
	return nil
}

func run(ctx context.Context, dir, line string) error {
	command := exec.CommandContext(ctx, "sh", "-c", line)
	// A variable such as GIT_DIR would point Git at a repository of the user's.
	command.Dir, command.Env = dir, slices.DeleteFunc(os.Environ(), func(entry string) bool { return strings.HasPrefix(entry, "GIT_") })
	if output, err := command.CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w: %s", line, err, output)
	}
	return nil
}
