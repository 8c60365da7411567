package main

import (
	"bufio"
	"bytes"
	"encoding/json"
	"io"
	"unicode/utf8"
)

func writeJSON(w io.Writer, value any) {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // Our values always encode, and the stream keeps a failure to write.
}

// insideOf encodes an object or a string, without the brackets or quotes around it.
func insideOf(value any) []byte {
	var encoded bytes.Buffer
	writeJSON(&encoded, value)
	return encoded.Bytes()[1 : encoded.Len()-len("}\n")]
}

// A jsonObject is written a piece at a time, so that memory does not follow the size of a recorded output or tree.
// Every member is well formed even if reading its value fails, so the object can always be closed.
type jsonObject struct {
	// out keeps its first failure, and returns it from each later write.
	out   *bufio.Writer
	comma string
}

// newJSONLine begins the object that is a command's answer. Until it is long, nothing is printed before endLine.
func newJSONLine(w io.Writer) *jsonObject { return openObject(bufio.NewWriterSize(w, 64<<10)) }

func openObject(out *bufio.Writer) *jsonObject {
	o := &jsonObject{out: out}
	o.put("{")
	return o
}

func (o *jsonObject) put(text string) { _, _ = o.out.WriteString(text) }

func (o *jsonObject) endLine() error {
	o.put("}\n")
	return o.out.Flush()
}

func (o *jsonObject) begin(member string) {
	o.put(o.comma)
	o.put(member)
	o.comma = ","
}

// fields adds the members of a struct, and returns any failure to write so far.
func (o *jsonObject) fields(value any) error {
	if members := insideOf(value); len(members) > 0 {
		o.begin("")
		_, _ = o.out.Write(members)
	}
	_, err := o.out.Write(nil)
	return err
}

// addObject adds an object to an array, given the function that writes its members.
type addObject func(members func(*jsonObject) error) error

// list adds an array of the objects that fill adds.
func (o *jsonObject) list(name string, fill func(add addObject) error) error {
	o.begin(`"` + name + `":[`)
	defer o.put("]")
	comma := ""
	return fill(func(members func(*jsonObject) error) error {
		o.put(comma)
		comma = ","
		defer o.put("}")
		return members(openObject(o.out))
	})
}

// structure is the function for [addObject] that writes a whole struct.
func structure(value any) func(*jsonObject) error {
	return func(o *jsonObject) error { return o.fields(value) }
}

// text adds a string of all that fill writes.
func (o *jsonObject) text(name string, fill func(io.Writer) error) error {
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
