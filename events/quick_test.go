package events

import (
	"reflect"
	"strings"
	"testing"
	"time"
)

// assorted has a field of each kind that is read quickly.
type assorted struct {
	Ref
	Text  string    `json:"text,omitzero"`
	Cost  float64   `json:"cost,omitzero" since:"2"`
	Yes   bool      `json:"yes,omitzero"`
	At    time.Time `json:"at,omitzero"`
	Long  Duration  `json:"long,omitzero"`
	Words []string  `json:"words,omitempty"`
	Other *Ref      `json:"other,omitzero"`
}

const assortedSample = `{"sha256":` + someDigest + `,"size":-30,"text":"a\\\"\u00e9é\ud83d\ude00\\","cost":0.25,"yes":true,` +
	`"at":"2026-01-02T03:04:05.6Z","long":"1m0s","words":["","b"],"other":` + someRef + `}`

// readAlike fails if the quick decoder reads data as any type, in any format, otherwise than the strict one. It counts the times that it read it.
func readAlike(t *testing.T, data []byte) (read int) {
	types := []reflect.Type{reflect.TypeFor[envelope](), reflect.TypeFor[assorted](), reflect.TypeFor[Summary](), reflect.TypeFor[[]Step]()}
	for kind := range samples {
		types = append(types, reflect.TypeOf(newData(kind)).Elem())
	}
	if _, err := Decode(data); err == nil && Newest().unmarshalStrictly(data, new(envelope)) != nil {
		t.Fatalf("%q is taken for an event", data)
	}
	for _, kind := range types {
		for _, version := range []Version{{Format: 1, Rules: 1}, Newest()} {
			quick, strict := reflect.New(kind), reflect.New(kind).Interface()
			if !version.unmarshalQuickly(data, quick.Interface()) {
				if !quick.Elem().IsZero() {
					t.Fatalf("%q left %+v", data, quick)
				}
				continue
			}
			if read++; version.unmarshalStrictly(data, strict) != nil || !reflect.DeepEqual(quick.Interface(), strict) {
				t.Fatalf("%q is %+v, and strictly %+v, %v", data, quick, strict, version.unmarshalStrictly(data, reflect.New(kind).Interface()))
			}
		}
	}
	return read
}

func quickSamples() []string {
	return []string{assortedSample, sampleLine(TypeDispatchFinished), samples[TypeDispatchStarted], samples[TypeDispatchFinished], samples[TypeChecksFinished]}
}

func TestQuickDecodingAgreesWithStrictAfterAnyOneEdit(t *testing.T) {
	for _, sample := range quickSamples() {
		if readAlike(t, []byte(sample)) == 0 {
			t.Errorf("%s is not read quickly", sample)
		}
		for at := range len(sample) {
			readAlike(t, []byte(sample[:at]))
			for _, put := range append(strings.Split(`"\,:{}[]-+.0eA `+"\n\xff", ""), "", "null") {
				readAlike(t, []byte(sample[:at]+put+sample[at:]))
				readAlike(t, []byte(sample[:at]+put+sample[at+1:]))
			}
		}
	}
}

func FuzzQuickDecoding(f *testing.F) {
	for _, sample := range quickSamples() {
		f.Add([]byte(sample))
	}
	f.Add([]byte(strings.Replace(samples[TypeDispatchFinished], `"done"`, `"done","summary":"twice"`, 1)))
	f.Fuzz(func(t *testing.T, data []byte) { readAlike(t, data) })
}
