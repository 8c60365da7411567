package journal

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

func TestAReaderOfTheHeadNeverSeesItChange(t *testing.T) {
	j, s := savedRun(t, 2)
	before := string(must(os.ReadFile(j.path(headName))))
	reading := closing(t, must(os.Open(j.path(headName))))
	check(t, s.step(j, []byte("meanwhile")))
	seen := make([]byte, len(before))
	if must(reading.Read(seen)); string(seen) != before {
		t.Errorf("the head changed under its reader, to %s", seen)
	}
	if got := must(readHead(j.dir)); got.Events != 3 {
		t.Errorf("the head counts %d events", got.Events)
	}
}

func TestAHeadThatIsCutShortLosesNothing(t *testing.T) {
	j, s := savedRun(t, 2)
	intercept(func(step, path string) error {
		if step != "write" || !strings.Contains(filepath.Base(path), headName) {
			return nil
		}
		must(closing(t, must(os.OpenFile(path, os.O_WRONLY, 0))).WriteString(`{"events":3,`))
		return syscall.ENOSPC
	}, func() {
		if err := s.step(j, nil); !errors.Is(err, syscall.ENOSPC) {
			t.Fatalf("got %v", err)
		}
	})
	s.wantEvents(t, closing(t, must(Open(j.dir))).Events()[:2])
}
