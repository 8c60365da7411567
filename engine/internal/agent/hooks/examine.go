package hooks

import (
	"fmt"
	"path/filepath"
	"strings"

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
		handlers := settings.ourHandlers(event.Name)
		for _, handler := range handlers {
			calls = append(calls, callOf(*handler))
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
	var files []string
	for _, file := range format.ProjectFiles {
		if project != "" {
			files = append(files, filepath.Join(project, file))
		}
	}
	for _, path := range append(files, own) {
		if settings := readSettings(path); settings != nil {
			if present, off := settings.says(format.OffSwitch); off {
				return fmt.Sprintf("remove %s from %s", strings.ReplaceAll(format.OffSwitch.Pointer[1:], "/", "."), path)
			} else if present {
				break
			}
		}
	}
	return ""
}

// readSettings returns nil for a file that cannot be read.
func readSettings(path string) *settings {
	text, err := readFile(path)
	if err != nil {
		return nil
	}
	settings, _ := parseSettings(text) // They are nil after an error.
	return settings
}
