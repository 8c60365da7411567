package hooks

import (
	"cmp"
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"github.com/autocode/autocode/engine/internal/agent"
	"github.com/autocode/autocode/engine/internal/host/caller"
)

// Examine says whether the named agent, started in the project, would call AutoCode once for each event. Unless it would, detail says what to do.
func Examine(name, project string, env []string) (health caller.Health, detail string) {
	repair := "run `autocode enable --agent " + name + "`"
	format, path, text, err := load(name, env)
	if err != nil {
		return caller.Broken, err.Error()
	}
	calls, complete, current, err := callsIn(name, format, text)
	switch {
	case err != nil:
		return caller.Broken, unusable(path, err).Error()
	case !complete:
		return caller.Absent, "not installed; " + repair
	}
	if obstacle := obstacleTo(name, format, project, env); obstacle != "" {
		return caller.Broken, "no hook runs until you " + obstacle
	}
	if event, file := firstTurnedOff(format, path, project, env); event != "" {
		return caller.Broken, fmt.Sprintf("the %s hook is turned off in %s; start %s and turn AutoCode's hooks on in /hooks", event, file, name)
	}
	for _, call := range calls {
		if !call.canStart(env) {
			return caller.Broken, fmt.Sprintf("the hooks call %s, which is not there; %s", call.programs[0], repair)
		}
	}
	if !current {
		return caller.Doubtful, fmt.Sprintf("%s has hooks that are doubled, out of date or meant for another agent; %s", path, repair)
	}
	return caller.Healthy, ""
}

// callsIn returns a file's calls of AutoCode, whether each event has one, and whether [Install] would leave them so.
func callsIn(name string, format agent.HookFormat, text []byte) (calls []hookCall, complete, current bool, err error) {
	if format.Plugin != nil {
		call := pluginCall(text)
		return []hookCall{call}, call.ours(), call.ours() && string(text) == format.Plugin(command(name, call.programs[0])), nil
	}
	settings, err := parseSettings(text)
	if err != nil {
		return nil, false, false, err
	}
	complete, current = true, true
	for _, event := range format.Events {
		handlers := settings.ourHandlers(event.Name, format.Flat)
		for _, handler := range handlers {
			calls = append(calls, callOf(handler.object))
		}
		complete = complete && len(handlers) > 0
		current = current && len(handlers) == 1 && calls[len(calls)-1].agent == name
	}
	return calls, complete, current, nil
}

// obstacleTo says what the user must do before the agent runs any hook, if anything. The project may be empty.
func obstacleTo(name string, format agent.HookFormat, project string, env []string) string {
	own := filepath.Join(format.Folder(env), format.File)
	if settings := readSettings(own); settings != nil && format.Plugin == nil {
		if fault := settings.rejection(format); fault != "" {
			return fmt.Sprintf("make %s plain JSON: it has %s, for which %s rejects the whole file", own, fault, name)
		}
	}
	for _, off := range format.OffSwitches {
		if path := whereSet(off, format.Folder(env), project); path != "" {
			return fmt.Sprintf("remove %s from %s", strings.ReplaceAll(off.Pointer[1:], "/", "."), path)
		}
	}
	return ""
}

// firstTurnedOff returns an event whose hook in path a person has turned off by itself, and the file that says so.
func firstTurnedOff(format agent.HookFormat, path, project string, env []string) (event, file string) {
	settings := readSettings(path)
	if format.OffSwitchOf == nil || settings == nil {
		return "", ""
	}
	for _, event := range format.Events {
		for _, each := range settings.ourHandlers(event.Name, format.Flat) {
			name := cmp.Or(textAt(each.object, "name"), textAt(each.object, "command"))
			off := format.OffSwitchOf(agent.Handler{File: path, Event: event.Name, Name: name, Group: each.group, Index: each.index})
			if file := whereSet(off, format.Folder(env), project); file != "" {
				return event.Name, file
			}
		}
	}
	return "", ""
}

// whereSet returns the file that gives a setting its value. That is empty if none does, or a stronger one gives it another.
func whereSet(setting agent.Setting, folder, project string) string {
	for _, path := range setting.Files {
		switch inProject := strings.HasPrefix(path, "./"); {
		case inProject && project == "":
			continue
		case inProject:
			path = filepath.Join(project, path)
		case !filepath.IsAbs(path):
			path = filepath.Join(folder, path)
		}
		if values, isList := readSettings(path).valuesAt(setting.Pointer); slices.Contains(values, setting.Value) {
			return path
		} else if len(values) > 0 && !isList {
			break
		}
	}
	return ""
}

// readSettings returns nil for a file that cannot be read.
func readSettings(path string) *settings {
	text, err := readFile(path)
	if err == nil && filepath.Ext(path) == ".toml" {
		var table any
		if err = toml.Unmarshal(text, &table); err == nil {
			text, err = json.Marshal(table)
		}
	}
	if err != nil {
		return nil
	}
	settings, _ := parseSettings(text) // They are nil after an error.
	return settings
}
