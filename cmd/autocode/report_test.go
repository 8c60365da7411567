package main

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"
	"unicode"

	"github.com/autocode/autocode/cmd/autocode/internal/page"
	"github.com/autocode/autocode/cmd/autocode/internal/term"
	"github.com/autocode/autocode/controller"
	"github.com/autocode/autocode/engine"
	"github.com/autocode/autocode/events"
	"github.com/autocode/autocode/journal"
	"github.com/autocode/autocode/refusal"
)

// reportRun writes a saved run event by event, as the controller asks, with no agent.
type reportRun struct {
	t       testing.TB
	dir     string
	journal *journal.Journal
	control *controller.Controller
}

func (r *reportRun) must(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}

func newReportRun(t testing.TB) *reportRun {
	r := &reportRun{t: t, dir: t.TempDir(), control: controller.New()}
	var err error
	r.journal, err = journal.Create(r.dir, journal.Options{})
	r.must(err)
	t.Cleanup(func() { r.journal.Close() })
	return r
}

func (r *reportRun) put(content string) events.Ref {
	ref, err := r.journal.Pack().Put([]byte(content))
	r.must(err)
	return ref
}

func (r *reportRun) encode(value any) string {
	encoded, err := events.Marshal(value)
	r.must(err)
	return string(encoded)
}

func (r *reportRun) tree(name, content string) events.Digest {
	return r.put(string(events.Tree{{Name: name, Kind: events.File, Ref: r.put(content)}}.Encode())).SHA256
}

func (r *reportRun) add(data events.Data) {
	r.t.Helper()
	r.must(r.control.Apply(data))
	_, err := r.journal.Append(time.Unix(1_800_000_000+7*int64(r.control.State().Seq), 0), data)
	r.must(err)
}

func (r *reportRun) create(run events.RunCreated, route events.Route) {
	run.Format, run.Rules, run.Origin.Kind, run.Roles = events.Newest().Format, events.Newest().Rules, events.OriginLive, map[events.Role]events.Setting{}
	run.Policy.MaxBuilds, run.Policy.MaxPlanReviews = 5, 1
	run.Policy.Timeout, run.Policy.CheckTimeout = events.Duration(time.Hour), events.Duration(time.Hour)
	for _, role := range events.Roles() {
		run.Roles[role] = events.Setting{Route: route}
	}
	r.add(&run)
}

// dispatch ends on the tree of its last step.
func (r *reportRun) dispatch(prompt string, report any, steps []events.Step, entries ...events.Entry) {
	r.t.Helper()
	start := r.control.Next().Dispatch
	r.add(&events.DispatchStarted{Dispatch: start, Prompt: r.put(prompt)})
	end := &events.DispatchFinished{Outcome: events.OutcomeOK, Report: json.RawMessage(r.encode(report)), Source: start.Source}
	var transcript strings.Builder
	for _, entry := range entries {
		transcript.WriteString(r.encode(entry) + "\n")
	}
	end.Usage = events.Usage{InputTokens: 1200, CachedTokens: 30_000, OutputTokens: 345, CostUSD: 0.25}
	if len(steps) > 0 {
		end.Source, end.Steps, end.Transcript = steps[len(steps)-1].Source, r.put(r.encode(steps)), r.put(transcript.String())
	}
	r.add(end)
}

func (r *reportRun) checks(exit int, output string) {
	request, tree := r.control.Next(), r.control.State().Source
	summary := events.Summary{Scope: request.Scope, Source: tree, SourceAfter: tree}
	for _, check := range request.Checks {
		summary.Receipts = append(summary.Receipts, events.Receipt{Result: events.Result{Check: check, ExitCode: exit}, Output: r.put(output), Source: tree})
	}
	summary.Verdict = events.VerdictOf(summary.Results())
	r.add(&events.ChecksFinished{Verdict: summary.Verdict, Summary: r.put(r.encode(summary)), Source: tree, SourceAfter: tree, Results: summary.Results()})
}

func reportOf(t testing.TB, historyPath string) string {
	t.Helper()
	var out strings.Builder
	quietHost := &app{Terminal: term.New(nil, nil, nil)}
	err := quietHost.withHistory(t.Context(), historyPath, func(history *engine.History) error {
		document, err := page.New(t.Context(), history, page.Options{Host: engine.Host{Env: []string{"HOME=" + t.TempDir()}}})
		if err != nil {
			return err
		}
		return document.Write(&out)
	})
	if err != nil {
		t.Fatal(err)
	}
	return out.String()
}

// reportAttack is markup and control characters, and reportDisarmed is how people must see it.
const (
	reportAttack   = "\"'><!--<script><img src=x onerror=alert(1)>{{.}}\x1b[2J\r\u2028\u202e"
	reportDisarmed = `"'><!--<script><img src=x onerror=alert(1)>{{.}}\x1b[2J\r\u2028\u202e`
)

// hostileReportRun has reportAttack in every field that holds free text. It returns what the page must show of each.
func hostileReportRun(t testing.TB) (dir string, shown []string) {
	r := newReportRun(t)
	name := func(field string) string {
		shown = append(shown, field+reportDisarmed)
		return field + reportAttack
	}
	x := func(field string) string { return name("</script></title>" + field) }
	r.create(events.RunCreated{
		Brief: x("brief"), Workdir: name("workdir"), System: x("system"), LeftOut: []string{x("left out")},
		Source: r.tree("a", ""), Policy: events.Policy{Checks: []string{x("check")}},
	}, events.Route{Provider: x("provider"), Model: "model"})
	decide := func(kind events.DecisionKind, text string, answers ...events.Answer) {
		r.add(&events.DecisionMade{Kind: kind, Request: r.control.Next().Public, Text: text, Answers: answers})
	}
	r.dispatch(x("prompt")+"\xff", events.RecognitionReport{Workflow: events.WorkflowBugfix, Reason: x("reason")}, nil)
	r.dispatch("", events.DiagnosisReport{Diagnosis: x("diagnosis")}, nil)
	r.dispatch("", events.PlanReport{Questions: []events.Question{{ID: "Q1", Text: x("question")}}}, nil)
	decide(events.DecisionAnswer, "", events.Answer{ID: "Q1", Text: x("answer")})
	plan := events.PlanReport{Plan: &events.Plan{
		Summary: x("plan"), Exclusions: []string{x("exclusion")},
		Criteria:   []events.Criterion{{ID: "C1", Text: x("criterion"), Kind: events.CriterionCheck, Check: x("its check")}},
		Milestones: []events.Milestone{{ID: "M1", Objective: x("objective"), Criteria: []string{"C1"}}},
		Regression: &events.Regression{Command: x("regression"), Cases: []string{x("case")}, TestPaths: []string{"tests"}},
	}}
	review := events.PlanReviewReport{Concerns: []events.Concern{{Text: x("concern")}}}
	r.dispatch("", plan, nil)
	r.dispatch("", review, nil)
	decide(events.DecisionFeedback, x("feedback"))
	r.dispatch("", plan, nil)
	r.dispatch("", review, nil)
	decide(events.DecisionApprovePlan, "")
	r.add(&events.RouteChanged{Role: events.RoleBuilder, Setting: events.Setting{Route: events.Route{Provider: "other", Model: x("model")}}})
	r.add(&events.SourceEdited{Source: r.tree(name("path"), x("content"))})
	r.dispatch("", events.BuildReport{Summary: x("summary")}, []events.Step{{Source: r.tree("a", x("line")), Label: x("label"), Call: 1}},
		events.Entry{Kind: events.EntryMessage, Text: x("message")}, events.Entry{Kind: events.EntryText, Text: x("text")},
		events.Entry{Kind: events.EntryTool, Tool: x("tool"), Command: x("command"), Output: x("tool output")})
	r.checks(1, x("check output"))

	// The controller would accept none of these here. A page shows them all the same.
	tree, start := r.control.State().Source, events.Dispatch{Stage: events.StageReviewWork, Occurrence: 1}
	start.Source = tree
	for _, data := range []events.Data{
		&events.DispatchStarted{Dispatch: start},
		&events.DispatchFinished{Outcome: events.OutcomeFailed, Reason: x("why"), Source: tree, Report: json.RawMessage(r.encode(events.WorkReviewReport{
			Criteria: []events.Judgement{{ID: x("criterion id"), Evidence: x("evidence")}},
			Findings: []events.Finding{{ID: x("finding id"), Text: x("finding")}}, Resolved: []string{x("resolved")}, Commands: []string{x("cited")},
		}))},
		&events.ReplayRefused{Refusal: refusal.Refusal{
			Reason: refusal.Check, Message: x("refusal"), Hint: x("hint"), Seq: 3, Dispatch: x("dispatch"),
			Recorded: x("recorded"), Current: x("current"), Paths: []string{x("paths")}, Output: x("output"),
		}},
	} {
		_, err := r.journal.Append(time.Now(), data)
		r.must(err)
	}
	return r.dir, shown
}

// longReportRun has one build of so many tool steps, each of which changes a line and prints output. Its check fails in the middle of long, coloured output.
func longReportRun(t testing.TB, length int, output string) string {
	r := newReportRun(t)
	counter := func(n int) events.Digest { return r.tree("counter.txt", fmt.Sprintf("The count is\n%d\nso far.\n", n)) }
	r.create(events.RunCreated{
		Brief: "Count slowly", Workdir: ".", Workflow: events.WorkflowDirect, Source: counter(0), Policy: events.Policy{Checks: []string{"make test"}},
	}, events.Route{Provider: "scripted"})
	var steps []events.Step
	var calls []events.Entry
	for n := 1; n <= length; n++ {
		steps = append(steps, events.Step{Source: counter(n), Label: fmt.Sprint("count ", n), Call: len(steps) + 1})
		calls = append(calls, events.Entry{Kind: events.EntryTool, Command: fmt.Sprint("count ", n), ExitCode: new(0), Output: fmt.Sprintln(n) + output})
	}
	r.dispatch("Count.", events.BuildReport{Summary: "Counted."}, steps, calls...)
	noise := strings.Repeat("\x1b[32mok\x1b[0m noise\n", 50_000)
	r.checks(1, "the first line\n"+noise+"\x1b[1;31mFAIL\x1b[0m counter: want 7\n"+noise+"the last line\n")
	return r.dir
}

var reportData = regexp.MustCompile(`<script id="data" type="application/json">(.*)</script>`)

func TestAReportKeepsTextAsText(t *testing.T) {
	dir, shown := hostileReportRun(t)
	document := reportOf(t, dir)
	for markup, want := range map[string]int{"<script": 2, "</script": 2, "</title": 1, "<img": 0, "<!--": 0} {
		if got := strings.Count(document, markup); got != want {
			t.Errorf("%s is there %d times, want %d", markup, got, want)
		}
	}
	var texts strings.Builder
	for tokens := json.NewDecoder(strings.NewReader(reportData.FindStringSubmatch(document)[1])); ; {
		token, err := tokens.Token()
		if err != nil {
			break
		}
		fmt.Fprintln(&texts, token)
	}
	for _, want := range shown {
		if !strings.Contains(texts.String(), want) {
			t.Errorf("the page lacks %s", want)
		}
	}
	for _, c := range document + texts.String() {
		if c != '\n' && c != '\t' && (c == unicode.ReplacementChar || unicode.In(c, unicode.Cc, unicode.Bidi_Control, unicode.Zl)) {
			t.Fatalf("the page holds %q", c)
		}
	}
}

const reportDemo = "internal/demo/recording"

func TestAReportStandsAlone(t *testing.T) {
	document := reportOf(t, reportDemo)
	if absolute, _ := filepath.Abs(reportDemo); reportOf(t, absolute) != document {
		t.Error("the page depends on how its history was named")
	}
	own := reportData.ReplaceAllString(document, "")
	references := regexp.MustCompile(`(?i)\b(src|href|action)=.[^#]\S*|url\([^)]*|@import|https?:|\bimport\b|fetch\(`).FindAllString(own, -1)
	if got := strings.Join(references, " "); got != `href="data:,"> url(#tip` {
		t.Errorf("the page refers to %s", got)
	}
	if !strings.Contains(own, `http-equiv="Content-Security-Policy" content="default-src &#39;none&#39;;`) {
		t.Error("the page has no policy that forbids fetching")
	}
}

func TestAReportKeepsTheFailureAndBothEndsOfALongOutput(t *testing.T) {
	document := reportOf(t, longReportRun(t, 2, strings.Repeat("chatter\n", 30_000)))
	if len(document) > 300<<10 {
		t.Errorf("the page has %d bytes", len(document))
	}
	for _, want := range []string{"the first line", "the last line", "FAIL counter: want 7", ` KiB"`, "autocode journal show SOURCE 4", "autocode journal show SOURCE 2"} {
		if !strings.Contains(document, want) {
			t.Errorf("the page lacks %s", want)
		}
	}
}

func TestAReportBelievesNoPassThatItsReceiptsContradict(t *testing.T) {
	r := newReportRun(t)
	tree := r.tree("a", "")
	r.create(events.RunCreated{Workdir: ".", Workflow: events.WorkflowDirect, Source: tree, Policy: events.Policy{Checks: []string{"true"}}}, events.Route{Provider: "scripted"})
	r.dispatch("", events.BuildReport{}, nil)
	passed := []events.Result{{Check: r.control.Next().Checks[0]}}
	summary := events.Summary{Scope: r.control.Next().Scope, Verdict: events.Pass, Source: tree, SourceAfter: tree}
	summary.Receipts = []events.Receipt{{Result: events.Result{Check: passed[0].Check, ExitCode: 1}, Output: r.put(""), Source: tree}}
	r.add(&events.ChecksFinished{Verdict: events.Pass, Summary: r.put(r.encode(summary)), Source: tree, SourceAfter: tree, Results: passed})
	document := reportOf(t, r.dir)
	for text, want := range map[string]bool{
		"REPLAY_REFUSED": true, "evidence at event 4": true, "not accepted": true,
		"TASK_COMPLETE": false, `"recorded PASS"`: false, `taken" data-phase="done"`: false,
	} {
		if strings.Contains(document, text) != want {
			t.Errorf("that the page has %s is %v", text, !want)
		}
	}
}

// sessionReportRun is a session of so many turns and calls. Each call follows a message in Markdown, and edits one of 20 Go files.
func sessionReportRun(t testing.TB, turns, calls int) string {
	r := newReportRun(t)
	var files events.Tree
	source := func(n int) events.Ref {
		return r.put("package app\n\n" + strings.Repeat("// Limit is how many fit.\n", 40) + fmt.Sprintf("func Limit() int { return %d }\n", n))
	}
	for n := range 20 {
		files = append(files, events.TreeEntry{Name: fmt.Sprintf("part%02d.go", n), Kind: events.File, Ref: source(0)})
	}
	tree := func() events.Digest { return r.put(string(files.Encode())).SHA256 }
	r.create(events.RunCreated{Brief: "Raise the limits", Workdir: ".", Workflow: events.WorkflowSession, Source: tree()}, events.Route{Provider: "scripted"})
	for turn := range turns {
		if turn > 0 {
			r.add(&events.DecisionMade{Kind: events.DecisionFollowUp, Text: fmt.Sprint("Raise them again, time ", turn+1)})
		}
		var steps []events.Step
		var entries []events.Entry
		for call := 1; call <= calls; call++ {
			n := turn*calls + call
			files[n%20].Ref = source(n)
			command := fmt.Sprintf("raise %s to %d", files[n%20].Name, n)
			steps = append(steps, events.Step{Source: tree(), Label: command, Exact: true, Call: call})
			entries = append(entries, events.Entry{Kind: events.EntryMessage, Text: fmt.Sprintf("`Limit` is **too low** for case-%d.", n)},
				events.Entry{Kind: events.EntryTool, Command: command, Output: strings.Repeat(fmt.Sprintln("a line of output from call", n), 30)})
		}
		r.dispatch("", events.AnswerReport{Answer: "Raised:\n\n- [the limits](https://example.com/a)\n- ![a chart](https://example.com/b.png)\n\n| File | Limit |\n|---|---|\n| all | higher |"}, steps, entries...)
	}
	return r.dir
}
