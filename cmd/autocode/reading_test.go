package main

import (
	"path/filepath"
	"strings"
	"testing"
)

func newRecordedProject(t *testing.T) (d *userProject, play func(script string)) {
	d = newUserProject(t)
	hooked, err := filepath.Abs("testdata/hooked.sh")
	if err != nil {
		t.Fatal(err)
	}
	d.run("git", "init", "-q")
	d.run("autocode", "enable", "--agent", "claude")
	return d, func(script string) { d.run("sh", "-ec", ". "+hooked+"\n"+script) }
}

func TestTerminalPagesInColour(t *testing.T) {
	t.Parallel()
	d, play := newRecordedProject(t)
	play(`prompt Greet; call 'echo hello > greeting'; stop Done.`)
	for _, command := range []string{"show", "diff", "log", "blame greeting"} {
		c := d.open("sh", "-c", `PAGER='sed s/^/paged:/' autocode `+command)
		c.expect(`paged:.*\x1b\[3\dm`)
		c.exits(0)
	}
	// Neither a pager that is missing nor one that leaves early loses output or fails the command.
	c := d.open("sh", "-c", `PAGER=no-such-pager autocode diff && PAGER=true autocode diff && PAGER=false autocode diff --json`)
	c.expect(`\+hello(?s:.*)"changes"`)
	c.exits(0)
}

func TestWatchPrintsEachCallOnceItHasEnded(t *testing.T) {
	t.Parallel()
	d, play := newRecordedProject(t)
	const slow = `', "tool_name": "Bash", "tool_use_id": "slow", "tool_input": {"command": "echo b > slow"}'`
	play(`prompt Work; call 'echo a > first'; send PreToolUse ` + slow)
	c := d.open("autocode", "log", "--watch", "--json")
	c.expect(`"label":"echo a > first","paths":\["first"\].*\n`)
	play(`echo b > slow; send PostToolUse ` + slow)
	c.expect(`"label":"echo b > slow","paths":\["slow"\].*\n`)
	play(`stop Done.; prompt More; call 'true'`)
	c.expect(`turn#2.1.*\n`)
	if c.send("\x03"); strings.Count(string(c.shown), "\n") != 3 {
		t.Errorf("three calls were printed as:\n%s", c.shown)
	}
	c.exits(0)
}
