package turnlog

import "slices"

// IsBusy reports whether a call that may itself change files has begun and not ended.
func (l Log) IsBusy() bool {
	calls, _ := pairCalls(slices.Collect(l.Notes()))
	return slices.ContainsFunc(calls, func(c call) bool { return c.ends < 0 && !c.ReadOnly && !c.Delegates })
}
