package modeltest

func claudeTool(step Step) (tool, input string) {
	switch {
	case step.Shell != "":
		return "Bash", encode(object{"command": step.Shell})
	case step.Read != "":
		return "Read", encode(object{"file_path": step.Read})
	case step.Write != "":
		return "Write", encode(object{"file_path": step.Write, "content": Written + "\n"})
	case step.Delegate != "":
		return "Agent", encode(object{"description": "scripted", "prompt": subtaskPrompt(step.Delegate), "run_in_background": false})
	case step.Report != "":
		return "StructuredOutput", step.Report
	}
	return "", ""
}

// messages is Anthropic's Messages API, for Claude Code.
func messages(r reply) {
	type block struct{ start, delta object }
	var blocks []block
	calls, reason := r.calls(claudeTool), "end_turn"
	if r.Think != "" {
		blocks = append(blocks, block{object{"type": "thinking", "thinking": "", "signature": "scripted"}, object{"type": "thinking_delta", "thinking": r.Think}})
	}
	if r.Say != "" || calls == nil {
		blocks = append(blocks, block{object{"type": "text", "text": ""}, object{"type": "text_delta", "text": r.Say}})
	}
	for _, call := range calls {
		reason = "tool_use"
		blocks = append(blocks, block{
			object{"type": "tool_use", "id": call.id, "name": call.tool, "input": object{}},
			object{"type": "input_json_delta", "partial_json": call.input},
		})
	}
	if r.Truncated {
		reason = "max_tokens"
	}
	r.send("message_start", object{"message": object{
		"id": r.id, "type": "message", "role": "assistant", "model": r.model, "content": []object{},
		"usage": object{"input_tokens": InputTokens, "cache_read_input_tokens": CachedTokens, "output_tokens": 1},
	}})
	for i, block := range blocks {
		r.send("content_block_start", object{"index": i, "content_block": block.start})
		if r.send("content_block_delta", object{"index": i, "delta": block.delta}); r.Cut {
			return
		}
		r.send("content_block_stop", object{"index": i})
	}
	r.send("message_delta", object{"delta": object{"stop_reason": reason}, "usage": object{"output_tokens": OutputTokens}})
	r.send("message_stop", object{})
}
