package events

import (
	"bytes"
	stdjson "encoding/json"
	"errors"
	"fmt"
	"io"
	"reflect"
	"strconv"
	"strings"
	"sync"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// Marshal returns the JSON of a value of this package, on one line. Equal
// values give equal bytes. Invalid UTF-8 in a string becomes U+FFFD.
func Marshal(value any) ([]byte, error) {
	return json.Marshal(value, json.Deterministic(true), jsontext.AllowInvalidUTF8(true))
}

// Canonical respells JSON as RFC 8785 does, so that equal values give equal bytes whoever wrote them.
func Canonical(data []byte) ([]byte, error) {
	value := jsontext.Value(bytes.Clone(data))
	err := value.Canonicalize()
	return value, err
}

// Unmarshal is [Version.Unmarshal] for a value of any format.
func Unmarshal(data []byte, pointer any) error { return Newest().Unmarshal(data, pointer) }

// Unmarshal decodes JSON into a pointer to a value of this package. It rejects invalid UTF-8, a
// misplaced null, and unknown, repeated, wrong-case and missing keys. A key of a later format is
// unknown, and a key may be missing only if Marshal can omit it.
func (v Version) Unmarshal(data []byte, pointer any) error {
	decoder := decoders.Get().(*jsontext.Decoder)
	defer decoders.Put(decoder)
	decoder.Reset(bytes.NewBuffer(data), jsontext.AllowDuplicateNames(true))
	// The keys come first, or a few bytes of empty objects would be built into gigabytes before they were refused.
	if err := shapeOf(reflect.TypeOf(pointer).Elem()).require(decoder, v); err != nil {
		return explain(err)
	}
	return explain(json.Unmarshal(data, pointer))
}

var decoders = sync.Pool{New: func() any { return new(jsontext.Decoder) }}

// explain words a decoding error in terms of the JSON, leaving Go's types out.
func explain(err error) error {
	if errors.Is(err, io.EOF) {
		return errors.New("invalid JSON: there is no value")
	}
	if wrong, ok := errors.AsType[*json.SemanticError](err); ok {
		if wrong.Err != nil {
			return fmt.Errorf("bad value at %.200q: %w", wrong.JSONPointer, wrong.Err)
		}
		return fmt.Errorf("a value of the wrong type at %.200q", wrong.JSONPointer)
	}
	if broken, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		if errors.Is(broken.Err, jsontext.ErrDuplicateName) {
			return fmt.Errorf("repeated key %.200q", broken.JSONPointer)
		}
		return fmt.Errorf("invalid JSON at byte %d: %w", broken.ByteOffset, broken.Err)
	}
	return err
}

// A shape says which keys and nulls a Go type allows. The JSON library cannot require a key.
type shape struct {
	nullable bool
	// opens is the first byte of a slice, map or struct that is spelt as one, and else zero.
	opens    jsontext.Kind
	element  *shape           // of a slice or map
	fields   map[string]field // of a struct
	required uint64           // the bits of the fields that must be present
}

type field struct {
	bit   uint64
	shape *shape
	// since is the first format that has the key, and 0 if all have it.
	since int
}

var shapes sync.Map

func shapeOf(t reflect.Type) *shape {
	if known, ok := shapes.Load(t); ok {
		return known.(*shape)
	}
	s := &shape{}
	switch kind := t.Kind(); {
	case t == reflect.TypeFor[stdjson.RawMessage]() || t == reflect.TypeFor[jsontext.Value]():
		s.nullable = true
	case kind == reflect.Pointer:
		*s = *shapeOf(t.Elem())
		s.nullable = true
	case kind == reflect.Slice:
		s.opens, s.element = '[', shapeOf(t.Elem())
	case kind == reflect.Map:
		s.opens, s.element = '{', shapeOf(t.Elem())
	case kind == reflect.Struct:
		for _, f := range reflect.VisibleFields(t) {
			s.addField(f)
		}
	}
	shapes.Store(t, s)
	return s
}

func (s *shape) addField(f reflect.StructField) {
	name, options, _ := strings.Cut(f.Tag.Get("json"), ",")
	if name == "" || name == "-" {
		return
	}
	if s.fields == nil {
		s.opens, s.fields = '{', map[string]field{}
	}
	bit := uint64(1) << len(s.fields)
	since, _ := strconv.Atoi(f.Tag.Get("since"))
	s.fields[name] = field{bit, shapeOf(f.Type), since}
	if !strings.Contains(options, "omit") {
		s.required |= bit
	}
}

// require reads one value, and checks its keys and nulls.
func (s *shape) require(decoder *jsontext.Decoder, v Version) error {
	kind := decoder.PeekKind()
	if s.opens == 0 || kind != s.opens {
		_, err := decoder.ReadValue()
		if err == nil && kind == 'n' && !s.nullable {
			return fmt.Errorf("null at %.200q", decoder.StackPointer())
		} else if err == nil && kind != 'n' && s.opens != 0 {
			return fmt.Errorf("a value of the wrong type at %.200q", decoder.StackPointer())
		}
		return err
	}
	if _, err := decoder.ReadToken(); err != nil {
		return err
	}
	missing := s.required
	for next := decoder.PeekKind(); next != '}' && next != ']'; next = decoder.PeekKind() {
		inner := s.element
		if kind == '{' {
			key, err := decoder.ReadValue()
			if err != nil {
				return err
			}
			if f, known := s.field(key); known && v.has(f.since) {
				inner, missing = f.shape, missing&^f.bit
			} else if inner == nil {
				return fmt.Errorf("unknown key %.200q", decoder.StackPointer())
			}
		}
		if err := inner.require(decoder, v); err != nil {
			return err
		}
	}
	if _, err := decoder.ReadToken(); err != nil || missing == 0 {
		return err
	}
	var first string
	for name, f := range s.fields {
		if f.bit == missing&-missing {
			first = name
		}
	}
	return fmt.Errorf("missing key %.200q", decoder.StackPointer().AppendToken(first))
}

// field looks up a key that is still in its quotes.
func (s *shape) field(key []byte) (field, bool) {
	if f, known := s.fields[string(key[1:len(key)-1])]; known {
		return f, true
	}
	unescaped, _ := jsontext.AppendUnquote(nil, key) // The decoder has accepted it.
	f, known := s.fields[string(unescaped)]
	return f, known
}
