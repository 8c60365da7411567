package main

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

// paceCollector lets the heap grow by a third of what is live, and by at least 12 MiB, before each collection.
// Go's own rule, to let it double, collects a small heap needlessly often and makes a large one's peak high.
func paceCollector() {
	if os.Getenv("GOGC") != "" {
		return
	}
	// Go takes a heap to have at least 4 MiB.
	const leastRoom, leastHeap = 12 << 20, 4 << 20
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	var pace func(struct{})
	pace = func(struct{}) {
		metrics.Read(live)
		debug.SetGCPercent(int(max(33, 100*leastRoom/max(live[0].Value.Uint64(), leastHeap))))
		runtime.AddCleanup(new(*byte), pace, struct{}{}) // This runs after the next collection.
	}
	pace(struct{}{})
}
