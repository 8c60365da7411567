package main

import (
	"crypto/sha256"
	"fmt"
	"io/fs"
	"path/filepath"
	"regexp"
	"slices"

	"github.com/rogpeppe/go-internal/testscript"
)

// scenarioCommands are the testscript commands with which scenarios decide, replay and tamper.
var scenarioCommands = map[string]func(*testscript.TestScript, bool, []string){
	"decide": decideWithToken, "paste": pasteNextCommand, "reproduces": reproducesHistory, "refuses": refusesHistory,
	"fingerprint": fingerprintFolder, "forge": forgeRecording, "damage": damagePack,
}

// decideWithToken is `decide STATUS VERB ARG...`: approve, answer or give feedback on the newest run, with its current token.
func decideWithToken(ts *testscript.TestScript, negated bool, args []string) {
	if negated || len(args) < 2 {
		ts.Fatalf("usage: decide STATUS VERB ARG...")
	}
	ts.Check(ts.Exec("autocode", "status", "--json"))
	token := lookUp(ts, "stdout", "view.needs.token")
	exits(ts, false, append([]string{args[0], "autocode", args[1], "--json", "--token", token}, args[2:]...))
}

// pasteNextCommand is `paste STATUS VERB`: hand a shell the line with that command which the last one printed.
func pasteNextCommand(ts *testscript.TestScript, negated bool, args []string) {
	if negated || len(args) != 2 {
		ts.Fatalf("usage: paste STATUS VERB")
	}
	line := regexp.MustCompile(`(?m)^ +autocode ` + args[1] + ` .*$`).FindString(ts.ReadFile("stdout") + ts.ReadFile("stderr"))
	if line == "" {
		ts.Fatalf("no `autocode %s` was printed", args[1])
	}
	exits(ts, false, []string{args[0], "sh", "-c", line})
}

// replayAnew runs a replay that must end with a status. Unless the flags name a
// destination, that is the run $REPLAY in a new workspace, $AGAIN.
func replayAnew(ts *testscript.TestScript, status string, args []string) {
	if !slices.Contains(args, "--into") && !slices.Contains(args, "--export") {
		workspace := ts.Getenv("AGAIN") + "+"
		if workspace == "+" {
			workspace = filepath.Join(ts.Getenv("WORK"), "again")
		}
		ts.Setenv("AGAIN", workspace)
		ts.Setenv("REPLAY", filepath.Join(workspace, ".autocode", "runs", "replay"))
		args = append(slices.Clone(args), "--into", ts.Getenv("REPLAY"))
	}
	exits(ts, false, append([]string{status, "autocode", "replay", "--json"}, args...))
}

// reproducesHistory is `reproduces SOURCE FLAG...`: the history verifies, and a replay ends as it did. The replay's output stays.
func reproducesHistory(ts *testscript.TestScript, negated bool, args []string) {
	if negated || len(args) < 1 {
		ts.Fatalf("usage: reproduces SOURCE FLAG...")
	}
	ts.Check(ts.Exec("autocode", "journal", "verify", "--json", args[0]))
	status := lookUp(ts, "stdout", "recorded_status")
	if status == "TASK_COMPLETE" && slices.Contains(args, "--recorded-checks") {
		status = "REPLAY_COMPLETE"
	}
	replayAnew(ts, "0", args)
	field(ts, false, []string{"stdout", "view.status", status})
}

// refusesHistory is `refuses REASON SOURCE FLAG...`: a replay or an export is refused for that reason.
func refusesHistory(ts *testscript.TestScript, negated bool, args []string) {
	if negated || len(args) < 2 {
		ts.Fatalf("usage: refuses REASON SOURCE FLAG...")
	}
	replayAnew(ts, "3", args[1:])
	field(ts, false, []string{"stderr", "code", "REPLAY_REFUSED"})
	field(ts, false, []string{"stderr", "reason", args[0]})
}

// fingerprintFolder is `fingerprint DIR...`: print the name and mode of everything below, and each file's digest.
func fingerprintFolder(ts *testscript.TestScript, negated bool, args []string) {
	if negated || len(args) == 0 {
		ts.Fatalf("usage: fingerprint DIR...")
	}
	for _, dir := range args {
		root := ts.MkAbs(dir)
		ts.Check(filepath.Walk(root, func(path string, info fs.FileInfo, err error) error {
			if err != nil {
				return err
			}
			var content string
			if info.Mode().IsRegular() {
				content = ts.ReadFile(path)
			}
			_, err = fmt.Fprintf(ts.Stdout(), "%s %x .%s\n", info.Mode(), sha256.Sum256([]byte(content)), path[len(root):])
			return err
		}))
	}
}
