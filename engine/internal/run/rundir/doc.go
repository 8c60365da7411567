// Package rundir knows where runs and sessions are on disk, and the files in their folders that
// belong to this machine and never enter a journal.
package rundir
