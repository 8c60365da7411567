package sealed

import (
	"os"
	"path/filepath"
	"testing"
)

func TestATornUpdateLeavesTheValueBefore(t *testing.T) {
	path := filepath.Join(t.TempDir(), "file")
	for want := range 500 {
		if err := Update(path, want); err != nil {
			t.Fatal(err)
		}
		data, _ := os.ReadFile(path)
		next, _ := Encode(-1)
		if err := os.WriteFile(path, append(data, next[:want%(len(next)-1)]...), 0o600); err != nil {
			t.Fatal(err)
		}
		var got int
		if !Load(path, &got) || got != want || len(data) > 17<<10 {
			t.Fatalf("got %d from %d bytes, want %d", got, len(data), want)
		}
	}
}
