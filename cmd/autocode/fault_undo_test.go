//go:build faults && linux && amd64

package main

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/autocode/autocode/cmd/autocode/internal/faults"
)

// wreckedRig returns a rig whose project has had a run's change, and holds an edit and an ignored file of the person's own.
func wreckedRig(t *testing.T, recorded *faultRig) *faultRig {
	r := newFaultRig(t)
	r.take(recorded, "project", "recording")
	r.write("project/.git/info/exclude", "*.log\n")
	r.write("project/bin/dear.log", "not captured\n")
	r.write("project/mine", "typed since\n")
	return r
}

// TestAFaultAtAnyWriteOfAnUndo requires that each file is whole after a fault, that the same command finishes, and that another goes back.
func TestAFaultAtAnyWriteOfAnUndo(t *testing.T) {
	recorded := recordedRig(t)
	for _, job := range []struct{ first, command, back string }{
		{"", "undo", "redo"}, {"", "restore task:1", "undo"}, {"undo", "apply recording", "undo"}, {"undo", "redo", "undo"},
	} {
		args := func(command string) []string { return append(strings.Fields(command), "--workspace", "project") }
		prepare := func(t *testing.T) *faultRig {
			r := wreckedRig(t, recorded)
			if job.first != "" {
				r.expect(0, args(job.first)...)
			}
			return r
		}
		r := prepare(t)
		before := r.source("project")
		o, whole := r.traced(args(job.command), faults.Fault{})
		after := r.source("project")
		if o.status != 0 || maps.Equal(before, after) {
			t.Fatalf("with no fault: %s", o)
		}
		for n, kind := range faultKinds {
			calls := slices.DeleteFunc(slices.Clone(whole.Calls), func(call faults.Call) bool { return !kind.Hits(call) })
			if kind == faults.PowerLoss { // It also strikes just after the command has ended.
				calls = append(calls, faults.Call{Path: "project/"})
			}
			for at := 1; at <= len(calls); at++ {
				// Every kill among the person's own files is tried.
				if own := strings.Contains(calls[at-1].Path, "project/"); (at+n+*crashOffset)%*crashStride != 0 && (!own || kind != faults.Kill && at < len(calls)) {
					continue
				}
				t.Run(fmt.Sprintf("%s/%s/%d", job.command, kind, at), func(t *testing.T) {
					t.Parallel()
					r := prepare(t)
					o, result := r.traced(args(job.command), faults.Fault{Kind: kind, At: at})
					r.Logf("struck %v: %s", result.Struck, o)
					halfway := r.source("project")
					for path, file := range halfway {
						if file != before[path] && file != after[path] && !strings.Contains(path, ".autocode-partial-") {
							r.Errorf("%s is neither old nor new", path)
						}
					}
					switch {
					case maps.Equal(halfway, after):
					case o.status == 0:
						r.Errorf("it reported success, and the files are not all new")
					case maps.Equal(halfway, before) || at%2 == 0:
						r.expect(0, args(job.command)...)
						r.expectSource("project", after)
					default:
						r.expect(0, args(job.back)...)
						r.expectSource("project", before)
					}
				})
			}
		}
	}
}
