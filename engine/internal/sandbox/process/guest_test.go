package process

import (
	"os"
	"os/exec"
	"testing"
)

func TestReapingGuestsSparesTheRestOfTheirSession(t *testing.T) {
	tag := NewTag()
	start := func(env []string) *exec.Cmd {
		command := exec.Command("sh", "-c", "read line")
		command.Env = env
		if _, err := command.StdinPipe(); err != nil {
			t.Fatal(err)
		}
		if err := command.Start(); err != nil {
			t.Fatal(err)
		}
		return command
	}
	guest, host := start(tag.AddTo(os.Environ())), start(os.Environ())
	if err := ReapGuests(tag); err != nil {
		t.Error(err)
	}
	for command, want := range map[*exec.Cmd]string{guest: "signal: terminated", host: "signal: killed"} {
		_ = command.Process.Kill()
		if err := command.Wait(); err == nil || err.Error() != want {
			t.Errorf("ended with %v, want %s", err, want)
		}
	}
}
