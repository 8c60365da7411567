// Package fsutil resolves paths, and reads and replaces small files without ever waiting on a FIFO or a device.
package fsutil
