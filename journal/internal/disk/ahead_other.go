//go:build !linux

package disk

import "os"

// writeAhead does nothing, since only Linux can start a write without waiting for it.
func writeAhead(*os.File, int64, int64) {}
