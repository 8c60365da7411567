package journal

import (
	"os"
	"sync"
	"testing"
	"time"

	"github.com/autocode/autocode/journal/internal/disk"
)

func TestTheHeadKeepsUpWithEachEvent(t *testing.T) {
	j, s := savedRun(t, 1)
	for len(s.history) < 12 { // The counts gain a digit on the way.
		check(t, s.step(j, noise(byte(len(s.history)), 10)))
		if got := must(readHead(j.dir)); got.Events != len(s.history) || got.Hash != headOf(s.history) {
			t.Fatalf("after event %d the head is %+v", len(s.history), got)
		}
	}
}

func TestAReaderOfTheHeadNeitherDelaysAnEventNorSeesItChange(t *testing.T) {
	j, s := savedRun(t, 2)
	before := string(must(os.ReadFile(j.path(headName))))
	reading := closing(t, must(os.Open(j.path(headName))))
	check(t, disk.Lock(reading, false))
	check(t, s.step(j, []byte("meanwhile")))
	seen := make([]byte, len(before))
	if must(reading.Read(seen)); string(seen) != before {
		t.Errorf("the head changed under its reader, to %s", seen)
	}
	if got := must(readHead(j.dir)); got.Events != 3 {
		t.Errorf("the head counts %d events", got.Events)
	}
}

func TestAHalfWrittenHeadIsNotRead(t *testing.T) {
	j, s := savedRun(t, 2)
	whole := must(os.ReadFile(j.path(headName)))
	writing := closing(t, must(os.OpenFile(j.path(headName), os.O_WRONLY, 0)))
	check(t, disk.Lock(writing, true))
	must(writing.WriteAt([]byte("torn"), 0))
	var writer sync.WaitGroup
	defer writer.Wait()
	writer.Go(func() {
		time.Sleep(20 * time.Millisecond)
		must(writing.WriteAt(whole, 0))
		disk.Unlock(writing)
	})
	s.wantRun(t, j.dir)
}
