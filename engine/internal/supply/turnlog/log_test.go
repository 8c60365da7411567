package turnlog

import (
	"errors"
	"os"
	"path/filepath"
	"testing"
)

// FuzzLog requires that whatever a kill or damage leaves in a log costs no other note.
func FuzzLog(f *testing.F) {
	f.Add([]byte(`{"sha256":"ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad","facts":{"kind":"pro`))
	f.Add([]byte("\x00\x00\n\n{}"))
	f.Fuzz(func(t *testing.T, torn []byte) {
		dir := t.TempDir()
		if err := os.Mkdir(filepath.Join(dir, Folder), 0o700); err != nil {
			t.Fatal(err)
		}
		log, beginErr := Begin(dir, 3, Note{Kind: Prompt, Text: "first"})
		whole, readErr := os.ReadFile(log.path)
		if err := errors.Join(beginErr, readErr, os.WriteFile(log.path, append(whole, torn...), 0o600), log.Close(Note{Kind: Stopped, Text: "last"})); err != nil {
			t.Fatal(err)
		}
		turns := Read(dir)
		if notes := turns[0].Notes; len(turns) != 1 || !turns[0].Closed || turns[0].Turn != 3 || notes[0].Text != "first" || notes[len(notes)-1].Text != "last" {
			t.Errorf("got %+v", turns)
		}
	})
}
