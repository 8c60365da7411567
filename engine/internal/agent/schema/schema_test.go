package schema

import (
	"encoding/json"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/autocode/autocode/events"
)

type parsed struct {
	Type, Description    string
	Properties           map[string]parsed
	Required, Enum       []string
	AdditionalProperties *bool
	Items                *parsed
	AnyOf                []parsed
}

// agree checks that a schema is the strict form of a Go type, and returns a value that has every key.
func agree(t *testing.T, schema parsed, goType reflect.Type) any {
	t.Helper()
	if goType.Kind() == reflect.Pointer {
		if len(schema.AnyOf) != 2 || schema.AnyOf[1].Type != "null" {
			t.Fatalf("%s is not nullable", goType)
		}
		return agree(t, schema.AnyOf[0], goType.Elem())
	}
	if want := map[reflect.Kind]string{reflect.Struct: "object", reflect.Slice: "array", reflect.String: "string", reflect.Bool: "boolean"}[goType.Kind()]; schema.Type != want {
		t.Fatalf("%s has the type %q, want %q", goType, schema.Type, want)
	}
	switch schema.Type {
	case "array":
		return []any{agree(t, *schema.Items, goType.Elem())}
	case "boolean":
		return true
	case "string":
		return append(schema.Enum, "text")[0]
	}
	var keys []string
	value := map[string]any{}
	for field := range goType.Fields() {
		key := field.Tag.Get("json")
		keys, value[key] = append(keys, key), agree(t, schema.Properties[key], field.Type)
		if schema.Properties[key].Description == "" {
			t.Errorf("%s.%s has no description", goType, key)
		}
	}
	if !slices.Equal(keys, schema.Required) || len(keys) != len(schema.Properties) || schema.AdditionalProperties == nil || *schema.AdditionalProperties {
		t.Errorf("%s has %v, but its schema requires %v or allows more", goType, keys, schema.Required)
	}
	return value
}

func TestSchemasAgreeWithTheReports(t *testing.T) {
	reports := map[events.Stage]events.Report{
		events.StageRecognize: &events.RecognitionReport{}, events.StageInvestigateBug: &events.DiagnosisReport{},
		events.StageDraftPlan: &events.PlanReport{}, events.StageRevisePlan: &events.PlanReport{},
		events.StageReviewPlan: &events.PlanReviewReport{}, events.StageBuild: &events.BuildReport{},
		events.StageReviewWork: &events.WorkReviewReport{}, events.StageReviewChange: &events.ChangeReviewReport{},
		events.StageAnswerQuestion: &events.AnswerReport{},
		events.StageTurn:           &events.AnswerReport{},
	}
	for _, stage := range events.Stages() {
		t.Run(string(stage), func(t *testing.T) {
			var schema parsed
			if err := json.Unmarshal(For(stage), &schema); err != nil {
				t.Fatal(err)
			}
			sample, _ := json.Marshal(agree(t, schema, reflect.TypeOf(reports[stage]).Elem()))
			if err := Validate(stage, sample); err != nil {
				t.Error(err)
			}
			if _, err := events.DecodeReport(stage, sample); err != nil {
				t.Error(err)
			}
			for _, workflow := range schema.Properties["workflow"].Enum {
				if err := (&events.RecognitionReport{Workflow: events.Workflow(workflow)}).Validate(""); err != nil {
					t.Error(err)
				}
			}
		})
	}
}

func TestAnErrorNamesWhatIsAtFault(t *testing.T) {
	const plan = `{"questions":[],"plan":{"summary":"","exclusions":[],"milestones":[],"regression":null,"criteria":[%s]}}`
	for report, want := range map[string]string{
		`{"questions":[]}`:                   `at /: required: missing properties: ["plan"]`,
		`{"questions":[],"plan":null,"x":1}`: `at /: unexpected additional properties ["x"]`,
		`{"questions":null,"plan":null}`:     `at /questions: type: <invalid reflect.Value> has type "null", want "array"`,
		strings.Replace(plan, "%s", `{"id":"C1","text":"","kind":"manual","check":""}`, 1): "schema: at /plan/criteria[]/kind: enum: manual does not equal any of: [check ",
		strings.Replace(plan, "%s", "["+strings.Repeat("1,", 999)+"1]", 1):                 `1 1] has type "array", want "object"`,
		`{"questions":[],"plan":null} x`:                                                   "not JSON",
	} {
		if err := Validate(events.StageDraftPlan, []byte(report)); err == nil || !strings.Contains(err.Error(), want) || len(err.Error()) > 500 {
			t.Errorf("%.100s: got %v, want %q", report, err, want)
		}
	}
	if Validate("deploy", []byte(`{}`)) == nil {
		t.Error("an unknown stage accepted a report")
	}
}
