//go:build faults

package faults

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"slices"
	"strings"
)

// Unsynced remembers what each file held when it was last synced, for as long as it has been written since.
// Names are taken to reach the disk at once, so a new file that was never synced is left empty.
type Unsynced struct{ files []unsyncedFile }

// An unsyncedFile stays open, so that it is found again under any name.
type unsyncedFile struct {
	*os.File
	info   fs.FileInfo
	synced []byte
}

// note is given each call before it is made.
func (u *Unsynced) note(call Call) {
	info, err := os.Lstat(call.Path)
	if err != nil || !info.Mode().IsRegular() {
		return
	}
	at := slices.IndexFunc(u.files, func(file unsyncedFile) bool { return os.SameFile(file.info, info) })
	switch {
	case at >= 0 && strings.HasSuffix(call.Name, "sync"):
		u.files[at].Close()
		u.files = slices.Delete(u.files, at, at+1)
	case at < 0 && (strings.Contains(call.Name, "write") || call.Name == "copy" || call.Name == "truncate"):
		if file, err := os.OpenFile(call.Path, os.O_RDWR, 0); err == nil {
			synced, _ := io.ReadAll(file)
			u.files = append(u.files, unsyncedFile{file, info, synced})
		}
	}
}

// Lose gives each file back what it held at its last sync.
func (u *Unsynced) Lose() (err error) {
	for _, file := range u.files {
		_, writeErr := file.WriteAt(file.synced, 0)
		err = errors.Join(err, writeErr, file.Truncate(int64(len(file.synced))), file.Close())
	}
	u.files = nil
	return err
}
