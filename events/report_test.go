package events

import (
	"reflect"
	"strings"
	"testing"
)

const (
	someCriteria   = `[{"id":"C1","text":"it works","kind":"check","check":"make"},{"id":"C2","text":"it reads well","kind":"human","check":""}]`
	someMilestones = `[{"id":"M1","objective":"work","criteria":["C1"]},{"id":"M2","objective":"polish","criteria":["C2"]}]`
	someRegression = `{"command":"make test","cases":["one"],"test_paths":["*_test.go"]}`
	somePlan       = `{"summary":"Fix <it> é","exclusions":[],"criteria":` + someCriteria + `,"milestones":` + someMilestones + `,"regression":` + someRegression + `}`
	someFinding    = `{"id":"F1","text":"slow","blocking":false}`
	someJudgement  = `{"id":"C1","met":true,"evidence":"ran it"}`
)

var sampleReports = map[Stage]string{
	StageRecognize:      `{"workflow":"bugfix","small":true,"reason":"it is broken"}`,
	StageInvestigateBug: `{"diagnosis":"off by one"}`,
	StageDraftPlan:      `{"questions":[{"id":"Q1","text":"Why?"},{"id":"Q2","text":"How?"}],"plan":null}`,
	StageReviewPlan:     `{"concerns":[{"text":"vague","blocking":true}]}`,
	StageRevisePlan:     `{"questions":[],"plan":` + somePlan + `}`,
	StageBuild:          `{"summary":"done"}`,
	StageReviewWork:     `{"criteria":[` + someJudgement + `],"findings":[` + someFinding + `],"resolved":[],"commands":["make"]}`,
	StageReviewChange:   `{"summary":"fine","findings":[` + someFinding + `]}`,
	StageAnswerQuestion: `{"answer":"yes"}`,
	StageTurn:           `{"answer":"done"}`,
}

func validReport(stage Stage, workflow Workflow, data []byte) (Report, error) {
	report, err := DecodeReport(stage, data)
	if err != nil {
		return nil, err
	}
	return report, report.Validate(workflow)
}

func TestEveryStageHasItsReport(t *testing.T) {
	for _, stage := range Stages() {
		if _, err := validReport(stage, WorkflowBugfix, []byte(sampleReports[stage])); err != nil {
			t.Errorf("%s: %v", stage, err)
		}
		for _, empty := range []string{`{}`, `null`, `[]`, ``} {
			if _, err := DecodeReport(stage, []byte(empty)); err == nil {
				t.Errorf("%s accepts %q", stage, empty)
			}
		}
	}
	if _, err := DecodeReport("deploy", []byte(`{}`)); err == nil {
		t.Error("an unknown stage has a report")
	}
}

func TestUnusableReports(t *testing.T) {
	for _, c := range []struct {
		stage                  Stage
		old, replacement, says string
	}{
		{StageRecognize, `bugfix`, `record`, `workflow "record" is not one of`},
		{StageReviewPlan, `,"blocking":true`, ``, `missing key "/concerns/0/blocking"`},
		{StageDraftPlan, `null`, somePlan, `either questions`},
		{StageRevisePlan, somePlan, `null`, `either questions`},
		{StageDraftPlan, `Q2`, `Q1`, `"Q1" appears twice`},
		{StageDraftPlan, `Q2`, `a=b`, `cannot be answered`},
		{StageDraftPlan, `Q2`, ` `, `empty id`},
		{StageRevisePlan, someCriteria, `[]`, `at least one criterion`},
		{StageRevisePlan, someMilestones, `[]`, `one milestone`},
		{StageRevisePlan, `"id":"C2"`, `"id":"C1"`, `"C1" appears twice`},
		{StageRevisePlan, `M2`, `M1`, `"M1" appears twice`},
		{StageRevisePlan, `["C2"]`, `[]`, `M2 names no criterion`},
		{StageRevisePlan, `["C2"]`, `["C3"]`, `which the plan lacks`},
		{StageRevisePlan, `["C2"]`, `["C1"]`, `C2 is in no milestone`},
		{StageRevisePlan, `"human"`, `"robot"`, `kind "robot"`},
		{StageRevisePlan, `"check":"make"`, `"check":" "`, `needs a check command`},
		{StageRevisePlan, `"check":"make"`, `"check":"a\u0000"`, `NUL`},
		{StageRevisePlan, `"check":""`, `"check":"true"`, `a person judges`},
		{StageRevisePlan, someRegression, `null`, `needs a regression`},
		{StageRevisePlan, `["one"]`, `[]`, `at least one case`},
		{StageRevisePlan, `["one"]`, `["one","one"]`, `"one" appears twice`},
		{StageReviewWork, someJudgement, someJudgement + `,` + someJudgement, `"C1" appears twice`},
		{StageReviewWork, `"met":true`, `"met":null`, `null at "/criteria/0/met"`},
		{StageReviewWork, `F1`, ``, `empty id`},
		{StageReviewChange, someFinding, someFinding + `,` + someFinding, `"F1" appears twice`},
	} {
		_, err := validReport(c.stage, WorkflowBugfix, edited(t, sampleReports[c.stage], c.old, c.replacement))
		if err == nil || !strings.Contains(err.Error(), c.says) {
			t.Errorf("%s with %s: got %v, want %s", c.stage, c.replacement, err, c.says)
		}
	}
}

func TestOnlyABugFixNeedsARegression(t *testing.T) {
	if _, err := validReport(StageRevisePlan, WorkflowBuild, edited(t, sampleReports[StageRevisePlan], someRegression, `null`)); err != nil {
		t.Error(err)
	}
}

func TestAPlansDigestIsThatOfItsCompactForm(t *testing.T) {
	var plan Plan
	if err := Unmarshal(edited(t, somePlan, `"Fix <it> é"`, ` "Fix \u003cit> \u00e9" `), &plan); err != nil {
		t.Fatal(err)
	}
	if plan.Digest() != Sum([]byte(somePlan)) {
		t.Errorf("the digest is %s", plan.Digest())
	}
}

// FuzzDecodeReport requires that an accepted report reads back the same, and that a valid plan leaves no criterion out.
func FuzzDecodeReport(f *testing.F) {
	for n, stage := range Stages() {
		f.Add(uint8(n), []byte(sampleReports[stage]))
	}
	f.Fuzz(func(t *testing.T, n uint8, data []byte) {
		stage := Stages()[int(n)%len(Stages())]
		report, err := validReport(stage, WorkflowBugfix, data)
		if err != nil {
			return
		}
		encoded, err := Marshal(report)
		if err != nil {
			t.Fatal(err)
		}
		if again, err := DecodeReport(stage, encoded); err != nil || !reflect.DeepEqual(again, report) {
			t.Fatalf("%s reads back as %+v, %v", encoded, again, err)
		}
		if draft, ok := report.(*PlanReport); ok && draft.Plan != nil && len(draft.Plan.CriteriaOf(draft.Plan.Milestones...)) != len(draft.Plan.Criteria) {
			t.Fatalf("a criterion is never due in %s", encoded)
		}
	})
}
