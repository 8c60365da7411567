package process

import (
	"os"
	"os/exec"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"
)

func TestTheTagFileFindsAnOrphanWithNoEnvironment(t *testing.T) {
	if _, err := exec.LookPath("lsof"); err != nil {
		t.Skip("lsof is not installed")
	}
	t.Parallel()
	tag, cmd := NewTag(), exec.Command("/bin/sh", "-c", "env -i /bin/sleep 60 >/dev/null 2>&1 & echo $!")
	release := tag.handFile(cmd)
	printed, err := cmd.Output()
	release()
	orphan, _ := strconv.Atoi(strings.TrimSpace(string(printed)))
	if err != nil || orphan < 2 {
		t.Fatalf("got %q and %v", printed, err)
	}
	if holders := tag.holders(); len(holders) != 1 || !holders[orphan] {
		t.Errorf("got %v, want only %d", holders, orphan)
	}
	if err := syscall.Kill(orphan, syscall.SIGKILL); err != nil {
		t.Fatal(err)
	}
	for deadline := time.Now().Add(time.Minute); !tag.dropFile() && time.Now().Before(deadline); {
		time.Sleep(time.Millisecond)
	}
	if _, err := os.Stat(tag.file()); err == nil {
		t.Error("the file outlived its last holder")
	}
}
