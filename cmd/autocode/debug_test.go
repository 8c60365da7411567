package main

import (
	"crypto/sha256"
	"fmt"
	"strings"
	"testing"
)

// The recording is cut off at its second dispatch, which is given the wrong number.
func TestDebugShowsAMismatch(t *testing.T) {
	t.Parallel()
	d := newUserProject(t)
	d.run("autocode", "run", "Say the word", "--workflow", "direct", "--name", "run", "--check", "grep -qx right word.txt")
	d.run("autocode", "replay", ".autocode/runs/run", "--export", "../recording")
	lines := strings.Split(d.run("cat", "../recording/events.jsonl"), "\n")[:5]
	lines[4] = strings.Replace(lines[4], `"occurrence":2`, `"occurrence":3`, 1)
	d.write("recording/events.jsonl", strings.Join(lines, "\n")+"\n")
	d.write("recording/recording.json", fmt.Sprintf(`{"events":5,"head":"%x","kind":"autocode-recording","version":1}`, sha256.Sum256([]byte(lines[4]))))

	c := d.open("autocode", "debug", "../recording")
	c.answer(`\(autocode 1\) `, "continue\r")
	c.expect(`occurrence mismatch at event 5`)
	c.expect(`asks for .*build#2.*\n.*holds .*build#3`)
	c.answer(`\(autocode 4\) `, "back\r")
	c.answer(`\(autocode 3\) `, ctrlD)
	c.exits(0)
}
