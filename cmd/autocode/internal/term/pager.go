package term

import (
	"io"
	"os"
	"os/exec"
	"os/signal"
	"strings"
)

// A pager is the program that shows standard output a screen at a time.
type pager struct {
	command *exec.Cmd
	// input is nil until there is something to show.
	input io.WriteCloser
}

// Page sends standard output through the user's pager, if it goes to a terminal. The pager starts at the
// first write, so that progress and warnings are seen before it. The caller must end with [Terminal.EndPaging].
func (t *Terminal) Page() {
	line := pagerCommand()
	if !t.Out.capable || line == "" {
		return
	}
	command := exec.Command("/bin/sh", "-c", line)
	// As under Git, less shows colours and leaves at once if one screen is enough. The user's own settings come later, and so win.
	command.Env = append([]string{"LESS=FRX", "LV=-c"}, os.Environ()...)
	command.Stdout, command.Stderr = t.Out.file, t.Err.file
	t.Out.pager = &pager{command: command}
}

// pagerCommand is empty if the user wants no pager, or if its program is not installed.
func pagerCommand() string {
	line := "less"
	for _, name := range []string{"PAGER", "GIT_PAGER", "AUTOCODE_PAGER"} {
		if value, set := os.LookupEnv(name); set {
			line = strings.TrimSpace(value)
		}
	}
	program, _, _ := strings.Cut(line, " ")
	if _, err := exec.LookPath(program); err != nil && !strings.ContainsAny(program, `"'$=~\(`) {
		return ""
	}
	return line
}

// destination starts the pager, if there is one. The caller holds the terminal's lock.
func (s *Stream) destination() (io.Writer, error) {
	if s.pager == nil {
		return s.file, nil
	} else if s.pager.input != nil {
		return s.pager.input, nil
	}
	input, err := s.pager.command.StdinPipe()
	if err == nil {
		err = s.pager.command.Start()
	}
	if err == nil {
		s.pager.input = input
	}
	return input, err
}

// paging reports whether a pager has the screen. The caller holds the terminal's lock.
func (t *Terminal) paging() bool { return t.Out.pager != nil && t.Out.pager.input != nil }

// EndPaging waits until the person has left the pager.
func (t *Terminal) EndPaging() {
	t.mutex.Lock()
	started, shown := t.paging(), t.Out.pager
	t.mutex.Unlock()
	if !started {
		return
	}
	// Ctrl-C is the pager's own key now. To exit would leave it and the shell fighting over the terminal.
	signal.Notify(make(chan os.Signal, 1), os.Interrupt)
	_ = shown.input.Close()
	_ = shown.command.Wait() // How the person left it says nothing about the command.
}
