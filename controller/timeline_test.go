package controller_test

import (
	"cmp"
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	gocmp "github.com/google/go-cmp/cmp"

	"github.com/autocode/autocode/controller"
	"github.com/autocode/autocode/events"
	"github.com/autocode/autocode/refusal"
)

var update = flag.Bool("update", false, "rewrite the timelines in testdata with what the controller says")

// TestTimelines plays each file in testdata. A line is what happens, and the
// line below it, after "->", is what the controller then asks for.
//
//	create KEY=VALUE...     workflow, check, protect, words, max-builds, max-cost, progressive, rules, ROLE.KEY
//	ok KEY=VALUE...         the requested dispatch starts and ends ok; see report for the keys
//	invalid, failed, timeout, abandoned, started
//	PASS, FAIL              a round of checks
//	approve, answer, resume, feedback, follow-up, check, instruction
//	edit, route ROLE.KEY=VALUE
//
// With tree=NAME an event leaves another tree, and with session=no a dispatch gives no session id.
// A dispatch may have a cost and a cause, and a resume a max-cost.
func TestTimelines(t *testing.T) {
	files, _ := filepath.Glob("testdata/*.timeline")
	if len(files) == 0 {
		t.Fatal("there is no timeline")
	}
	for _, file := range files {
		t.Run(filepath.Base(file), func(t *testing.T) {
			want, err := os.ReadFile(file)
			if err != nil {
				t.Fatal(err)
			}
			got := play(t, string(want))
			if *update {
				if err := os.WriteFile(file, []byte(got), 0o666); err != nil {
					t.Fatal(err)
				}
			} else if diff := gocmp.Diff(string(want), got); diff != "" {
				t.Errorf("(-want +got)\n%s", diff)
			}
		})
	}
}

func play(t *testing.T, timeline string) string {
	var out strings.Builder
	var c *controller.Controller
	for line := range strings.Lines(timeline) {
		words := strings.Fields(line)
		if len(words) > 0 && words[0] == "->" {
			continue
		}
		out.WriteString(line)
		if len(words) == 0 || words[0] == "#" {
			continue
		}
		if words[0] == "create" {
			c = controller.New()
		}
		keys := options{}
		for _, word := range words[1:] {
			key, value, _ := strings.Cut(word, "=")
			keys[key] = cmp.Or(value, "yes")
		}
		var err error
		for _, data := range happen(t, c, words[0], keys) {
			err = errors.Join(err, c.Apply(data))
		}
		fmt.Fprintf(&out, "    -> %s\n", describe(c, err))
	}
	return out.String()
}

func describe(c *controller.Controller, err error) string {
	if err != nil {
		return "refused: " + refusal.As(err).Headline()
	}
	request := c.Next()
	text := request.String()
	for _, check := range request.Checks {
		text += "; " + check.String()
	}
	if request.Public != nil && len(request.Public.Concerns) > 0 {
		text += ", with concerns"
	}
	if c.State().Proved() {
		text += ", and proved"
	}
	return text
}

type options map[string]string

func (o options) list(key string) []string {
	return strings.FieldsFunc(o[key], func(c rune) bool { return c == ',' })
}

func (o options) number(key string, otherwise int) int {
	number, _ := strconv.Atoi(o[key])
	return cmp.Or(number, otherwise)
}

func (o options) setting(role events.Role, setting events.Setting) events.Setting {
	setting.Provider = cmp.Or(o[string(role)+".provider"], setting.Provider)
	setting.Model = cmp.Or(o[string(role)+".model"], setting.Model)
	setting.Effort = cmp.Or(events.Effort(o[string(role)+".effort"]), setting.Effort)
	setting.LightEffort = cmp.Or(events.Effort(o[string(role)+".light_effort"]), setting.LightEffort)
	return setting
}

// happen returns the events that a line stands for, whether or not the controller wants them.
func happen(t interface{ Fatalf(string, ...any) }, c *controller.Controller, verb string, keys options) []events.Data {
	request, state := c.Next(), c.State()
	tree := state.Source
	if keys["tree"] != "" {
		tree = events.Sum([]byte(keys["tree"]))
	}
	started := &events.DispatchStarted{Dispatch: request.Dispatch}
	decision := &events.DecisionMade{Kind: events.DecisionKind(strings.ReplaceAll(verb, "-", "_")), Request: request.Public}
	switch verb {
	case "create":
		return []events.Data{created(keys)}
	case "started":
		return []events.Data{started}
	case "abandoned":
		return []events.Data{started, &events.DispatchAbandoned{Source: tree}}
	case "ok", "invalid", "failed", "timeout":
		end := &events.DispatchFinished{Outcome: events.Outcome(verb), Source: tree, Resumable: keys["session"] != "no"}
		end.Usage.CostUSD, end.Cause = float64(keys.number("cost", 0)), events.Pause(keys["cause"])
		if verb == "ok" && request.Dispatch.Route.Provider != events.ProviderTerminal {
			end.Report, _ = events.Marshal(report(request.Dispatch.Stage, state, keys))
		}
		return []events.Data{started, end}
	case "PASS", "FAIL":
		return []events.Data{round(request.Checks, events.Verdict(verb), state.Source, tree)}
	case "edit":
		return []events.Data{&events.SourceEdited{Source: tree}}
	case "route":
		for _, role := range events.Roles() {
			if setting := keys.setting(role, state.Roles[role]); setting != state.Roles[role] {
				return []events.Data{&events.RouteChanged{Role: role, Setting: setting}}
			}
		}
		return nil
	case "approve":
		decision.Kind = events.DecisionApprovePlan
		if request.Public != nil && request.Public.Kind == events.RequestReview {
			decision.Kind = events.DecisionApproveReview
		}
	case "answer":
		decision.Answers = []events.Answer{{ID: "Q1", Text: "this way"}}
	case "feedback", "follow-up":
		decision.Text = "do more"
		if verb == "follow-up" && state.Workflow == events.WorkflowSession {
			decision.Request = nil
		}
	case "instruction":
		decision.Text, decision.Request = "do it otherwise", nil
	case "resume":
		decision.MaxCost = float64(keys.number("max-cost", 0))
	case "check":
		decision.Checks, decision.Request = keys.list("check"), nil
	default:
		t.Fatalf("unknown verb %q", verb)
	}
	return []events.Data{decision}
}

func created(keys options) *events.RunCreated {
	run := &events.RunCreated{
		Format: 1, Rules: 1, Origin: events.Origin{Kind: events.OriginKind(cmp.Or(keys["origin"], "live"))},
		Brief: strings.Repeat("word ", keys.number("words", 121)), Workdir: ".", Workflow: events.Workflow(keys["workflow"]),
		Roles: map[events.Role]events.Setting{}, Source: events.Sum([]byte("initial")),
		Policy: events.Policy{
			Checks: keys.list("check"), Protect: keys.list("protect"), Progressive: keys["progressive"] != "",
			MaxBuilds: keys.number("max-builds", 5), MaxPlanReviews: keys.number("max-plan-reviews", 2), Timeout: 1, CheckTimeout: 1,
		},
	}
	if run.Workflow == events.WorkflowSession || keys["rules"] == "2" {
		run.Policy.MaxCost = float64(keys.number("max-cost", 0))
		run.Format, run.Rules = events.Newest().Format, events.Newest().Rules
	}
	provider := "agent"
	if run.Workflow == events.WorkflowRecord {
		provider = events.ProviderTerminal
	}
	for _, role := range events.Roles() {
		run.Roles[role] = keys.setting(role, events.Setting{Route: events.Route{Provider: provider}})
	}
	return run
}

// round fails, if it is to, in its last check.
func round(checks []events.Check, verdict events.Verdict, before, after events.Digest) *events.ChecksFinished {
	finished := &events.ChecksFinished{Verdict: verdict, Summary: events.RefTo([]byte("summary")), Source: before, SourceAfter: after}
	for n, check := range checks {
		result := events.Result{Check: check}
		if holds := verdict == events.Pass || n < len(checks)-1; result.Holds() != holds {
			result.ExitCode = 1
		}
		finished.Results = append(finished.Results, result)
	}
	return finished
}

// report is a stage's plainest report, but for these keys:
//
//	recognize_workflow  workflow, small
//	a plan              questions, or plan=C1+H2,C3: commas part milestones, and a person judges an id in H
//	review_plan         blocking, minor
//	review_work         unmet, omit, blocking, minor and resolved, each a list of ids
func report(stage events.Stage, state controller.State, keys options) events.Report {
	switch stage {
	case events.StageRecognize:
		return &events.RecognitionReport{Workflow: events.Workflow(cmp.Or(keys["workflow"], "build")), Small: keys["small"] != ""}
	case events.StageInvestigateBug:
		return &events.DiagnosisReport{}
	case events.StageDraftPlan, events.StageRevisePlan:
		if keys["questions"] != "" {
			return &events.PlanReport{Questions: []events.Question{{ID: "Q1", Text: "Which way?"}}}
		}
		return &events.PlanReport{Plan: plan(cmp.Or(keys["plan"], "C1"))}
	case events.StageReviewPlan:
		review := &events.PlanReviewReport{}
		if keys["blocking"]+keys["minor"] != "" {
			review.Concerns = []events.Concern{{Text: "a concern", Blocking: keys["blocking"] != ""}}
		}
		return review
	case events.StageReviewWork:
		review := &events.WorkReviewReport{Resolved: keys.list("resolved")}
		for _, criterion := range state.DueCriteria() {
			if !strings.Contains(keys["omit"], criterion.ID) {
				review.Criteria = append(review.Criteria, events.Judgement{ID: criterion.ID, Met: !strings.Contains(keys["unmet"], criterion.ID)})
			}
		}
		for _, weight := range []string{"blocking", "minor"} {
			for _, id := range keys.list(weight) {
				review.Findings = append(review.Findings, events.Finding{ID: id, Blocking: weight == "blocking"})
			}
		}
		return review
	case events.StageReviewChange:
		return &events.ChangeReviewReport{}
	case events.StageAnswerQuestion, events.StageTurn:
		return &events.AnswerReport{}
	}
	return &events.BuildReport{}
}

func plan(shape string) *events.Plan {
	p := &events.Plan{Summary: shape, Regression: &events.Regression{Command: "try", Cases: []string{"bug"}}}
	for n, group := range strings.Split(shape, ",") {
		ids := strings.Split(group, "+")
		p.Milestones = append(p.Milestones, events.Milestone{ID: fmt.Sprint("M", n+1), Criteria: ids})
		for _, id := range ids {
			criterion := events.Criterion{ID: id, Kind: events.CriterionCheck, Check: "test-" + id}
			if id[0] == 'H' {
				criterion.Kind, criterion.Check = events.CriterionHuman, ""
			}
			p.Criteria = append(p.Criteria, criterion)
		}
	}
	return p
}
