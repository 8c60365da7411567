package main

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/creack/pty"
)

// A userProject is a project folder and the environment of somebody who works in it.
type userProject struct {
	t    *testing.T
	root string
	env  []string
}

func newUserProject(t *testing.T) *userProject {
	t.Helper()
	root := t.TempDir()
	env, err := testEnv(root)
	if err != nil {
		t.Fatal(err)
	}
	return &userProject{t, root, append(env, "TERM=xterm", "TMPDIR="+t.TempDir())}
}

func (d *userProject) write(path, text string) {
	d.t.Helper()
	if err := os.WriteFile(filepath.Join(d.root, path), []byte(text), 0o666); err != nil {
		d.t.Fatal(err)
	}
}

func (d *userProject) command(argv ...string) *exec.Cmd {
	d.t.Helper()
	if _, err := exec.LookPath(argv[0]); err != nil {
		d.t.Skipf("%s is not installed", argv[0])
	}
	command := exec.CommandContext(d.t.Context(), argv[0], argv[1:]...)
	command.Dir, command.Env = filepath.Join(d.root, "project"), d.env
	return command
}

// run runs a command that must succeed, with no terminal, and returns all that it printed.
func (d *userProject) run(argv ...string) string {
	d.t.Helper()
	output, err := d.command(argv...).CombinedOutput()
	if err != nil {
		d.t.Fatalf("%q: %v\n%s", argv, err, output)
	}
	return string(output)
}

// A console is a program on a terminal of 80 columns.
type console struct {
	t       *testing.T
	command *exec.Cmd
	tty     *os.File
	output  chan []byte
	// shown is all that the terminal has got, and expect has passed the first seen bytes of it.
	shown []byte
	seen  int
}

// consolePatience only ends a test that has hung.
const consolePatience = 2 * time.Minute

func (d *userProject) open(argv ...string) *console {
	d.t.Helper()
	c := &console{t: d.t, command: d.command(argv...), output: make(chan []byte)}
	var err error
	if c.tty, err = pty.StartWithSize(c.command, &pty.Winsize{Rows: 24, Cols: 80}); err != nil {
		d.t.Fatal(err)
	}
	go func() {
		defer close(c.output)
		for {
			chunk := make([]byte, 4096)
			n, err := c.tty.Read(chunk)
			if err != nil {
				return
			}
			select {
			case c.output <- chunk[:n]:
			case <-d.t.Context().Done():
				return
			}
		}
	}()
	d.t.Cleanup(func() {
		c.tty.Close()
		_ = c.command.Wait() // The test's context has killed it, if it had not ended.
	})
	return c
}

func (c *console) send(keys string) {
	c.t.Helper()
	if _, err := c.tty.WriteString(keys); err != nil {
		c.t.Fatal(err)
	}
}

// interrupt sends the signal and, where the system tells, waits until the program has got it.
// On a busy machine it can otherwise stay pending while the program answers several commands.
func (c *console) interrupt() {
	c.t.Helper()
	if err := c.command.Process.Signal(os.Interrupt); err != nil {
		c.t.Fatal(err)
	}
	pending := regexp.MustCompile(`ShdPnd:\s*0*[1-9a-f]`)
	for start := time.Now(); time.Since(start) < consolePatience; time.Sleep(time.Millisecond) {
		if status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", c.command.Process.Pid)); !pending.Match(status) {
			return
		}
	}
	c.t.Fatal("the signal was never delivered")
}

// more waits for output, and reports false once the terminal is closed.
func (c *console) more(deadline <-chan time.Time, awaited string) bool {
	c.t.Helper()
	select {
	case chunk, open := <-c.output:
		c.shown = append(c.shown, chunk...)
		return open
	case <-deadline:
		c.t.Fatalf("still waiting for %s after:\n%s", awaited, c.shown)
		return false
	}
}

// expect waits for a pattern in what came after the last match, and returns the match.
func (c *console) expect(pattern string) string {
	c.t.Helper()
	wanted, deadline := regexp.MustCompile(pattern), time.After(consolePatience)
	for {
		if at := wanted.FindIndex(c.shown[c.seen:]); at != nil {
			match := string(c.shown[c.seen+at[0] : c.seen+at[1]])
			c.seen += at[1]
			return match
		}
		if !c.more(deadline, pattern) {
			c.t.Fatalf("the terminal closed without %s, after:\n%s", pattern, c.shown)
		}
	}
}

// answer types keys once a pattern has appeared.
func (c *console) answer(pattern, keys string) {
	c.t.Helper()
	c.expect(pattern)
	c.send(keys)
}

func (c *console) exits(status int) {
	c.t.Helper()
	for deadline := time.After(consolePatience); c.more(deadline, "the end"); {
		c.seen = len(c.shown)
	}
	if err := c.command.Wait(); c.command.ProcessState.ExitCode() != status {
		c.t.Fatalf("it ended with %v, want status %d, after:\n%s", err, status, c.shown)
	}
}

const (
	ctrlC, ctrlD, ctrlZ, ctrlBackslash = "\x03", "\x04", "\x1a", "\x1c"
	arrowUp                            = "\x1b[A"
)

func TestTerminalAsksInPlace(t *testing.T) {
	t.Parallel()
	d := newUserProject(t)
	d.write("agent/draft_plan#1.json", `{"questions":[{"id":"Q1","text":"Which word?"}],"plan":null}`)
	c := d.open("autocode", "run", "Say the word", "--workflow", "build")
	c.answer(`(?s)Which word\?.*answer to Q1`, "the right one\r")
	c.answer(`(?s)grep -qx right word.txt.*Approve\?`, "f\r")
	c.answer(`What should change\?`, "be brief\r")
	c.answer(`(?s)revise_plan#1.*Approve\?`, "perhaps\r")
	c.answer(`Approve\?`, "y\r")
	c.expect(`\x1b\[31mFAIL`)
	c.expect(`TASK_COMPLETE`)
	c.exits(0)
	if log := d.run("sh", "-c", "autocode journal log .autocode/runs/*"); !strings.Contains(log, "Q1=the right one") || !strings.Contains(log, "feedback be brief") {
		t.Errorf("the log lacks what was typed:\n%s", log)
	}
}

func TestTerminalStatusLineAndInterrupt(t *testing.T) {
	t.Parallel()
	d := newUserProject(t)
	d.env = append(d.env, "NO_COLOR=1")
	d.write("agent/build.sh", `tool 'echo thinking'; echo '{"type":"usage","input_tokens":700,"output_tokens":77}'; sleep 600`)
	c := d.open("autocode", "run", "Say the word", "--workflow", "direct")
	c.answer(`\r\x1b\[Kbuild#1 +[0-9ms]+ +777 tokens.* echo thinking`, ctrlC)
	c.expect(`(?s)PAUSED.*autocode resume`)
	c.exits(4)
	if colour := regexp.MustCompile(`\x1b\[[0-9;]*m`).Find(c.shown); colour != nil {
		t.Errorf("NO_COLOR is set, and it printed %q", colour)
	}
}

func TestTerminalReplayAsksOnce(t *testing.T) {
	t.Parallel()
	d := newUserProject(t)
	d.run("autocode", "run", "Say the word", "--workflow", "direct", "--name", "run", "--check", "grep -qx right word.txt")
	replay := []string{"autocode", "replay", ".autocode/runs/run", "--into", "../again/.autocode/runs/replay"}

	c := d.open(replay...)
	c.answer(`(?s)\$ grep -qx right word.txt.*Go on\?`, "\r")
	c.exits(1)
	if _, err := os.Stat(filepath.Join(d.root, "again")); !errors.Is(err, os.ErrNotExist) {
		t.Fatalf("a replay that was declined made its workspace (%v)", err)
	}

	c = d.open(replay...)
	c.answer(`Go on\?`, "y\r")
	c.exits(0)
	if asked := bytes.Count(c.shown, []byte("Go on?")); asked != 1 {
		t.Errorf("it asked %d times for two rounds of checks", asked)
	}
}

func TestTerminalDebuggerPrompt(t *testing.T) {
	t.Parallel()
	d := newUserProject(t)
	d.run("autocode", "run", "Say the word", "--workflow", "direct", "--name", "run", "--check", "grep -qx right word.txt")
	c := d.open("autocode", "debug", ".autocode/runs/run")
	workspace := strings.TrimSpace(strings.TrimPrefix(c.expect(`Workspace: .*\n`), "Workspace:"))
	c.answer(`\(autocode 1\) `, "step\r")
	c.answer(`\(autocode 2\) `, arrowUp+"\r")
	c.answer(`\(autocode 3\) `, "back\t")
	c.answer(`back  backi\r\n`, "\x15go\t e\t\r")
	c.answer(`\(autocode 7\) `, "quit")
	c.expect(`quit`)
	// Between two commands, the key arrives as a signal.
	c.interrupt()
	c.send(ctrlC)
	// The program may act on the signal late, so a command that it cannot harm comes next.
	c.answer(`\^C\r\n.*\(autocode 7\) `, "help\r")
	c.answer(`(?s)delete the workspace.*\(autocode 7\) `, "! echo $((6*7)); sleep 600\r")
	c.answer(`\n42\r\n`, ctrlC)
	c.answer(`(?s)interrupted.*\(autocode 7\) `, "checks\r")
	c.answer(`Go on\?`, "y\r")
	c.answer(`(?s)PASS.*\(autocode 7\) `, ctrlD)
	c.exits(0)
	if _, err := os.Stat(workspace); !errors.Is(err, os.ErrNotExist) {
		t.Errorf("the scratch workspace %s is still there (%v)", workspace, err)
	}
}
