package rundir

import (
	"path/filepath"

	"github.com/autocode/autocode/engine/internal/host/fsutil"
)

const (
	// ImportsFolder is in a repository's store. It holds a folder for each recording that came from elsewhere, and one pack for them all.
	ImportsFolder = "imports"
	// ArrivalFile is in such a folder, and says where the recording came from.
	ArrivalFile = "arrival"
)

// IsImport reports whether dir is one of those folders.
func IsImport(dir string) bool {
	return filepath.Base(filepath.Dir(dir)) == ImportsFolder && fsutil.Exists(filepath.Join(dir, ArrivalFile))
}
