# Functions for a script that plays an agent with hooks. No text may hold a quote or a backslash.
send() { printf '{"session_id": "%s", "cwd": "%s", "hook_event_name": "%s"%s}' "${SESSION:-one}" "$PWD" "$1" "$2" | autocode hook scripted; }
prompt() { send UserPromptSubmit ", \"prompt\": \"$1\""; }
stop() { send Stop ", \"last_assistant_message\": \"$1\""; }
call() {
	keys=", \"tool_name\": \"Bash\", \"tool_use_id\": \"$$-$((calls += 1))\", \"tool_input\": {\"command\": \"$1\"}"
	send PreToolUse "$keys"
	"${RUN:-eval}" "$1"
	send PostToolUse "$keys"
}
calls=0
