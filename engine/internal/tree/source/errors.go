package source

import (
	"cmp"
	"fmt"

	"github.com/autocode/autocode/events"
	"github.com/autocode/autocode/refusal"
)

// The limits, as refusals name them.
const (
	FileLimit    = "2 GiB for one file"
	EntriesLimit = "1,000,000 entries in a tree"
	DepthLimit   = "256 levels in a tree"
	SizeLimit    = "64 GiB for a tree"
	NodeLimit    = "64 MiB for the listing of one directory"
)

const exportAgain = "The recording is damaged or was not written by AutoCode. Get a new copy, or export the run again."

// Refuse makes a refusal about a path, which is the first argument of the format.
func Refuse(reason refusal.Reason, path, format string, args ...any) *refusal.Refusal {
	path = cmp.Or(path, ".")
	refused := refusal.New(reason, format, append([]any{path}, args...)...)
	refused.Paths = []string{path}
	return refused
}

// PastLimit refuses a path at which a tree outgrows one of the limits.
func PastLimit(path, limit string) error {
	return Refuse(refusal.Limit, path, "The path %.300q is past the limit of %s.", limit).
		WithHint("Leave it out of the run with .gitignore or --exclude.")
}

func missing(path string, digest events.Digest) error {
	return Refuse(refusal.Payload, path, "The content of %.300q (%s) is missing.", digest.Short()).WithHint(exportAgain)
}

func wrongSize(path string, ref events.Ref, size int64) error {
	return Refuse(refusal.Payload, path, "The tree gives %.300q a size of %d bytes, but its content has %d.", ref.Size, size).
		WithHint(exportAgain)
}

// Malformed refuses a path of a recording. The fault completes a sentence that starts with the path.
func Malformed(path, fault string) error {
	return Refuse(refusal.Format, path, "The path %.300q %s.", fault).WithHint(exportAgain)
}

// ReservedName refuses a path that leads through a name for which [Reserved] holds.
func ReservedName(path string) error {
	return Malformed(path, "would lead into .git or .autocode, which no source may hold")
}

// Failure names the path in an error of the store or of the file system.
func Failure(action, path string, err error) error {
	path = cmp.Or(path, ".")
	if refused := refusal.As(err); refused != nil {
		named := *refused // a store may hand the same refusal to several readers
		if len(named.Paths) == 0 {
			named.Paths = []string{path}
		}
		named.Hint = cmp.Or(named.Hint, exportAgain)
		return &named
	}
	return fmt.Errorf("cannot %s %q: %w", action, path, err)
}
