package replay

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/autocode/autocode/refusal"
)

func TestADestinationIsWonOnceAndGivenBackWhole(t *testing.T) {
	t.Parallel()
	top := t.TempDir()
	into := filepath.Join(top, "new/workspace/.autocode/runs/replay")
	won, err := claimDestination(into)
	if err != nil {
		t.Fatal(err)
	}
	if _, err := claimDestination(into + "2"); refusal.As(err) == nil || refusal.As(err).Reason != refusal.Destination {
		t.Errorf("a second claim of the workspace: %v", err)
	}
	if err := won.undo(); err != nil {
		t.Fatal(err)
	}
	if err := won.lock.Close(); err != nil {
		t.Fatal(err)
	}
	if left, _ := os.ReadDir(top); len(left) > 0 {
		t.Errorf("%v is left", left)
	}
}
