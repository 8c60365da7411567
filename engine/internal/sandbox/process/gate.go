package process

import (
	"os"
	"os/exec"
)

const systemShell = "/bin/sh"

// Script returns the [Spec.Argv] that runs a command line, in the one shell that [Run] marks before it can fork.
func Script(command string) []string { return []string{systemShell, "-c", command} }

// gate keeps a shell from its script until the caller calls open, which it owes even if the command fails to start.
// A process can be marked only once it runs, and on a busy machine a script has detached a server by then.
// Other programs pass at once: the shell that waits would drop the variables whose names it does not accept.
func gate(cmd *exec.Cmd) (open func(), err error) {
	if needsTagFile || cmd.Path != systemShell {
		return func() {}, nil
	}
	theirs, ours, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	cmd.Args = append([]string{systemShell, "-c", `read AUTOCODE_GATE <&3; exec "$@" 3<&-`, systemShell}, cmd.Args...)
	cmd.ExtraFiles = []*os.File{theirs}
	return func() {
		theirs.Close()
		ours.Close()
	}, nil
}
