package main

import (
	"syscall"
	"testing"

	"github.com/creack/pty"
)

// shell opens an interactive bash, which has job control, and types a line at its first prompt.
func (d *userProject) shell(line string) *console {
	d.t.Helper()
	d.env = append(d.env, "PS1=outer> ")
	c := d.open("bash", "--noprofile", "--norc", "-i")
	c.answer(`outer> `, line+"\r")
	return c
}

// listeningAgent reports each signal and each line, and ends at the line "bye".
// Its read has a timeout because bash may hold a trap back until a read returns.
const listeningAgent = `
trap 'echo got INT' INT; trap 'echo got QUIT' QUIT; trap 'echo got TERM' TERM; trap 'echo got HUP' HUP
trap 'echo size $(stty size)' WINCH
test -t 0 -a -t 1 -a -t 2 && echo listening
while :; do
	read -r -t 1 line || continue
	test "$line" = bye && exit
	echo "heard $line"
done`

func TestTerminalRecordLeavesSignalsToTheCommand(t *testing.T) {
	t.Parallel()
	d := newUserProject(t)
	d.write("agent.sh", listeningAgent)
	c := d.open("autocode", "record", "--check", "true", "--", "bash", "../agent.sh")
	c.answer(`listening`, ctrlC)
	c.answer(`got INT`, ctrlBackslash)
	c.expect(`got QUIT`)
	for name, signal := range map[string]syscall.Signal{"TERM": syscall.SIGTERM, "HUP": syscall.SIGHUP} {
		if err := c.command.Process.Signal(signal); err != nil {
			t.Fatal(err)
		}
		c.expect(`got ` + name)
	}
	if err := pty.Setsize(c.tty, &pty.Winsize{Rows: 31, Cols: 99}); err != nil {
		t.Fatal(err)
	}
	c.answer(`size 31 99`, "bye\r")
	c.expect(`TASK_COMPLETE`)
	c.exits(0)
}

func TestTerminalRecordKeepsWhatAnInterruptedCommandDid(t *testing.T) {
	t.Parallel()
	d := newUserProject(t)
	c := d.open("autocode", "record", "--name", "run", "--", "sh", "-c", "echo half > work; exec cat")
	c.answer(`build#1`, "echoed\r")
	c.answer(`(?s)echoed.*echoed`, ctrlC)
	c.expect(`status 130`)
	c.exits(4)
	if got := d.run("autocode", "journal", "cat", ".autocode/runs/run", "end", "work"); got != "half\n" {
		t.Errorf("the last tree has %q", got)
	}
}

func TestTerminalRecordStopsAndContinuesAsOneJob(t *testing.T) {
	t.Parallel()
	for name, job := range map[string]struct{ command, keys string }{
		// It does not read until told to: a read that Ctrl-Z has yet to stop would take a key meant for the shell.
		"Ctrl-Z":                     {`sh -c 'echo ready$?; until test -e ../go; do :; done; read line; echo "heard $line"'`, ctrlZ},
		"a child that stops itself":  {`sh -c 'echo ready$?; kill -STOP $$; read line; echo "heard $line"'`, ""},
		"a shell with its own group": {`bash --norc -ic 'echo ready$?; suspend; read line; echo "heard $line"'`, ""},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c := newUserProject(t).shell("autocode record -- " + job.command)
			c.answer(`ready0`, job.keys)
			c.answer(`(?s)Stopped.*outer> `, "touch ../go; fg\r")
			c.answer(`autocode record`, "again\r")
			c.answer(`(?s)heard again.*TASK_COMPLETE.*outer> `, "exit\r")
			c.exits(0)
		})
	}
}

func TestTerminalRecordCapturesAChangingTree(t *testing.T) {
	if testing.Short() {
		t.Skip("it waits for a timer")
	}
	t.Parallel()
	d := newUserProject(t)
	d.run("autocode", "record", "--name", "run", "--", "sh", "-c", `
		echo passing > file
		for try in $(seq 600); do
			autocode journal log .autocode/runs/run | grep -q 'the tree changed' && break
			sleep 0.2
		done
		rm file`)
	if got := d.run("autocode", "journal", "cat", ".autocode/runs/run", "build#1.1", "file"); got != "passing\n" {
		t.Errorf("the step has %q", got)
	}
}
