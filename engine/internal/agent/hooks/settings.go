package hooks

import (
	"bytes"
	"errors"
	"fmt"
	"slices"

	"github.com/tailscale/hujson"

	"github.com/autocode/autocode/engine/internal/agent"
	"github.com/autocode/autocode/engine/internal/host/text"
)

// settings is a file in which hooks have this layout:
//
//	{"hooks": {"EVENT": [{"hooks": [{"type": "command", "command": "...", "timeout": 60}]}]}}
//
// The elements of the outer list are groups, and those of the inner one handlers.
type settings struct {
	root   hujson.Value
	layout layout
	// start is what the file has before its text, such as a byte-order mark.
	start []byte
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

func (s *settings) has(setting agent.Setting) bool {
	found := s.root.Find(setting.Pointer)
	return setting.Pointer != "" && found != nil && string(hujson.Value{Value: found.Value}.Pack()) == setting.Value
}

// install leaves one handler of ours under each event. One that is there already keeps its
// place and its other keys: Codex ties its trust to the place, and the user may have set a timeout.
func (s *settings) install(name, command string, events []agent.HookEvent) error {
	var keep []hujson.ValueTrimmed
	for _, event := range events {
		hooks, ok := s.layout.member(s.root.Value.(*hujson.Object), "hooks", &hujson.Object{}, 1).(*hujson.Object)
		if !ok {
			return errors.New("hooks is not an object")
		}
		groups, ok := s.layout.member(hooks, event.Name, &hujson.Array{}, 2).(*hujson.Array)
		if !ok {
			return fmt.Errorf("hooks.%s is not a list", event.Name)
		}
		if s.ourHandler(name, event.Name) == nil {
			group, err := hujson.Parse(fmt.Appendf(nil, `{"hooks": [{"type": "command", "command": %s, "timeout": %d}]}`, []byte(quote(command)), event.Timeout))
			if err != nil {
				return err
			}
			s.layout.appendElement(groups, group.Value, 3)
		}
		handler := s.ourHandler(name, event.Name)
		if commandOf(*handler) != command {
			find(*handler, "command").Value = quote(command)
		}
		keep = append(keep, handler.Value)
	}
	s.remove(name, keep)
	return nil
}

// ourHandler returns the first handler of ours under the event, or nil.
func (s *settings) ourHandler(name, event string) *hujson.Value {
	for _, group := range listAt(s.root, "hooks", event).Elements {
		handlers := listAt(group, "hooks").Elements
		if at := slices.IndexFunc(handlers, func(handler hujson.Value) bool { return isOurs(name, commandOf(handler)) }); at >= 0 {
			return &handlers[at]
		}
	}
	return nil
}

// remove takes out our handlers, except those to keep, and then whatever held nothing else.
func (s *settings) remove(name string, keep []hujson.ValueTrimmed) {
	hooks := find(s.root, "hooks")
	if hooks == nil {
		return
	}
	emptied := removeChildren(hooks.Value, func(groups hujson.Value) bool {
		return removeChildren(groups.Value, func(group hujson.Value) bool {
			return removeChildren(listAt(group, "hooks"), func(handler hujson.Value) bool {
				return isOurs(name, commandOf(handler)) && !slices.Contains(keep, handler.Value)
			})
		})
	})
	if emptied {
		removeChildren(s.root.Value, func(member hujson.Value) bool {
			object, ok := member.Value.(*hujson.Object)
			return ok && object == hooks.Value
		})
	}
}

func commandOf(handler hujson.Value) string {
	if command := find(handler, "command"); command != nil {
		if literal, ok := command.Value.(hujson.Literal); ok {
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
