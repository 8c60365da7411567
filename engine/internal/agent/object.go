package agent

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// findObject returns the JSON object in a reply: all of it, else its last
// fenced one, else the last in its prose. An earlier object may be a draft, so
// none stands in for a later one that is broken. The empty string is none.
func findObject(reply string) string {
	if isObject(reply) {
		return strings.TrimSpace(reply)
	}
	if block := lastFenced(reply); isObject(block) {
		return strings.TrimSpace(block)
	} else if block != "" {
		reply = reply[strings.LastIndex(reply, block):]
	}
	return lastInProse(reply)
}

func isObject(text string) bool {
	return strings.HasPrefix(strings.TrimLeft(text, " \t\r\n"), "{") && json.Valid([]byte(text))
}

// lastFenced returns the last fenced block that sets out to be a JSON object.
func lastFenced(reply string) (last string) {
	var fence, language string
	start, offset := 0, 0
	for line := range strings.Lines(reply) {
		trimmed := strings.TrimSpace(line)
		info := strings.TrimLeft(trimmed, "`~")
		switch marker := trimmed[:len(trimmed)-len(info)]; {
		case fence == "" && len(marker) >= 3 && !strings.Contains(info, "`"):
			fence, language, start = marker, strings.ToLower(strings.TrimSpace(info)), offset+len(line)
		case fence != "" && info == "" && strings.HasPrefix(marker, fence):
			if block := reply[start:offset]; (language == "" || language == "json") && opensObject(block) {
				last = block
			}
			fence = ""
		}
		offset += len(line)
	}
	if block := reply[start:]; fence != "" && language == "json" && opensObject(block) {
		return block
	}
	return last
}

// opensObject tells the start of an object with a key from any other brace.
func opensObject(text string) bool {
	rest, ok := strings.CutPrefix(strings.TrimLeft(text, " \t\r\n"), "{")
	return ok && strings.HasPrefix(strings.TrimLeft(rest, " \t\r\n"), `"`)
}

// lastInProse reads on from the end of each object, or from its fault, so its time is linear.
func lastInProse(reply string) (last string) {
	data := []byte(reply)
	var decoder jsontext.Decoder
	for at := 0; at < len(data); at++ {
		if data[at] != '{' || !opensObject(reply[at:]) {
			continue
		}
		decoder.Reset(bytes.NewBuffer(data[at:]), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
		value, err := decoder.ReadValue()
		length := len(value)
		last = reply[at : at+length]
		if errors.Is(err, io.ErrUnexpectedEOF) {
			break
		}
		if fault, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
			length = int(fault.ByteOffset)
		}
		at += max(length-1, 0)
	}
	return last
}
