//go:build faults && linux && amd64

package main

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/autocode/autocode/cmd/autocode/internal/faults"
)

// TestAFaultAtAnyWriteOfAnImport leaves the import whole or absent, and importing again makes it whole. A pull writes in the same way.
func TestAFaultAtAnyWriteOfAnImport(t *testing.T) {
	clean, args := recordedRig(t), []string{"import", "recording", "--workspace", "project"}
	prepare := func(t *testing.T) *faultRig {
		r := newFaultRig(t)
		r.take(clean, "recording")
		return r
	}
	first := prepare(t)
	o, whole := first.traced(args, faults.Fault{})
	if o.status != 0 {
		t.Fatalf("with no fault: %s", o)
	}
	name := strings.Fields(o.stdout)[1]
	for n, kind := range faultKinds {
		calls := slices.DeleteFunc(slices.Clone(whole.Calls), func(call faults.Call) bool { return !kind.Hits(call) })
		for at := 1 + (n+*crashOffset)%*crashStride; at <= len(calls); at += *crashStride {
			t.Run(fmt.Sprintf("%s/%d", kind, at), func(t *testing.T) {
				t.Parallel()
				r := prepare(t)
				if o, _ := r.traced(args, faults.Fault{Kind: kind, At: at}); faultPanic.MatchString(o.stderr) {
					r.Fatal(o)
				}
				verify := func() {
					command := r.command("autocode", "journal", "verify", name)
					command.Dir = r.path("project")
					if output, err := command.CombinedOutput(); err != nil {
						r.Fatalf("%v: %s", err, output)
					}
				}
				if strings.Contains(r.expect(0, "runs", "--workspace", "project").stdout, name) {
					verify()
				}
				r.expect(0, args...)
				verify()
			})
		}
	}
}
