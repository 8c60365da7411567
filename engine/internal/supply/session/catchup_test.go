package session_test

import (
	"sync"
	"testing"

	"github.com/autocode/autocode/engine/internal/supply/session"
	"github.com/autocode/autocode/engine/internal/supply/session/sessiontest"
	"github.com/autocode/autocode/engine/internal/supply/turnlog"
)

func TestALongSessionIsJournalledAfterItsHooks(t *testing.T) {
	t.Parallel()
	for _, ending := range []string{"Stop", "SessionEnd"} {
		t.Run(ending, func(t *testing.T) {
			t.Parallel()
			a := sessiontest.New(t, "").Agent("s")
			for turn := 1; turn <= 18; turn++ {
				a.Prompt("go on")
				if left := a.Send(sessiontest.Input{Event: "Stop"}); (left != "") != (turn > 16) {
					t.Fatalf("turn %d left work in %q", turn, left)
				}
			}
			a.Prompt("last")
			a.Call("touch last")
			left := a.Send(sessiontest.Input{Event: ending})
			if logs := turnlog.Logs(a.Dir()); left != a.Root || len(logs) != 3 {
				t.Fatalf("the hook left %d logs, and work in %q", len(logs), left)
			}
			var processes sync.WaitGroup
			for range 3 {
				processes.Go(func() { session.CatchUp(t.Context(), left, a.Host) })
			}
			processes.Wait()
			troubles, _ := a.Workspace().Troubles()
			summary, err := session.Summarize(t.Context(), a.Dir(), false)
			if logs := turnlog.Logs(a.Dir()); err != nil || len(logs)+len(troubles) > 0 || summary.Dispatches != 19 {
				t.Errorf("%d turns, %d logs, troubles %v, error %v", summary.Dispatches, len(logs), troubles, err)
			}
		})
	}
}
