package events

// ProviderAutoCode is the agent of the sessions in which AutoCode itself changes a person's files.
const ProviderAutoCode = "autocode"

// Operation is what such a turn did.
type Operation struct {
	Kind OperationKind `json:"kind"`
	// Target is the position that was reversed or restored, as NAME:AT, or the name of what was applied.
	// The name of a recording is the start of its digest.
	Target string `json:"target"`
	// Partial marks a restore or an undo of only some paths.
	Partial bool `json:"partial,omitzero"`
}

func (o Operation) String() string { return string(o.Kind) + " " + o.Target }

// OperationKind is the command that changed the files.
type OperationKind string

// The kinds of operation.
const (
	OperationUndo    OperationKind = "undo"
	OperationRedo    OperationKind = "redo"
	OperationRestore OperationKind = "restore"
	OperationApply   OperationKind = "apply"
	// OperationRewind reverses its target, which is a turn, and the later turns that its session had by then.
	OperationRewind OperationKind = "rewind"
)
