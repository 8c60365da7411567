package rundir

import (
	"path/filepath"
	"strings"

	"github.com/autocode/autocode/engine/internal/host/fsutil"
	"github.com/autocode/autocode/events"
)

// ignoredFile lists the paths that were ignored at some time in a run, each ended by a NUL.
const ignoredFile = "ignored"

// Ignored returns the paths that stay out of the run in dir, whatever becomes of the ignore patterns.
func Ignored(dir string) []string {
	data, _ := fsutil.ReadRegular(filepath.Join(dir, ignoredFile), 4*events.MaxDocument)
	paths := strings.Split(string(data), "\x00")
	return paths[:len(paths)-1]
}

// SaveIgnored replaces those paths.
func SaveIgnored(dir string, paths []string) error {
	var data []byte
	for _, path := range paths {
		data = append(append(data, path...), 0)
	}
	return fsutil.Replace(filepath.Join(dir, ignoredFile), data)
}
