package ui

import (
	"bufio"
	"bytes"
	"io"
	"unicode/utf8"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	jsonv1 "github.com/go-json-experiment/json/v1"

	"github.com/autocode/autocode/events"
)

// WriteJSON writes a value as one line.
func WriteJSON(w io.Writer, value any) {
	// Our values always encode, and the stream keeps a failure to write.
	line, _ := json.Marshal(value, jsonv1.DefaultOptionsV1(), jsontext.EscapeForHTML(false), json.WithMarshalers(json.MarshalToFunc(writeUsage)))
	_, _ = w.Write(append(line, '\n'))
}

// writeUsage gives null for what no agent reported, which the journal keeps as 0.
func writeUsage(out *jsontext.Encoder, usage events.Usage) error {
	var known struct {
		Input  *int64   `json:"input_tokens"`
		Cached *int64   `json:"cached_tokens"`
		Output *int64   `json:"output_tokens"`
		Cost   *float64 `json:"cost_usd"`
	}
	if usage.Tokens() > 0 {
		known.Input, known.Cached, known.Output = &usage.InputTokens, &usage.CachedTokens, &usage.OutputTokens
	}
	if usage.CostUSD > 0 {
		known.Cost = &usage.CostUSD
	}
	return json.MarshalEncode(out, known)
}

// insideOf encodes an object or a string, without the brackets or quotes around it.
func insideOf(value any) []byte {
	var encoded bytes.Buffer
	WriteJSON(&encoded, value)
	return encoded.Bytes()[1 : encoded.Len()-len("}\n")]
}

// JSONObject is written a piece at a time, so that memory does not follow the size of a recorded output or tree.
// Every member is well formed even if reading its value fails, so the object can always be closed.
type JSONObject struct {
	// out keeps its first failure, and returns it from each later write.
	out   *bufio.Writer
	comma string
}

// NewJSONLine begins the object that is a command's answer. Until it is long, nothing is printed before EndLine.
func NewJSONLine(w io.Writer) *JSONObject { return openObject(bufio.NewWriterSize(w, 64<<10)) }

func openObject(out *bufio.Writer) *JSONObject {
	o := &JSONObject{out: out}
	o.put("{")
	return o
}

func (o *JSONObject) put(text string) { _, _ = o.out.WriteString(text) }

// EndLine ends the answer, and prints what is left of it.
func (o *JSONObject) EndLine() error {
	o.put("}\n")
	return o.out.Flush()
}

func (o *JSONObject) begin(member string) {
	o.put(o.comma)
	o.put(member)
	o.comma = ","
}

// Fields adds the members of a struct, and returns any failure to write so far.
func (o *JSONObject) Fields(value any) error {
	if members := insideOf(value); len(members) > 0 {
		o.begin("")
		_, _ = o.out.Write(members)
	}
	_, err := o.out.Write(nil)
	return err
}

// AddObject adds an object to an array, given the function that writes its members.
type AddObject func(members func(*JSONObject) error) error

// List adds an array of the objects that fill adds.
func (o *JSONObject) List(name string, fill func(add AddObject) error) error {
	o.begin(`"` + name + `":[`)
	defer o.put("]")
	comma := ""
	return fill(func(members func(*JSONObject) error) error {
		o.put(comma)
		comma = ","
		defer o.put("}")
		return members(openObject(o.out))
	})
}

// Structure is the function for [AddObject] that writes a whole struct.
func Structure(value any) func(*JSONObject) error {
	return func(o *JSONObject) error { return o.Fields(value) }
}

// Text adds a string of all that fill writes.
func (o *JSONObject) Text(name string, fill func(io.Writer) error) error {
	o.begin(`"` + name + `":"`)
	escaper := &jsonEscaper{out: o.out}
	err := fill(escaper)
	o.put(string(insideOf(string(escaper.partial))) + `"`)
	return err
}

// A jsonEscaper writes bytes as the inside of a JSON string.
type jsonEscaper struct {
	out io.Writer
	// partial is the start of a character whose other bytes have yet to come.
	partial []byte
}

func (e *jsonEscaper) Write(data []byte) (int, error) {
	e.partial = append(e.partial, data...)
	text := e.partial
	whole := len(text)
	for start := max(0, len(text)-utf8.UTFMax+1); start < whole; start++ {
		if !utf8.FullRune(text[start:]) {
			whole = start
		}
	}
	_, err := e.out.Write(insideOf(string(text[:whole])))
	e.partial = append(e.partial[:0], text[whole:]...)
	return len(data), err
}

// NeverNull makes an empty list [] in JSON, where a nil one would be null.
func NeverNull[T any](items []T) []T { return append([]T{}, items...) }
