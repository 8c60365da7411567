package process

import (
	"fmt"
	"os/exec"
	"strings"
	"testing"
	"time"
)

func TestAScriptsFirstChildIsMarked(t *testing.T) {
	var printed strings.Builder
	cmd := exec.Command(systemShell, "-c", `cat /proc/self/limits; test -e /proc/$$/fd/3 || echo "$0 $1"`, "name", "two words")
	cmd.Stdout = &printed
	open, err := gate(cmd)
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		t.Fatal(err)
	}
	time.Sleep(50 * time.Millisecond) // As on a busy machine.
	label := label{tag: NewTag(), command: NewTag()}
	mark(cmd.Process.Pid, label)
	open()
	if err := cmd.Wait(); err != nil || !strings.Contains(printed.String(), fmt.Sprint(label.limit())) || !strings.HasSuffix(printed.String(), "\nname two words\n") {
		t.Errorf("got %v and\n%s", err, &printed)
	}
}
