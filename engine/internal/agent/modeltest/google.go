package modeltest

import (
	"cmp"
	"encoding/json"
	"fmt"
)

func geminiTool(step Step) (tool, input string) {
	switch {
	case step.Shell != "":
		return "run_shell_command", encode(object{"command": step.Shell})
	case step.Read != "":
		return "read_file", encode(object{"file_path": step.Read})
	case step.Write != "":
		return "write_file", encode(object{"file_path": step.Write, "content": Written + "\n"})
	case step.Delegate != "":
		return "invoke_agent", encode(object{"agent_name": "generalist", "prompt": subtaskPrompt(step.Delegate)})
	}
	return "", ""
}

// generateContent is Google's streaming Gemini API, for the Gemini CLI.
func generateContent(r reply) {
	var parts []object
	calls := r.calls(geminiTool)
	if text := cmp.Or(r.Report, r.Say); text != "" || calls == nil {
		parts = append(parts, object{"text": text})
	}
	for _, call := range calls {
		parts = append(parts, object{"functionCall": object{"name": call.tool, "args": json.RawMessage(call.input)}})
	}
	candidate := object{"index": 0, "content": object{"role": "model", "parts": parts}}
	chunk := object{"responseId": r.id, "modelVersion": r.model, "candidates": []object{candidate}}
	if !r.Cut {
		if candidate["finishReason"] = "STOP"; r.Truncated {
			candidate["finishReason"] = "MAX_TOKENS"
		}
		chunk["usageMetadata"] = object{
			"promptTokenCount": InputTokens + CachedTokens, "cachedContentTokenCount": CachedTokens,
			"candidatesTokenCount": OutputTokens - reasoningTokens, "thoughtsTokenCount": reasoningTokens,
			"totalTokenCount": InputTokens + CachedTokens + OutputTokens,
		}
	}
	fmt.Fprintf(r.out, "data: %s\n\n", encode(chunk))
}
