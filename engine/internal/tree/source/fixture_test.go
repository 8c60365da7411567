package source_test

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/autocode/autocode/refusal"
)

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatalf("%v", err)
	}
}

func equal(t testing.TB, got, want any) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Fatalf("-want +got:\n%.4000s", diff)
	}
}

func refused(t testing.TB, err error, reason refusal.Reason) refusal.Refusal {
	t.Helper()
	r := refusal.As(err)
	if r == nil || r.Reason != reason || len(r.Paths) == 0 || r.Hint == "" {
		t.Fatalf("got %.2000v, want a %s refusal with a path and a hint", err, reason)
	}
	return *r
}
