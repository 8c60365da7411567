package history

import (
	"strings"

	"github.com/autocode/autocode/events"
)

// Position names a moment in one of a workspace's runs or sessions. Its text form is NAME:AT, such as claude-3fa9c2d1:turn#2.3.
type Position struct {
	// Run is empty for the newest run, or for one that goes without saying.
	Run string
	// At is as [History.Locate] reads it.
	At string
}

// ParsePosition reads NAME:AT or AT.
func ParsePosition(text string) Position {
	colon := strings.LastIndexByte(text, ':')
	return Position{text[:max(colon, 0)], text[colon+1:]}
}

func (p Position) String() string {
	if p.Run == "" || p.At == "" {
		return p.Run + p.At
	}
	return p.Run + ":" + p.At
}

// MarshalText returns the text form.
func (p Position) MarshalText() ([]byte, error) { return []byte(p.String()), nil }

// UnmarshalText reads the text form.
func (p *Position) UnmarshalText(text []byte) error {
	*p = ParsePosition(string(text))
	return nil
}

// TargetOf returns the position that an operation reversed or restored. It is zero for any other.
func TargetOf(operation events.Operation) Position {
	if operation.Kind == events.OperationApply {
		return Position{}
	}
	return ParsePosition(operation.Target)
}

// IsZero reports whether the position names nothing.
func (p Position) IsZero() bool { return p == Position{} }
