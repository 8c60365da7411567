package replay

import (
	"slices"
	"testing"
	"testing/fstest"
)

func TestAPathIsMentionedOnlyAsAWordOfItsOwn(t *testing.T) {
	t.Parallel()
	for text, want := range map[string]bool{
		"cat: build/out/x: No such file": true, "out": true, "stdout, then 'out'": true,
		"timeout": false, "output": false, "time-out": false, "": false,
	} {
		if mentions(text, "build/out/") != want {
			t.Errorf("%q: want %v", text, want)
		}
	}
}

func TestOnlyFilesInsideTheOriginalAreOfferedAsCopies(t *testing.T) {
	t.Parallel()
	disk := fstest.MapFS{"out/a": {}, "out/deep/b": {}, "other": {}}
	for name, want := range map[string][]string{"out": {"out/a", "out/deep/b"}, "other": {"other"}, "gone": nil, "../other": nil, "/other": nil} {
		if got := filesBelow(disk, name); !slices.Equal(got, want) {
			t.Errorf("%s: got %q, want %q", name, got, want)
		}
	}
}
