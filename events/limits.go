package events

// Limits of every format. Going past one is a refusal with the reason "limit".
const (
	MaxFileSize    = 2 << 30
	MaxTreeEntries = 1_000_000
	MaxTreeDepth   = 256
	MaxTreeSize    = 64 << 30
	MaxEvents      = 1_000_000
	MaxEventLine   = 8 << 20
	// MaxOutputLine bounds one line that a provider prints.
	MaxOutputLine = 64 << 20
	// MaxText bounds a brief, a report, an answer or a piece of feedback.
	MaxText = 1 << 20
	// MaxDocument bounds a payload that is decoded whole: a tree node, a summary, tool receipts or steps.
	MaxDocument = 64 << 20
)
