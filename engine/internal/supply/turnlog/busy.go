package turnlog

import (
	"slices"
	"time"
)

// IsBusy reports whether a call that may itself change files has begun and not ended.
func (l Log) IsBusy() bool { return !l.BusySince().IsZero() }

// BusySince returns when the latest such call began, or zero if there is none.
func (l Log) BusySince() time.Time {
	calls, _ := pairCalls(slices.Collect(l.Notes()))
	for _, c := range slices.Backward(calls) {
		if c.ends < 0 && !c.ReadOnly && !c.Delegates {
			return c.Entry.Began
		}
	}
	return time.Time{}
}
