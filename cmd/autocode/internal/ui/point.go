package ui

import (
	"unicode/utf8"

	"github.com/autocode/autocode/engine"
	"github.com/autocode/autocode/events"
)

// PointJSON is a position as scripts see it. The dispatch and the tool are null where they do not apply.
type PointJSON struct {
	Seq      int                `json:"seq"`
	Dispatch *events.DispatchID `json:"dispatch"`
	Tool     *int               `json:"tool"`
	Source   events.Digest      `json:"source"`
	Label    string             `json:"label,omitempty"`
	Exact    *bool              `json:"exact,omitempty"`
}

// PointToJSON gives a point its JSON form.
func PointToJSON(point engine.Point) PointJSON {
	result := PointJSON{Seq: point.Seq, Source: point.Source, Label: point.Label}
	if point.Dispatch != "" {
		result.Dispatch = &point.Dispatch
	}
	if point.Tool > 0 {
		result.Tool, result.Exact = &point.Tool, &point.Exact
	}
	return result
}

// PathJSON also has the bytes of a path that JSON text cannot spell.
type PathJSON struct {
	Path  string `json:"path"`
	Bytes []byte `json:"path_base64,omitempty"`
}

// PathToJSON gives a path its JSON form.
func PathToJSON(path string) PathJSON {
	if utf8.ValidString(path) {
		return PathJSON{Path: path}
	}
	return PathJSON{path, []byte(path)}
}
