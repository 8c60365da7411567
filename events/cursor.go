package events

import (
	"bytes"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
)

// A cursor takes tokens from the front of JSON that has no space in it. After a failure it is of no more use.
type cursor struct {
	rest    []byte
	version Version
	// unchecked makes a raw value a part of the input, whose syntax is the caller's to check.
	unchecked bool
}

// take moves past literal, if that comes next.
func (c *cursor) take(literal string) bool {
	if len(c.rest) < len(literal) || string(c.rest[:len(literal)]) != literal {
		return false
	}
	c.rest = c.rest[len(literal):]
	return true
}

func (c *cursor) cut(length int) []byte {
	token := c.rest[:length]
	c.rest = c.rest[length:]
	return token
}

// text returns what a string stands for, in memory that may be the input's.
func (c *cursor) text() (text []byte, ok bool) {
	length := quotedLength(c.rest)
	if length == 0 {
		return nil, false
	}
	quoted := c.cut(length)
	for _, b := range quoted {
		if b < ' ' || b >= utf8.RuneSelf || b == '\\' {
			text, err := jsontext.AppendUnquote(nil, quoted)
			return text, err == nil
		}
	}
	return quoted[1 : length-1], true
}

// quotedLength is that of the string with which data starts, and zero if there is none.
func quotedLength(data []byte) int {
	if len(data) == 0 || data[0] != '"' {
		return 0
	}
	for end := 1; ; {
		next := bytes.IndexByte(data[end:], '"')
		if next < 0 {
			return 0
		}
		end += next + 1
		backslashes := 0
		for data[end-2-backslashes] == '\\' {
			backslashes++
		}
		if backslashes%2 == 0 {
			return end
		}
	}
}

// number returns a number that has no exponent, or nil.
func (c *cursor) number() []byte {
	whole := c.rest
	c.take("-")
	if !c.take("0") && !c.digits() || c.take(".") && !c.digits() {
		return nil
	}
	return whole[:len(whole)-len(c.rest)]
}

func (c *cursor) digits() bool {
	n := 0
	for n < len(c.rest) && '0' <= c.rest[n] && c.rest[n] <= '9' {
		n++
	}
	return len(c.cut(n)) > 0
}

// object returns an object as far as its brackets say, unchecked, or nil. One that is deep enough to meet a limit is nil too.
func (c *cursor) object() []byte {
	const deepest = 64
	if len(c.rest) == 0 || c.rest[0] != '{' {
		return nil
	}
	for at, depth := 0, 0; at < len(c.rest) && depth <= deepest; at++ {
		switch c.rest[at] {
		case '"':
			length := quotedLength(c.rest[at:])
			if length == 0 {
				return nil
			}
			at += length - 1
		case '{', '[':
			depth++
		case '}', ']':
			if depth--; depth == 0 {
				return c.cut(at + 1)
			}
		}
	}
	return nil
}
