package agent

import (
	"time"

	"github.com/go-json-experiment/json/jsontext"
)

// HookFormat is how one agent's hooks are installed and read.
type HookFormat struct {
	// Folder returns the folder of the user's settings, given the user's environment.
	Folder func(env []string) string
	// File holds the hooks, and is relative to the folder.
	File string
	// Events go into the file's JSON object under "hooks", in the layout that Claude Code began and others took over.
	// A change to them makes every user of Codex trust the hooks again.
	Events []HookEvent
	// Flat says that an event lists its handlers with no groups around them, in a file that also needs "version": 1.
	Flat bool
	// AllowsComments says that the agent reads a file that has comments. None reads one with trailing commas.
	AllowsComments bool
	// Plugin is set instead of Events if the whole file is ours. It returns a file that runs the shell command as its hook.
	Plugin func(command string) string
	// OffSwitches are the settings that stop these hooks.
	OffSwitches []Setting
	// OffSwitchOf is set if a person can turn off one hook in the agent's /hooks. It returns the setting that the agent then saves.
	OffSwitchOf func(Handler) Setting
	// Advice is what the user must do before new hooks run.
	Advice string

	tools toolSet
	// read is given a JSON object.
	read func(payload []byte) Hook
	// completeCall, if set, looks up what the hook left out of a call that ended.
	completeCall func(*Hook)
	// readLine is nil if the agent keeps no transcript file.
	readLine func(line []byte) transcriptLine
	// subagentFiles, if set, lists the transcripts of the session's subagents. It may leave out those that ended before the turn began.
	subagentFiles func(hook *Hook, began time.Time) []string
	// lag bounds the wait for a turn's last reply, if that reaches the file only after the hook has started.
	// One that comes later still is counted at the session's next stop or end.
	lag time.Duration
	// logsItsHooks is true if the wait is not for the hook's answer, but for the file's line about the hook itself.
	logsItsHooks bool
	// answerHoldsAllMessages is true if the hook's answer is all of the turn's messages, joined.
	answerHoldsAllMessages bool
}

// HookEvent is an event that calls the hook.
type HookEvent struct {
	Name string
	// Timeout is in the agent's own unit.
	Timeout int
}

// Handler is one hook in an agent's settings.
type Handler struct {
	// Name is its command, unless it was given one.
	File, Event, Name string
	// Group is its place under the event, and Index that in the group.
	Group, Index int
}

// Setting is one value in an agent's settings, which are JSON or TOML.
type Setting struct {
	// Pointer is a JSON pointer, and Value the JSON that it points at, or that is in the list there.
	Pointer, Value string
	// Files may each set it, and the first that does wins, but lists are joined. A relative one is in
	// the user's folder of settings or, if it begins with "./", in the project.
	Files []string
}

// hookFormat returns the format of the named agent. An agent that is not built in sends Claude Code's.
func hookFormat(name string) HookFormat {
	if agent, ok := Named(name); ok {
		return agent.Hooks
	}
	return claudeHooks()
}

func hookEvents(timeout int, names ...string) []HookEvent {
	list := make([]HookEvent, len(names))
	for i, name := range names {
		list[i] = HookEvent{name, timeout}
	}
	return list
}

// jsonString escapes only what JSON must, so that a command stays readable.
func jsonString(text string) string {
	literal, _ := jsontext.AppendQuote(nil, text) // A byte that is not UTF-8 is replaced.
	return string(literal)
}
