package agent

import (
	"bytes"
	"cmp"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"regexp"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

const opencodeVariable = "OPENCODE_CONFIG_CONTENT"

// opencodeConfig returns the agent for a stage, and the user's inline configuration with that agent added.
// Of the rules that match a tool call the last wins, so the order of keys matters throughout.
func opencodeConfig(request Request) (agent, config string, err error) {
	var open []string
	for _, folder := range append(request.dependencySources(), request.Workspace) {
		inside, _ := json.Marshal(strings.TrimSuffix(folder, "/") + "/*")
		open = append(open, string(inside)+`:"allow"`)
	}
	workspace := `"external_directory":{` + strings.Join(open, ",") + `}`
	agent, definition := "build", `{"permission":{`+workspace+`}}`
	if !request.Stage.Writable() {
		// OpenCode merges agents of one name, so a name that settings could know would let them add rules.
		agent = "autocode-reader-" + strings.ToLower(rand.Text()[:8])
		definition = `{"mode":"primary","permission":{"*":"deny","grep":"allow","glob":"allow",` +
			`"read":{"*":"allow","*.env":"deny","*.env.*":"deny","*.env.example":"allow"},` + workspace + `}}`
	}
	// Nobody is there to grant a permission, and by default a refusal ends the run.
	ours := `{"experimental":{"continue_loop_on_deny":true},"agent":{"` + agent + `":` + definition + `}}`
	theirs := cmp.Or(strings.TrimSpace(plainJSON(request.getenv(opencodeVariable))), "{}")
	if !isObject(theirs) {
		return "", "", fmt.Errorf("$%s is not a JSON object; correct or unset it", opencodeVariable)
	}
	return agent, merge(theirs, ours), nil
}

// plainJSON drops the comments and trailing commas that OpenCode allows.
func plainJSON(text string) string {
	const literal = `(?s)("(?:\\.|[^"\\])*")|`
	text = regexp.MustCompile(literal+`//[^\n]*|/\*.*?\*/`).ReplaceAllString(text, "$1")
	return regexp.MustCompile(literal+`,(\s*[}\]])`).ReplaceAllString(text, "$1$2")
}

// merge adds to the JSON value theirs what only the object ours has, after the keys that are there.
func merge(theirs, ours string) string {
	if theirs == "" || theirs == "null" {
		return ours
	}
	if theirs[0] != '{' || ours[0] != '{' {
		return theirs
	}
	var names []string
	values := map[string]string{}
	for _, object := range []string{theirs, ours} {
		decoder := jsontext.NewDecoder(bytes.NewBufferString(object), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
		_, _ = decoder.ReadToken() // Both objects are known to be valid.
		for decoder.PeekKind() == '"' {
			token, _ := decoder.ReadToken()
			name := token.String()
			value, _ := decoder.ReadValue()
			if values[name] == "" {
				names = append(names, name)
			}
			values[name] = merge(values[name], string(value))
		}
	}
	var members []string
	for _, name := range names {
		quoted, _ := json.Marshal(name)
		members = append(members, string(quoted)+":"+values[name])
	}
	return "{" + strings.Join(members, ",") + "}"
}
