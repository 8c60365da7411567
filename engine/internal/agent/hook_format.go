package agent

import "time"

// HookFormat is how one agent's hooks are installed and read.
type HookFormat struct {
	// Folder returns the folder of the user's settings, given the user's environment.
	Folder func(env []string) string
	// File holds the hooks, and is relative to the folder.
	File string
	// Events go into the file's JSON object under "hooks", in the layout that Claude Code began and others took over.
	// A change to them makes every user of Codex trust the hooks again.
	Events []HookEvent
	// Plugin is set instead of Events if the whole file is ours. It returns a program that runs the shell command as its hook.
	Plugin func(command string) string
	// OffSwitch, if set, is the setting in the file that stops all hooks.
	OffSwitch Setting
	// Advice is what the user must do before new hooks run.
	Advice string

	tools toolSet
	// read is given a JSON object.
	read func(payload []byte) Hook
	// completeCall, if set, looks up what the hook left out of a call that ended.
	completeCall func(*Hook)
	// readLine is nil if the agent keeps no transcript file.
	readLine func(line []byte) transcriptLine
	// subagentFiles lists the transcripts of the session's subagents. It may leave out those that ended before the turn began.
	subagentFiles func(hook *Hook, began time.Time) []string
	// transcriptLags is true if the last reply of a turn reaches the file only after the hook has started.
	transcriptLags bool
	// answerHoldsAllMessages is true if the hook's answer is all of the turn's messages, joined.
	answerHoldsAllMessages bool
}

// HookEvent is an event that calls the hook.
type HookEvent struct {
	Name string
	// Timeout is in the agent's own unit.
	Timeout int
}

// Setting is a JSON pointer into an agent's settings, and the JSON that it points at.
type Setting struct{ Pointer, Value string }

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
