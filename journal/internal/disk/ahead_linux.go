package disk

import (
	"os"

	"golang.org/x/sys/unix"
)

// writeAhead sends a part of a file on its way to the disk. It promises nothing: any trouble is left for [Sync] to report.
func writeAhead(file *os.File, offset, size int64) {
	_ = unix.SyncFileRange(int(file.Fd()), offset, size, unix.SYNC_FILE_RANGE_WRITE)
}
