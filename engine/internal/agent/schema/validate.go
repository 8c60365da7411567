package schema

import (
	"encoding/json"
	"fmt"
	"regexp"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/autocode/autocode/events"
)

// Validate reports the first place where a report departs from its stage's schema, in words meant for the agent that wrote it.
func Validate(stage events.Stage, report []byte) error {
	if err := stage.Validate(); err != nil {
		return err
	}
	var schema jsonschema.Schema
	if err := json.Unmarshal(For(stage), &schema); err != nil {
		return err
	}
	resolved, err := schema.Resolve(nil)
	if err != nil {
		return err
	}
	var value any
	if err := json.Unmarshal(report, &value); err != nil {
		return fmt.Errorf("the report is not JSON: %w", err)
	}
	if err := resolved.Validate(value); err != nil {
		return fmt.Errorf("the report does not match its schema: %s", innermost(err.Error()))
	}
	return nil
}

// innermost shortens the library's error, which names each schema on the way down, to the key at fault and what is wrong there.
func innermost(message string) string {
	// The second branch of an anyOf only says that the value is not null.
	message, _, _ = strings.Cut(message, "/anyOf/1: ")
	found := regexp.MustCompile(`(?s)^.*validating (?:root|(/\S*)): (.*?)(?:\nvalidating /\S*)?$`).FindStringSubmatch(message)
	if found == nil {
		return fmt.Sprintf("%.300s", message)
	}
	key := strings.NewReplacer("/properties/", "/", "/anyOf/0", "", "/items", "[]").Replace(found[1])
	fault := found[2]
	if runes := []rune(fault); len(runes) > 300 { // It quotes the value first, and ends with what was wanted.
		fault = string(runes[:100]) + " ... " + string(runes[len(runes)-200:])
	}
	return fmt.Sprintf("at /%s: %s", strings.TrimPrefix(key, "/"), fault)
}
