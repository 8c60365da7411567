package checks

import (
	"fmt"
	"slices"
	"testing"

	"github.com/autocode/autocode/events"
)

func TestOnlyATreeThatSettlesIsProved(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct {
		checks    []string
		verdict   events.Verdict
		repeated  bool
		unsettled []string
	}{
		"nothing changes":     {[]string{"true", "mkdir -p out; echo $$ > out/log"}, events.Pass, false, nil},
		"a failure":           {[]string{"echo 2 > f; false"}, events.Fail, false, nil},
		"a formatter":         {[]string{"true", "echo 2 > f"}, events.Pass, true, nil},
		"by-products":         {[]string{"echo $$ > log; touch log-$$"}, events.Pass, true, nil},
		"a spoiler":           {[]string{"grep 1 f", "echo 2 > f"}, events.Fail, true, []string{"f"}},
		"a counter":           {[]string{"echo 1 >> f"}, events.Pass, true, []string{"f"}},
		"a change and revert": {[]string{"echo 2 > f", "grep 2 f", "echo 1 > f"}, events.Pass, true, []string{"f"}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := newRecorder(t, events.Newest(), "echo 1 > f; echo out > .gitignore", test.checks...)
			for _, got := range []events.Summary{r.check(""), r.replay()[0]} {
				if got.Verdict != test.verdict || got.Repeated != test.repeated || !slices.Equal(got.Unsettled, test.unsettled) {
					t.Errorf("got %s, repeated %v, unsettled %q", got.Verdict, got.Repeated, got.Unsettled)
				}
			}
		})
	}
}

func TestAByProductIsOneForAsLongAsTheChecksMadeIt(t *testing.T) {
	t.Parallel()
	r := newRecorder(t, events.Newest(), "", "echo $$ >> log")
	for _, script := range []string{"", "echo edited > log"} {
		if got := r.check(script).Unsettled; got != nil {
			t.Errorf("after %q, %q are unsettled", script, got)
		}
	}
	r.add(&events.SourceEdited{Source: r.sh("rm log")})
	if got := r.check("echo mine > log").Unsettled; !slices.Equal(got, []string{"log"}) {
		t.Errorf("of a file that somebody else made, got %q", got)
	}
}

func TestTheFirstRulesKeepTheFirstPassAndLoseItsProof(t *testing.T) {
	t.Parallel()
	r := newRecorder(t, events.Version{Format: 1, Rules: 1}, "echo 1 > f", "grep 1 f", "echo 2 > f")
	for _, got := range []events.Summary{r.check(""), r.replay()[0]} {
		if got.Verdict != events.Pass || got.Repeated || got.Conditions.Times != nil || got.Unsettled == nil {
			t.Errorf("got %+v", got)
		}
	}
}

// BenchmarkConditions notes those of 10,000 files, of which one changes between two rounds.
func BenchmarkConditions(b *testing.B) {
	r := newRecorder(b, events.Newest(), "for d in $(seq 500); do mkdir $d; (cd $d; touch $(seq 20)); done; git init -q; git add .;"+
		"git -c user.name=Dev -c user.email=dev@example.invalid commit -qm start")
	for n := 0; b.Loop(); n++ {
		b.StopTimer()
		r.check(fmt.Sprintf("echo %d > 1/1", n))
		b.StartTimer()
		_, err := r.round.Notes.conditions(b.Context(), r.round)
		must(b, err)
	}
}
