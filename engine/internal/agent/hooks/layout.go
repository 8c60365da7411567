package hooks

import (
	"bytes"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/tailscale/hujson"
)

// layout is the style of a file, which what is added follows. It is zero for a file of one line.
//
// hujson keeps every comment and blank, but lays out nothing short of formatting the whole file.
type layout struct{ newline, indent string }

func layoutOf(text []byte, top *hujson.Object) layout {
	style := layout{newline: "\n", indent: "  "}
	if bytes.Contains(text, []byte("\r\n")) {
		style.newline = "\r\n"
	}
	if len(top.Members) > 0 {
		before := top.Members[0].Name.BeforeExtra
		at := bytes.LastIndexByte(before, '\n')
		if at < 0 {
			return layout{}
		}
		lastLine := string(before[at+1:])
		style.indent = lastLine[:len(lastLine)-len(strings.TrimLeft(lastLine, " \t"))]
	}
	return style
}

// quote escapes only what JSON must, so that a command stays readable.
func quote(text string) hujson.Literal {
	literal, _ := jsontext.AppendQuote(nil, text) // A byte that is not UTF-8 is replaced.
	return literal
}

// find returns the value of an object's key, or nil. Of two equal keys the last counts, as it does for the agents.
func find(value hujson.Value, key string) *hujson.Value {
	if object, ok := value.Value.(*hujson.Object); ok {
		for i, member := range slices.Backward(object.Members) {
			if member.Name.Value.(hujson.Literal).String() == key {
				return &object.Members[i].Value
			}
		}
	}
	return nil
}

// member returns the value of a key, which it first adds with the value empty if it is missing. depth counts the indents of the key.
func (l layout) member(object *hujson.Object, key string, empty hujson.ValueTrimmed, depth int) hujson.ValueTrimmed {
	if found := find(hujson.Value{Value: object}, key); found != nil {
		return found.Value
	}
	added := hujson.ObjectMember{Name: hujson.Value{Value: quote(key)}, Value: hujson.Value{BeforeExtra: hujson.Extra(" "), Value: empty}}
	object.Members = append(object.Members, added)
	l.placeLast(object, depth)
	return empty
}

func (l layout) appendElement(list *hujson.Array, element hujson.ValueTrimmed, depth int) {
	list.Elements = append(list.Elements, hujson.Value{Value: element})
	l.placeLast(list, depth)
}

// child is a member or an element. start is its key if it has one, and else its value.
type child struct{ start, value *hujson.Value }

// childrenOf returns what an object or a list holds, and the text before its closing bracket.
func childrenOf(parent hujson.ValueTrimmed) (children []child, closing *hujson.Extra) {
	switch parent := parent.(type) {
	case *hujson.Object:
		for i := range parent.Members {
			children = append(children, child{&parent.Members[i].Name, &parent.Members[i].Value})
		}
		closing = &parent.AfterExtra
	case *hujson.Array:
		for i := range parent.Elements {
			children = append(children, child{&parent.Elements[i], &parent.Elements[i]})
		}
		closing = &parent.AfterExtra
	}
	return children, closing
}

// placeLast gives the child that was just appended a line of its own, below any comments that ended the parent.
func (l layout) placeLast(parent hujson.ValueTrimmed, depth int) {
	children, closing := childrenOf(parent)
	added := children[len(children)-1]
	comments, blanks := cutTrailingBlanks(*closing)
	if len(children) == 1 && len(blanks) == 0 {
		blanks = hujson.Extra(l.newline + strings.Repeat(l.indent, depth-1))
	}
	lineStart := l.newline + strings.Repeat(l.indent, depth)
	if lineStart == "" && bytes.ContainsRune(blanks, '\n') {
		lineStart = string(blanks) // The last comment may run to the end of its line.
	}
	added.start.BeforeExtra, *closing = slices.Concat(comments, hujson.Extra(lineStart)), blanks
	if len(children) > 1 && children[len(children)-2].value.AfterExtra != nil {
		added.value.AfterExtra = hujson.Extra{} // This keeps a trailing comma.
	}
}

// removeChildren removes those that match from an object or a list, and keeps the comments before them.
// It reports whether it has left the parent with nothing, not even a comment.
func removeChildren(parent hujson.ValueTrimmed, matches func(hujson.Value) bool) (emptied bool) {
	children, closing := childrenOf(parent)
	for i := len(children) - 1; i >= 0; i-- {
		gone := children[i]
		if !matches(*gone.value) {
			continue
		}
		next := closing
		if i+1 < len(children) {
			next = &children[i+1].start.BeforeExtra
		} else if i > 0 {
			// hujson writes a trailing comma if the last value's AfterExtra is not nil.
			if previous := children[i-1].value; gone.value.AfterExtra != nil {
				previous.AfterExtra = append(hujson.Extra{}, previous.AfterExtra...)
			} else {
				gone.start.BeforeExtra, previous.AfterExtra = slices.Concat(previous.AfterExtra, gone.start.BeforeExtra), nil
			}
		}
		comments, blanks := cutTrailingBlanks(gone.start.BeforeExtra)
		if startsLine := bytes.HasPrefix(bytes.TrimLeft(*next, " \t\r"), []byte("\n")); len(comments) > 0 && !startsLine {
			comments = slices.Concat(comments, blanks)
		}
		*next = slices.Concat(comments, *next)
		switch parent := parent.(type) {
		case *hujson.Object:
			parent.Members = slices.Delete(parent.Members, i, i+1)
		case *hujson.Array:
			parent.Elements = slices.Delete(parent.Elements, i, i+1)
		}
		if children, _ = childrenOf(parent); len(children) == 0 && len(bytes.TrimSpace(*closing)) == 0 {
			*closing, emptied = nil, true
		}
	}
	return emptied
}

func cutTrailingBlanks(extra hujson.Extra) (comments, blanks hujson.Extra) {
	comments = bytes.TrimRight(extra, " \t\r\n")
	return comments, extra[len(comments):]
}
