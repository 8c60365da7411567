package events

import (
	"bytes"
	"encoding"
	stdjson "encoding/json"
	"reflect"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// unmarshalQuickly decodes, in one pass, JSON that is spelt as Marshal spells it: with no space and no
// null, and with the keys in the order of the fields. It reports whether it did. It accepts nothing that
// the strict decoder would refuse or read otherwise, and leaves all else, and every error, to that one.
func (v Version) unmarshalQuickly(data []byte, pointer any) bool {
	return (&cursor{rest: data, version: v}).readAll(pointer)
}

func (c *cursor) readAll(pointer any) bool {
	target := reflect.ValueOf(pointer).Elem()
	if !target.IsValid() || !target.IsZero() {
		return false
	}
	if readerOf(target.Type())(c, target) && len(c.rest) == 0 {
		return true
	}
	target.SetZero()
	return false
}

// A reader fills a zero value of one type from the cursor, or gives up.
type reader func(*cursor, reflect.Value) bool

var readers sync.Map

func readerOf(t reflect.Type) reader {
	known, ok := readers.Load(t)
	if !ok {
		known, _ = readers.LoadOrStore(t, newReader(t))
	}
	return known.(reader)
}

func newReader(t reflect.Type) reader {
	switch pointer := reflect.PointerTo(t); {
	case t == reflect.TypeFor[stdjson.RawMessage]() || t == reflect.TypeFor[jsontext.Value]():
		return readRaw
	case t == reflect.TypeFor[time.Time]():
		return readTime
	case t == reflect.TypeFor[time.Duration]() || pointer.Implements(reflect.TypeFor[json.Unmarshaler]()) || pointer.Implements(reflect.TypeFor[json.UnmarshalerFrom]()):
		return giveUp
	case pointer.Implements(reflect.TypeFor[encoding.TextUnmarshaler]()):
		return readText
	}
	switch t.Kind() {
	case reflect.String:
		return readString
	case reflect.Bool:
		return readBool
	case reflect.Int, reflect.Int64:
		return readInt
	case reflect.Float64:
		return readFloat
	case reflect.Pointer:
		return pointerReader(t)
	case reflect.Slice:
		return sliceReader(t)
	case reflect.Struct:
		return structReader(t)
	}
	return giveUp
}

func giveUp(*cursor, reflect.Value) bool { return false }

func readRaw(c *cursor, target reflect.Value) bool {
	value := c.object()
	if c.unchecked {
		target.SetBytes(value)
		return value != nil
	}
	target.SetBytes(bytes.Clone(value))
	return jsontext.Value(value).IsValid()
}

// readTime takes only the one spelling of a time in UTC, since package time allows more than RFC 3339 does.
func readTime(c *cursor, target reflect.Value) bool {
	var again [len(time.RFC3339Nano)]byte
	text, ok := c.text()
	at := target.Addr().Interface().(*time.Time)
	return ok && bytes.HasSuffix(text, []byte("Z")) && at.UnmarshalText(text) == nil && bytes.Equal(at.AppendFormat(again[:0], time.RFC3339Nano), text)
}

func readText(c *cursor, target reflect.Value) bool {
	text, ok := c.text()
	return ok && target.Addr().Interface().(encoding.TextUnmarshaler).UnmarshalText(text) == nil
}

func readString(c *cursor, target reflect.Value) bool {
	text, ok := c.text()
	target.SetString(string(text))
	return ok
}

func readBool(c *cursor, target reflect.Value) bool {
	target.SetBool(c.take("true"))
	return target.Bool() || c.take("false")
}

func readInt(c *cursor, target reflect.Value) bool {
	n, err := strconv.ParseInt(string(c.number()), 10, target.Type().Bits())
	target.SetInt(n)
	return err == nil
}

func readFloat(c *cursor, target reflect.Value) bool {
	n, err := strconv.ParseFloat(string(c.number()), 64)
	target.SetFloat(n)
	return err == nil
}

func pointerReader(t reflect.Type) reader {
	read := readerOf(t.Elem())
	return func(c *cursor, target reflect.Value) bool {
		target.Set(reflect.New(t.Elem()))
		return read(c, target.Elem())
	}
}

func sliceReader(t reflect.Type) reader {
	if t.Elem().Kind() == reflect.Uint8 { // That is spelt in base64.
		return giveUp
	}
	read := readerOf(t.Elem())
	return func(c *cursor, target reflect.Value) bool {
		if c.take("[]") {
			target.Set(reflect.MakeSlice(t, 0, 0))
			return true
		}
		for n, before := 0, "["; c.take(before); n, before = n+1, "," {
			target.Grow(1)
			if target.SetLen(n + 1); !read(c, target.Index(n)) {
				return false
			}
		}
		return target.Len() > 0 && c.take("]")
	}
}

// A member is a struct's field as it stands in JSON.
type member struct {
	// key has its quotes and its colon, and a comma in front.
	key      string
	index    []int
	optional bool
	since    int
	read     reader
}

func structReader(t reflect.Type) reader {
	members, ok := membersOf(t)
	if !ok {
		return giveUp
	}
	return func(c *cursor, target reflect.Value) bool {
		if !c.take("{") {
			return false
		}
		skip := len(",")
		for i := range members {
			switch m := &members[i]; {
			case c.take(m.key[skip:]):
				if skip = 0; !c.version.has(m.since) || !m.read(c, target.FieldByIndex(m.index)) {
					return false
				}
			case !m.optional:
				return false
			}
		}
		return c.take("}")
	}
}

// membersOf also reports whether the struct is plain enough to be read by them.
func membersOf(t reflect.Type) (members []member, plain bool) {
	named := map[string]bool{}
	for _, f := range reflect.VisibleFields(t) {
		tag := f.Tag.Get("json")
		name, option, _ := strings.Cut(tag, ",")
		switch {
		case f.Anonymous && (tag != "" || f.Type.Kind() != reflect.Struct):
			return nil, false
		case f.Anonymous || tag == "-":
			continue
		case name == "" || named[name] || !f.IsExported() || option != "" && option != "omitzero" && option != "omitempty":
			return nil, false
		}
		since, _ := strconv.Atoi(f.Tag.Get("since"))
		members, named[name] = append(members, member{`,"` + name + `":`, f.Index, option != "", since, readerOf(f.Type)}), true
	}
	return members, len(members) > 0
}
