package controller_test

import (
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"pgregory.net/rapid"

	"github.com/autocode/autocode/controller"
	"github.com/autocode/autocode/events"
	"github.com/autocode/autocode/refusal"
)

// A moment is what a controller shows after an event.
type moment struct {
	State   controller.State
	Request controller.Request
}

func now(c *controller.Controller) moment { return moment{c.State(), c.Next()} }

// anyRun draws a run that the controller accepts, and the moment after each of its events.
func anyRun(t *rapid.T) (run []events.Data, moments []moment) {
	c := controller.New()
	for range rapid.IntRange(1, 80).Draw(t, "length") {
		verb, keys := anyLine(t, c)
		for _, data := range happen(t, c, verb, keys) {
			if err := c.Apply(data); err != nil {
				t.Fatalf("%s %v, which answers the request, was refused: %v", verb, keys, err)
			}
			run, moments = append(run, data), append(moments, now(c))
		}
	}
	return run, moments
}

// anyLine draws a line of a timeline that may come next.
func anyLine(t *rapid.T, c *controller.Controller) (verb string, keys options) {
	pick := func(choices string) string {
		return strings.TrimSuffix(rapid.SampledFrom(strings.Fields(choices)).Draw(t, "choice"), "-")
	}
	const efforts = "- low medium high xhigh max"
	request := c.Next()
	keys = options{"tree": pick("- - a b c"), "session": pick("- - no"), "cost": pick("- 1")}
	if request.Kind == controller.Create {
		return "create", options{
			"workflow": pick("- - build build bugfix direct record review discuss session"), "check": pick("- make"), "protect": pick("- - - tests"),
			"words": pick("1 200"), "max-builds": pick("1 2 5"), "max-plan-reviews": pick("1 2"), "progressive": pick("- yes"),
			"rules": pick("1 2"), "max-cost": pick("- - 3"),
			"builder.effort": pick(efforts), "plan_reviewer.effort": pick(efforts), "plan_reviewer.light_effort": pick("- low"),
		}
	}
	if c.TakesUnasked(events.DecisionCheck) && pick("- - - - - - - check") != "" {
		return "check", options{"check": pick("make lint")}
	}
	if c.TakesUnasked(events.DecisionFollowUp) && pick("- - follow-up") != "" {
		return "follow-up", keys
	}
	if c.TakesFeedback() && pick("- - feedback") != "" {
		return "feedback", keys
	}
	if request.Kind == controller.Done {
		return "follow-up", keys
	}
	switch pick("- - - - - - - - - - edit route") {
	case "edit":
		return "edit", keys
	case "route":
		return "route", options{pick("builder planner reviewer") + ".provider": pick("agent other"), "builder.effort": pick(efforts)}
	}
	switch {
	case request.Kind == controller.RunChecks:
		return pick("PASS PASS FAIL"), keys
	case request.Kind == controller.Decide && request.Public.Kind == events.RequestAnswer:
		return "answer", keys
	case request.Kind == controller.Decide && request.Public.Kind == events.RequestResume:
		return "resume", keys
	case request.Kind == controller.Decide:
		return pick("approve approve approve feedback"), keys
	}
	keys["workflow"], keys["small"] = pick("build bugfix direct review discuss"), pick("- yes")
	keys["questions"], keys["plan"] = pick("- - - yes"), pick("C1 H1 C1,C2 C1+H2+H3,C4 C1,H2 H1,C2")
	keys["blocking"], keys["resolved"], keys["unmet"] = pick("- - - F1"), pick("F1 F1 -"), pick("- - - - C1")
	return pick("ok ok ok ok ok ok ok ok invalid failed timeout abandoned"), keys
}

// stored returns an event's data as a journal gives it back.
func stored(t *rapid.T, data events.Data) events.Data {
	event, err := events.Newest().New(1, events.Digest{}, time.Time{}, data)
	if err != nil {
		t.Fatal(err)
	}
	return event.Data
}

func TestAnyAcceptedRunReplaysToTheSameStates(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		run, moments := anyRun(t)
		replay := controller.New()
		for n, data := range run {
			if err := replay.Apply(stored(t, data)); err != nil {
				t.Fatalf("event %d: %v", n+1, err)
			}
			if diff := cmp.Diff(moments[n], now(replay), cmpopts.EquateEmpty(), cmpopts.IgnoreFields(events.DispatchFinished{}, "Report")); diff != "" {
				t.Fatalf("after event %d (-live +replay)\n%s", n+1, diff)
			}
		}
	})
}

func TestProofNeedsAPassOnTheFinalTree(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		run, moments := anyRun(t)
		var last *events.ChecksFinished
		for n, data := range run {
			if round, ok := data.(*events.ChecksFinished); ok {
				last = round
			} else if started, ok := data.(*events.DispatchStarted); ok && started.Stage == events.StageBuild {
				last = nil
			} else if decision, ok := data.(*events.DecisionMade); ok && decision.Kind == events.DecisionCheck {
				last = nil
			}
			state, complete := moments[n].State, moments[n].Request.Kind == controller.Done
			passed := last != nil && last.Verdict == events.Pass && last.SourceAfter == state.Source
			builds := state.Workflow != events.WorkflowReview && state.Workflow != events.WorkflowDiscuss && state.Workflow != events.WorkflowSession
			if state.Proved() && (!complete || !passed) || complete && builds && len(state.DueChecks()) > 0 && !passed {
				t.Fatalf("after event %d: complete %v, proved %v, passed on this tree %v", n+1, complete, state.Proved(), passed)
			}
		}
	})
}

// A forgery is an event with one compared field changed, and the reason for which it must be refused.
type forgery struct {
	reason refusal.Reason
	data   events.Data
}

func forgeries(t *rapid.T, original events.Data) (all []forgery) {
	other := events.Sum([]byte("another tree"))
	switch original.(type) {
	case *events.DispatchStarted:
		all = append(all, forge(t, original, refusal.Stage, func(d *events.DispatchStarted) { d.Stage += "s" }),
			forge(t, original, refusal.Occurrence, func(d *events.DispatchStarted) { d.Occurrence++ }),
			forge(t, original, refusal.Route, func(d *events.DispatchStarted) { d.Route.Provider += "s" }),
			forge(t, original, refusal.Route, func(d *events.DispatchStarted) { d.Route.Model += "s" }),
			forge(t, original, refusal.Route, func(d *events.DispatchStarted) { d.Route.Effort += "s" }),
			forge(t, original, refusal.Session, func(d *events.DispatchStarted) { d.Session += "1" }),
			forge(t, original, refusal.Source, func(d *events.DispatchStarted) { d.Source = other }),
			// Of several differences, the first in the order of comparison is named.
			forge(t, original, refusal.Route, func(d *events.DispatchStarted) { d.Source, d.Session, d.Route.Model = other, "x", "x" }))
	case *events.ChecksFinished:
		flipped := map[events.Verdict]events.Verdict{events.Pass: events.Fail, events.Fail: events.Pass}
		all = append(all, forge(t, original, refusal.Source, func(d *events.ChecksFinished) { d.Source = other }),
			forge(t, original, refusal.Evidence, func(d *events.ChecksFinished) { d.Verdict = flipped[d.Verdict] }),
			forge(t, original, refusal.Evidence, func(d *events.ChecksFinished) { d.Results = d.Results[1:] }),
			forge(t, original, refusal.Evidence, func(d *events.ChecksFinished) { d.Results[0].Command += "s" }),
			forge(t, original, refusal.Evidence, func(d *events.ChecksFinished) { d.Summary = events.Ref{} }))
	case *events.DecisionMade:
		// Every leaf of the request counts, however deep in the plan.
		for leaf := 0; ; leaf++ {
			skip := leaf
			forged := forge(t, original, refusal.Decision, func(d *events.DecisionMade) { alter(reflect.ValueOf(d.Request), &skip) })
			if skip >= 0 {
				break
			}
			all = append(all, forged)
		}
	}
	return all
}

func forge[T any](t *rapid.T, original events.Data, reason refusal.Reason, change func(*T)) forgery {
	data := stored(t, original)
	change(any(data).(*T))
	return forgery{reason, data}
}

// alter changes one leaf of a value, after passing over skip of them, and leaves skip negative if it did.
func alter(value reflect.Value, skip *int) {
	switch value.Kind() {
	case reflect.Pointer:
		if !value.IsNil() {
			alter(value.Elem(), skip)
		}
	case reflect.Struct:
		for n := range value.NumField() {
			alter(value.Field(n), skip)
		}
	case reflect.Slice:
		for n := range value.Len() {
			alter(value.Index(n), skip)
		}
	case reflect.String:
		if *skip--; *skip == -1 {
			value.SetString(value.String() + "s")
		}
	case reflect.Bool:
		if *skip--; *skip == -1 {
			value.SetBool(!value.Bool())
		}
	case reflect.Array:
		if *skip--; *skip == -1 {
			value.Index(0).SetUint(value.Index(0).Uint() ^ 1)
		}
	}
}

func TestAnyChangedFieldIsRefusedAtItsEvent(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		run, moments := anyRun(t)
		c := controller.New()
		for n, data := range run {
			for _, forged := range forgeries(t, data) {
				refused := refusal.As(c.Apply(forged.data))
				if refused == nil || refused.Reason != forged.reason || refused.Seq != n+1 {
					t.Fatalf("event %d as %v: got %v, want a %s refusal there", n+1, forged.data, refused, forged.reason)
				}
				if forged.reason != refusal.Evidence && refused.Recorded == refused.Current {
					t.Fatalf("the refusal does not show what differs: %v", refused)
				}
			}
			// The refusals left no trace.
			if err := c.Apply(data); err != nil || !reflect.DeepEqual(now(c), moments[n]) {
				t.Fatalf("event %d after its forgeries: %v\n%s", n+1, err, cmp.Diff(moments[n], now(c)))
			}
		}
	})
}

func TestARecordingEndsOnlyWhereARunCanRest(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		run, _ := anyRun(t)
		c := controller.New()
		for _, data := range run {
			if err := c.Apply(data); err != nil {
				t.Fatal(err)
			}
			want := map[controller.Kind]refusal.Reason{
				controller.Start: refusal.Stage, controller.RunChecks: refusal.Stage, controller.Finish: refusal.Incomplete,
			}[c.Next().Kind]
			var got refusal.Reason
			if refused := refusal.As(c.End()); refused != nil {
				got = refused.Reason
			}
			if got != want {
				t.Fatalf("ending before %s: refused as %q, want %q", c.Next(), got, want)
			}
		}
	})
}

// A row that no run can take would make the diagram lie.
func TestEveryRowOfTheTableCanBeTaken(t *testing.T) {
	untaken := controller.Transitions()
	runs := rapid.Custom(func(t *rapid.T) []moment {
		_, moments := anyRun(t)
		return moments
	})
	for seed := 0; seed < 20000 && len(untaken) > 0; seed++ {
		for _, moment := range runs.Example(seed) {
			untaken = slices.DeleteFunc(untaken, func(move controller.Transition) bool { return move == moment.State.Move })
		}
	}
	if len(untaken) > 0 {
		t.Errorf("no run took %v", untaken)
	}
}
