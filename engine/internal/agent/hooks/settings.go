package hooks

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/tailscale/hujson"

	"github.com/autocode/autocode/engine/internal/agent"
	"github.com/autocode/autocode/engine/internal/host/shell"
	"github.com/autocode/autocode/engine/internal/host/text"
)

// settings is a file in which hooks have this layout:
//
//	{"hooks": {"EVENT": [{"hooks": [{"type": "command", "command": "...", "timeout": 60}]}]}}
//
// The elements of the outer list are groups, and those of the inner one handlers. A flat file has handlers in place of groups.
type settings struct {
	root   hujson.Value
	layout layout
	// start is what the file has before its text, such as a byte-order mark.
	start []byte
}

// A handler has its place among an event's groups, and in its group.
type handler struct {
	object       hujson.Value
	group, index int
}

// parseSettings takes a blank file for an empty object.
func parseSettings(file []byte) (*settings, error) {
	data := text.Decode(file)
	start, _ := bytes.CutSuffix(file, data)
	if len(start)+len(data) != len(file) {
		start = nil // It is written back as UTF-8.
	}
	if len(bytes.TrimSpace(data)) == 0 {
		data = []byte("{}\n")
	}
	root, err := hujson.Parse(data)
	if err != nil {
		return nil, err
	}
	top, ok := root.Value.(*hujson.Object)
	if !ok {
		return nil, errors.New("it is not a JSON object")
	}
	return &settings{root: root, start: start, layout: layoutOf(data, top)}, nil
}

// valuesAt returns the JSON that a pointer leads to or, for a list, that of each element. There is none if s is nil.
func (s *settings) valuesAt(pointer string) (values []string, isList bool) {
	if s == nil || s.root.Find(pointer) == nil {
		return nil, false
	}
	found := []hujson.Value{*s.root.Find(pointer)}
	list, isList := found[0].Value.(*hujson.Array)
	if isList {
		found = list.Elements
	}
	for _, each := range found {
		values = append(values, string(hujson.Value{Value: each.Value}.Pack()))
	}
	return values, isList
}

// rejection says why an agent cannot read the file, though we can.
func (s *settings) rejection(format agent.HookFormat) string {
	bare, _ := hujson.Parse(s.root.Pack()) // It was parsed before. A clone would lose the trailing commas.
	for value := range bare.All() {
		for _, extra := range []*hujson.Extra{&value.BeforeExtra, &value.AfterExtra} {
			if *extra != nil { // An empty one after the last value is a trailing comma.
				*extra = hujson.Extra{}
			}
		}
		if _, closing := childrenOf(value.Value); closing != nil {
			*closing = nil
		}
	}
	if !json.Valid(bare.Pack()) {
		return "a trailing comma"
	} else if !format.AllowsComments && !json.Valid(s.root.Pack()) {
		return "a comment"
	}
	return ""
}

// install leaves one handler of ours under each event. One that is there already keeps its
// place and its other keys: Codex ties its trust to the place, and the user may have set a timeout.
func (s *settings) install(command string, format agent.HookFormat) error {
	top, layout := s.root.Value.(*hujson.Object), `{"hooks": [{"type": "command", "command": %s, "timeout": %d}]}`
	if format.Flat {
		s.layout.member(top, "version", hujson.Literal("1"), 1)
		layout = `{"command": %s, "timeout": %d}`
	}
	var keep []hujson.ValueTrimmed
	for _, event := range format.Events {
		hooks, ok := s.layout.member(top, "hooks", &hujson.Object{}, 1).(*hujson.Object)
		if !ok {
			return errors.New("hooks is not an object")
		}
		groups, ok := s.layout.member(hooks, event.Name, &hujson.Array{}, 2).(*hujson.Array)
		if !ok {
			return fmt.Errorf("hooks.%s is not a list", event.Name)
		}
		if len(s.ourHandlers(event.Name, format.Flat)) == 0 {
			group, err := hujson.Parse(fmt.Appendf(nil, layout, []byte(quote(command)), event.Timeout))
			if err != nil {
				return err
			}
			s.layout.appendElement(groups, group.Value, 3)
		}
		handlers := s.ourHandlers(event.Name, format.Flat)
		if slices.ContainsFunc(handlers, func(each handler) bool { return callOf(each.object).mixed }) {
			continue // It cannot be taken out, so it is the one.
		}
		kept := handlers[max(0, slices.IndexFunc(handlers, func(each handler) bool { return textAt(each.object, "command") == command }))].object
		if textAt(kept, "command") != command {
			find(kept, "command").Value = quote(command)
		}
		keep = append(keep, kept.Value)
	}
	s.remove(keep)
	return nil
}

// ourHandlers returns the handlers of ours that the agent runs, and waits for, at each such event.
func (s *settings) ourHandlers(event string, flat bool) (ours []handler) {
	for i, group := range listAt(s.root, "hooks", event).Elements {
		if !slices.Contains([]string{"", "*", ".*"}, textAt(group, "matcher")) {
			continue
		}
		handlers := listAt(group, "hooks").Elements
		if flat {
			handlers = []hujson.Value{group}
		}
		for j, each := range handlers {
			sometimes := textAt(each, "if") != ""
			inBackground := textAt(each, "async") == "true" || textAt(each, "asyncRewake") == "true"
			forShell := (flat || textAt(each, "type") == "command") && find(each, "args") == nil
			if callOf(each).ours() && forShell && !sometimes && !inBackground {
				ours = append(ours, handler{each, i, j})
			}
		}
	}
	return ours
}

// remove takes out our handlers, except those to keep, and then whatever held nothing else.
// It returns how many it took out, and how many it left because they also do something else.
func (s *settings) remove(keep []hujson.ValueTrimmed) (removed, mixed int) {
	hooks := find(s.root, "hooks")
	if hooks == nil {
		return 0, 0
	}
	goes := func(handler hujson.Value) bool {
		switch call := callOf(handler); {
		case !call.ours() || slices.Contains(keep, handler.Value):
			return false
		case call.mixed:
			mixed++
			return false
		}
		removed++
		return true
	}
	emptied := removeChildren(hooks.Value, func(groups hujson.Value) bool {
		return removeChildren(groups.Value, func(group hujson.Value) bool {
			return removeChildren(listAt(group, "hooks"), goes) || goes(group)
		})
	})
	if emptied {
		removeChildren(s.root.Value, func(member hujson.Value) bool {
			object, ok := member.Value.(*hujson.Object)
			return ok && object == hooks.Value
		})
	}
	return removed, mixed
}

// callOf also reads a handler that has a program and its "args" in place of a shell command.
func callOf(handler hujson.Value) hookCall {
	words := []string{textAt(handler, "command")}
	for _, arg := range listAt(handler, "args").Elements {
		literal, _ := arg.Value.(hujson.Literal)
		words = append(words, literal.String())
	}
	if len(words) == 1 {
		return readCall(words[0])
	}
	return readCall(shell.Join(words))
}

func textAt(object hujson.Value, key string) string {
	if value := find(object, key); value != nil {
		if literal, ok := value.Value.(hujson.Literal); ok {
			return literal.String()
		}
	}
	return ""
}

// listAt returns the list at the end of the keys, or an empty one that belongs to nothing.
func listAt(value hujson.Value, keys ...string) *hujson.Array {
	for _, key := range keys {
		member := find(value, key)
		if member == nil {
			return &hujson.Array{}
		}
		value = *member
	}
	if list, ok := value.Value.(*hujson.Array); ok {
		return list
	}
	return &hujson.Array{}
}

func (s *settings) bytes() []byte { return slices.Concat(s.start, s.root.Pack()) }
