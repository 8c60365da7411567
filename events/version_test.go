package events

import (
	"testing"
	"time"

	"github.com/autocode/autocode/refusal"
)

func TestEveryVersionHasItsRows(t *testing.T) {
	for _, version := range versions {
		_, format := formats[version.Format]
		if _, rules := version.RuleSet(); !format || !rules {
			t.Errorf("%s lacks a row", version)
		}
	}
	if rules, _ := (Version{1, 1}).RuleSet(); rules != (RuleSet{}) || (Version{1, 1}).Features() != (Features{}) {
		t.Error("the first release switches nothing on")
	}
}

func TestAKeyOfALaterFormatIsUnknownInAnEarlierOne(t *testing.T) {
	fork := `"kind":"fork","fork":{"before":"build#2","shared":4,"source":` + someDigest + `}`
	line := edited(t, sampleLine(TypeRunCreated), `"kind":"live"`, fork)
	_, err := Newest().Decode(line)
	wantRefusal(t, err, refusal.Format, `unknown key "/origin/fork"`)

	event, err := Newest().Decode(edited(t, string(line), `"format":1`, `"format":2`))
	if err != nil || event.String() != "2 run.created unpinned (fork before build#2) Say it" {
		t.Fatalf("got %v, %v", event, err)
	}
	created := event.Data.(*RunCreated)
	created.Format = 1
	_, err = Newest().New(1, Digest{}, time.Time{}, created)
	wantRefusal(t, err, refusal.Format, `unknown key "/origin/fork"`)
}

func TestAPlansDigestIsThatOfItsDocumentedEncoding(t *testing.T) {
	for _, regression := range []string{`null`, `{"command":"t","cases":["a","b"],"test_paths":[]}`} {
		text := `{"summary":"<é\u0001\n\">","exclusions":[],"criteria":[{"id":"C1","text":"x","kind":"check","check":"true"},` +
			`{"id":"C2","text":"y","kind":"human","check":""}],"milestones":[{"id":"M1","objective":"o","criteria":["C1","C2"]}],"regression":` + regression + `}`
		var plan Plan
		if err := Unmarshal([]byte(text), &plan); err != nil || plan.Digest() != Sum([]byte(text)) {
			t.Errorf("the digest of %s is %s (%v)", text, plan.Digest(), err)
		}
	}
}
