package modeltest

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
)

type object = map[string]any

// Written is the one line of a file that a Write step creates.
const Written = "written by the scripted model"

// reply is a step on its way to a CLI.
type reply struct {
	Step
	id, model string
	// codeMode says that Codex offered its tools inside the one that runs JavaScript.
	codeMode bool
	out      io.Writer
}

// call is a tool call in the words of one CLI.
type call struct {
	id, namespace, tool string
	// input is JSON, except for Codex's apply_patch.
	input string
}

// calls words the reply's step and those parallel to it. translate returns no tool for a step that the CLI has no tool for.
func (r reply) calls(translate func(Step) (tool, input string)) (calls []call) {
	for i, step := range append([]Step{r.Step}, r.Parallel...) {
		tool, input := translate(step)
		if tool == "" {
			tool, input = step.Tool, cmp.Or(step.Input, "{}")
		}
		if tool != "" {
			calls = append(calls, call{id: fmt.Sprintf("%s_%d", r.id, i), namespace: step.Namespace, tool: tool, input: input})
		}
	}
	return calls
}

func encode(value any) string {
	data, _ := json.Marshal(value) // Only strings, numbers and their containers.
	return string(data)
}

// send writes a server-sent event that has a name.
func (r reply) send(kind string, event object) {
	event["type"] = kind
	fmt.Fprintf(r.out, "event: %s\ndata: %s\n\n", kind, encode(event))
}
