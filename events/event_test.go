package events

import (
	"bytes"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/autocode/autocode/refusal"
)

const (
	someDigest = `"ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad"`
	someRef    = `{"sha256":` + someDigest + `,"size":3}`
	someRoute  = `"provider":"codex","model":"","effort":"high"`
	someRole   = `{` + someRoute + `,"light_effort":""}`
)

// samples holds the data of one event of each type, spelled from docs/format.md.
var samples = map[Type]string{
	TypeRunCreated: `{"format":1,"rules":1,"origin":{"kind":"live","recording":""},"brief":"Say it","workdir":".","workflow":"",` +
		`"roles":{"builder":` + someRole + `,"plan_reviewer":` + someRole + `,"planner":` + someRole + `,"recognizer":` + someRole + `,"reviewer":` + someRole +
		`},"source":` + someDigest + `,"policy":{"checks":["make"],"max_builds":5,"max_plan_reviews":2,"timeout":"1h0m0s","check_timeout":"15m0s"},` +
		`"git":{"object_format":"sha1"}}`,
	TypeDispatchStarted:   `{"stage":"build","occurrence":2,"route":{` + someRoute + `},"session":"build#1","source":` + someDigest + `,"prompt":` + someRef + `}`,
	TypeDispatchFinished:  `{"outcome":"ok","report":{"summary":"done"},"source":` + someDigest + `,"resumable":true}`,
	TypeDispatchAbandoned: `{"source":` + someDigest + `,"steps":` + someRef + `}`,
	TypeChecksFinished: `{"verdict":"PASS","summary":` + someRef + `,"source":` + someDigest + `,"source_after":` + someDigest +
		`,"results":[{"kind":"command","command":"make","exit_code":0}]}`,
	TypeDecisionMade:  `{"kind":"follow_up","request":null,"text":"More"}`,
	TypeSourceEdited:  `{"source":` + someDigest + `}`,
	TypeRouteChanged:  `{"role":"builder","setting":` + someRole + `}`,
	TypeReplayRefused: `{"reason":"check","message":"It differs.","hint":"Look.","seq":2}`,
}

func sampleLine(t Type) string {
	return `{"seq":2,"prev":` + someDigest + `,"type":"` + string(t) + `","at":"2026-01-02T03:04:05.678Z","data":` + samples[t] + `}`
}

// edited replaces the first old, which must be there.
func edited(t *testing.T, text, old, replacement string) []byte {
	t.Helper()
	if !strings.Contains(text, old) {
		t.Fatalf("there is no %s in %s", old, text)
	}
	return []byte(strings.Replace(text, old, replacement, 1))
}

func wantRefusal(t *testing.T, err error, reason refusal.Reason, says string) {
	t.Helper()
	if refused := refusal.As(err); refused == nil || refused.Reason != reason || !strings.Contains(refused.Message, says) {
		t.Errorf("got %v\nwant a %s refusal that says %s", err, reason, says)
	}
}

func TestEachTypeIsWrittenAsDocumented(t *testing.T) {
	at := time.Date(2026, 1, 2, 4, 4, 5, 678_900_000, time.FixedZone("", 3600))
	for kind := range samples {
		read, err := Newest().Decode([]byte(sampleLine(kind)))
		if err != nil {
			t.Fatalf("%s: %v", kind, err)
		}
		written, err := Newest().New(2, Sum([]byte("abc")), at, read.Data)
		if err != nil || string(written.Line) != sampleLine(kind) {
			t.Errorf("got %s, %v\nwant %s", written.Line, err, sampleLine(kind))
		}
	}
}

func TestSpellingIsFreeAndKept(t *testing.T) {
	line := []byte(` { "ext": {"any": [null, {"Thing": 1e9}]}, "data": {"sourc\u0065" : ` + someDigest +
		`}, "at": "2026-01-02T03:04:05+02:00", "type": "source.edited", "prev": "", "seq": 1 }`)
	event, err := Newest().Decode(line)
	if err != nil {
		t.Fatal(err)
	}
	if !reflect.DeepEqual(event.Data, &SourceEdited{Source: Sum([]byte("abc"))}) || event.Hash() != Sum(line) {
		t.Errorf("got %+v", event)
	}
}

func TestDecodingIsStrict(t *testing.T) {
	for _, c := range []struct {
		kind                   Type
		old, replacement, says string
	}{
		{TypeSourceEdited, `"seq":2`, `"seq":2,"extra":1`, `unknown key "/extra"`},
		{TypeDispatchStarted, `"model":""`, `"model":"","extra":1`, `unknown key "/route/extra"`},
		{TypeSourceEdited, `"source":`, `"ext":{},"source":`, `unknown key "/ext"`},
		{TypeSourceEdited, `"seq"`, `"Seq"`, `unknown key "/Seq"`},
		{TypeChecksFinished, `"exit_code"`, `"exitCode"`, `unknown key "/results/0/exitCode"`},
		{TypeChecksFinished, `"verdict"`, `"verdict":"FAIL","verdict"`, `repeated key "/data/verdict"`},
		{TypeChecksFinished, `"verdict"`, `"verdic\u0074":"FAIL","verdict"`, `repeated key`},
		{TypeDispatchFinished, `"summary"`, `"summary":"","summary"`, `repeated key "/data/report/summary"`},
		{TypeSourceEdited, `"at":"2026-01-02T03:04:05.678Z",`, ``, `missing key "/at"`},
		{TypeChecksFinished, `,"exit_code":0`, ``, `missing key "/results/0/exit_code"`},
		{TypeRunCreated, `,"light_effort":""`, ``, `missing key "/roles/builder/light_effort"`},
		{TypeDecisionMade, `"request":null,`, ``, `missing key "/request"`},
		{TypeChecksFinished, `"exit_code":0`, `"exit_code":null`, `null at "/results/0/exit_code"`},
		{TypeRunCreated, `["make"]`, `[null]`, `null at "/policy/checks/0"`},
		{TypeSourceEdited, samples[TypeSourceEdited], `null`, `null at`},
		{TypeChecksFinished, `"exit_code":0`, `"exit_code":"0"`, `wrong type at "/results/0/exit_code"`},
		{TypeChecksFinished, `"exit_code":0`, `"exit_code":18446744073709551616`, `/results/0/exit_code`},
		{TypeDecisionMade, `More`, "\xff", `invalid UTF-8`},
		{TypeDecisionMade, `More`, `\ud800`, `invalid JSON`},
		{TypeSourceEdited, `"seq":2`, `"ext":{"a":"` + "\xff" + `"},"seq":2`, `invalid UTF-8`},
		{TypeSourceEdited, `"seq":2`, `"ext":[],"seq":2`, `ext is not an object`},
		{TypeSourceEdited, `"}}`, `"}}{}`, `invalid JSON`},
		{TypeSourceEdited, `source.edited`, `source.Edited`, `unknown type`},
		{TypeSourceEdited, `"seq":2`, `"seq":0`, `counts from 1`},
		{TypeSourceEdited, `"seq":2`, `"seq":1`, `the first event has a prev`},
		{TypeSourceEdited, `ba78`, `BA78`, `lower-case`},
		{TypeSourceEdited, `2026-01-02T`, `2026-01-02 `, `/at`},
		{TypeRunCreated, `"format":1`, `"format":99,"new":true`, `format 99 and rules 1`},
		{TypeRunCreated, `"rules":1`, `"rules":0`, `format 1 and rules 0`},
		{TypeRunCreated, `"rules":1,`, ``, `missing key "/rules"`},
		{TypeRunCreated, `"workdir":"."`, `"workdir":"a/../.."`, `workdir`},
		{TypeRunCreated, `"workdir":"."`, `"workdir":"/etc"`, `workdir`},
		{TypeRunCreated, `"reviewer"`, `"critic"`, `reviewer is missing`},
		{TypeRunCreated, `["make"]`, `[" "]`, `would always pass`},
		{TypeRunCreated, `"max_builds":5`, `"max_builds":0`, `max-builds`},
		{TypeRunCreated, `15m0s`, `-1s`, `longer than zero`},
		{TypeRunCreated, `"live"`, `"alive"`, `origin`},
		{TypeDispatchFinished, `"ok"`, `"OK"`, `outcome`},
		{TypeChecksFinished, `PASS`, `pass`, `verdict`},
		{TypeDecisionMade, `follow_up`, `approve`, `kind`},
		{TypeRouteChanged, `high`, `higher`, `effort`},
	} {
		t.Run(c.says, func(t *testing.T) {
			_, err := Newest().Decode(edited(t, sampleLine(c.kind), c.old, c.replacement))
			wantRefusal(t, err, refusal.Format, c.says)
		})
	}
}

func TestTheLimitOfALine(t *testing.T) {
	line := []byte(sampleLine(TypeSourceEdited))
	line = append(line, bytes.Repeat([]byte(" "), MaxEventLine-len(line))...)
	if _, err := Newest().Decode(line); err != nil {
		t.Errorf("at the limit: %v", err)
	}
	_, err := Newest().Decode(append(line, ' '))
	wantRefusal(t, err, refusal.Limit, "8 MiB")
}

// FuzzDecode requires a refusal, or an event that means the same once it is written again.
func FuzzDecode(f *testing.F) {
	for kind := range samples {
		f.Add([]byte(sampleLine(kind)))
	}
	f.Fuzz(func(t *testing.T, line []byte) {
		event, err := Newest().Decode(line)
		if err != nil {
			if refusal.As(err) == nil {
				t.Fatalf("%v is no refusal", err)
			}
			return
		}
		again, err := Newest().New(event.Seq, event.Prev, time.Unix(0, 0), event.Data)
		if err != nil {
			t.Fatal(err)
		}
		first, _ := Marshal(event.Data) // New has just encoded it.
		if second, err := Marshal(again.Data); err != nil || !bytes.Equal(first, second) || again.String() != event.String() {
			t.Fatalf("%s became %s, %v", first, second, err)
		}
	})
}
