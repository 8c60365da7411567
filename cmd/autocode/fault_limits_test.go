//go:build faults && linux

package main

import (
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/autocode/autocode/events"
)

// BenchmarkRefusal measures the whole process that refuses each limit and each lie: its time and its peak memory.
func BenchmarkRefusal(b *testing.B) {
	heavy := []strangerCase{
		{name: "wide directory", reason: "limit", forge: func(f *forgery) { f.ending(f.fan(events.MaxTreeEntries+1, f.file("a"))) }},
		{name: "millions of empty steps", reason: "evidence", forge: func(f *forgery) {
			steps := "[" + strings.Repeat("{},", events.MaxDocument/3-2) + "{}]"
			f.build(f.top(), f.top(), events.Activity{Steps: f.put([]byte(steps))})
		}},
	}
	for _, c := range slices.Concat(strangerLimits(), strangerLies(), heavy) {
		b.Run(c.name, func(b *testing.B) {
			f := newForgery(newFaultRig(b))
			c.forge(f)
			f.save("recording")
			f.pack, f.lines = nil, nil
			f.must(forgetPeak())
			var peak int64
			for b.Loop() {
				cmd := f.command("autocode", faultReplay...)
				output, _ := cmd.CombinedOutput() // The status is judged next.
				if o := (faultOutcome{status: cmd.ProcessState.ExitCode(), stderr: string(output)}); o.refusal() != c.reason {
					b.Fatalf("want a %s refusal: %s", c.reason, o)
				}
				peak = max(peak, cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss)
			}
			b.ReportMetric(float64(peak)/1024, "peak-MiB")
		})
	}
}
