package modeltest

import (
	"cmp"
	"fmt"
	"strings"
)

func codexTool(step Step) (tool, input string) {
	switch {
	case step.Shell != "":
		return "exec_command", encode(object{"cmd": step.Shell})
	case step.Read != "":
		return "exec_command", encode(object{"cmd": "cat " + step.Read})
	case step.Write != "":
		return "apply_patch", "*** Begin Patch\n*** Add File: " + step.Write + "\n+" + Written + "\n*** End Patch\n"
	case step.Delegate != "":
		return "spawn_agent", encode(object{"message": subtaskPrompt(step.Delegate)})
	}
	return "", ""
}

// inScript words a call for code mode, in which a model reaches the shell, patches and MCP tools only from JavaScript.
func (c call) inScript() call {
	switch {
	case c.tool == "apply_patch":
		c.input = encode(c.input)
	case strings.HasPrefix(c.namespace, "mcp__"):
		c.tool = c.namespace + "__" + c.tool
	case c.tool != "exec_command":
		return c
	}
	return call{id: c.id, tool: "exec", input: fmt.Sprintf("text(await tools.%s(%s))", c.tool, c.input)}
}

// responses is OpenAI's Responses API, for Codex.
func responses(r reply) {
	r.send("response.created", object{"response": object{"id": r.id}})
	calls := r.calls(codexTool)
	if r.codeMode {
		for i, call := range calls {
			calls[i] = call.inScript()
		}
	}
	if text := cmp.Or(r.Report, r.Say); text != "" || calls == nil {
		r.send("response.output_item.done", object{"item": object{
			"type": "message", "id": r.id, "role": "assistant", "content": []object{{"type": "output_text", "text": text}},
		}})
	}
	for _, call := range calls {
		item := object{"type": "function_call", "call_id": call.id, "name": call.tool, "arguments": call.input}
		if call.tool == "apply_patch" || call.tool == "exec" {
			item = object{"type": "custom_tool_call", "call_id": call.id, "name": call.tool, "input": call.input}
		}
		if call.namespace != "" {
			item["namespace"] = call.namespace
		}
		r.send("response.output_item.done", object{"item": item})
	}
	switch {
	case r.Truncated:
		r.send("response.incomplete", object{"response": object{"id": r.id, "incomplete_details": object{"reason": "max_output_tokens"}}})
	case !r.Cut:
		r.send("response.completed", object{"response": object{"id": r.id, "usage": object{
			"input_tokens": InputTokens + CachedTokens, "input_tokens_details": object{"cached_tokens": CachedTokens},
			"output_tokens": OutputTokens, "output_tokens_details": object{"reasoning_tokens": reasoningTokens},
			"total_tokens": InputTokens + CachedTokens + OutputTokens,
		}}})
	}
}

func opencodeTool(step Step) (tool, input string) {
	switch {
	case step.Shell != "":
		return "bash", encode(object{"command": step.Shell, "description": "scripted"})
	case step.Read != "":
		return "read", encode(object{"filePath": step.Read})
	case step.Write != "":
		return "write", encode(object{"filePath": step.Write, "content": Written + "\n"})
	case step.Delegate != "":
		return "task", encode(object{"description": "scripted", "prompt": subtaskPrompt(step.Delegate), "subagent_type": "general"})
	}
	return "", ""
}

func copilotTool(step Step) (tool, input string) {
	switch {
	case step.Shell != "":
		return "bash", encode(object{"command": step.Shell, "description": "scripted"})
	case step.Read != "":
		return "view", encode(object{"path": step.Read})
	case step.Write != "":
		return "create", encode(object{"path": step.Write, "file_text": Written + "\n"})
	case step.Delegate != "":
		return "task", encode(object{"name": "helper", "description": "scripted", "prompt": subtaskPrompt(step.Delegate), "agent_type": "general-purpose"})
	}
	return "", ""
}

func qwenTool(step Step) (tool, input string) {
	if step.Delegate != "" {
		return "agent", encode(object{"description": "scripted", "prompt": subtaskPrompt(step.Delegate), "subagent_type": "general-purpose", "run_in_background": false})
	}
	return geminiTool(step)
}

// chatWith is OpenAI's Chat Completions API, for a CLI with those tools.
func chatWith(tools func(Step) (tool, input string)) func(reply) {
	return func(r reply) { chat(r, r.calls(tools)) }
}

func chat(r reply, made []call) {
	chunk := func(choice, usage object) {
		fmt.Fprintf(r.out, "data: %s\n\n", encode(object{"id": r.id, "model": r.model, "choices": []object{choice}, "usage": usage}))
	}
	delta, reason := object{"role": "assistant", "content": cmp.Or(r.Report, r.Say)}, "stop"
	var calls []object
	for i, call := range made {
		calls = append(calls, object{"index": i, "id": call.id, "type": "function", "function": object{"name": call.tool, "arguments": call.input}})
		delta["tool_calls"], reason = calls, "tool_calls"
	}
	if r.Truncated {
		reason = "length"
	}
	if chunk(object{"index": 0, "delta": delta}, nil); r.Cut {
		return
	}
	chunk(object{"index": 0, "delta": object{}, "finish_reason": reason}, object{
		"prompt_tokens": InputTokens + CachedTokens, "prompt_tokens_details": object{"cached_tokens": CachedTokens},
		"completion_tokens": OutputTokens, "completion_tokens_details": object{"reasoning_tokens": reasoningTokens},
	})
	fmt.Fprint(r.out, "data: [DONE]\n\n")
}
