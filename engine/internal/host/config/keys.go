package config

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/autocode/autocode/engine/internal/host/spelling"
	"github.com/autocode/autocode/events"
)

// A setter takes a decoded TOML value into a typed field.
type setter func(value any) error

// keys maps the name of each flag of `run` to its field.
func (s *Settings) keys() map[string]setter {
	return map[string]setter{
		"name":             text(&s.Name),
		"workflow":         s.setWorkflow,
		"provider":         typed(&s.Provider, "a name in quotes (providers are defined under [providers.NAME])"),
		"model":            text(&s.Model),
		"role":             s.setRoles,
		"check":            list(&s.Checks),
		"setup":            func(value any) error { s.Setup = new(""); return text(s.Setup)(value) },
		"max-builds":       count(&s.MaxBuilds),
		"max-plan-reviews": count(&s.MaxPlanReviews),
		"max-cost":         cost(&s.MaxCost),
		"timeout":          duration(&s.Timeout),
		"check-timeout":    duration(&s.CheckTimeout),
		"include":          list(&s.Include),
		"exclude":          list(&s.Exclude),
		"protect":          list(&s.Protect),
		"protect-check":    list(&s.ProtectChecks),
		"visual-ref":       list(&s.VisualRefs),
		"progressive":      boolean(&s.Progressive),
	}
}

func assign(table map[string]any, keys map[string]setter) error {
	for _, key := range slices.Sorted(maps.Keys(table)) {
		set, known := keys[key]
		if !known {
			return spelling.Unknown("key", key, slices.Sorted(maps.Keys(keys)))
		}
		if err := set(table[key]); err != nil {
			return fmt.Errorf("%s: %w", key, err)
		}
	}
	return nil
}

func misplaced(advice string) setter { return func(any) error { return errors.New(advice) } }

func typed[T any](field *T, wanted string) setter {
	return func(value any) error {
		got, ok := value.(T)
		if !ok {
			return fmt.Errorf("it must be %s, not %s", wanted, spelt(value))
		}
		*field = got
		return nil
	}
}

// spelt names a value in TOML's terms.
func spelt(value any) string {
	switch value.(type) {
	case map[string]any:
		return "a table"
	case []any:
		return "a list"
	case string:
		return fmt.Sprintf("%.80q", value)
	}
	return fmt.Sprint(value)
}

func text(field *string) setter { return typed(field, "a string in quotes") }

// list also takes a single string, as the flag does.
func list(field *[]string) setter {
	return func(value any) error {
		items, ok := value.([]any)
		if !ok {
			items = []any{value}
		}
		*field = make([]string, len(items))
		for n, item := range items {
			if err := typed(&(*field)[n], "a list of strings")(item); err != nil {
				return err
			}
		}
		return nil
	}
}

func count(field *int) setter {
	return func(value any) error {
		number, _ := value.(int64)
		if number < 1 {
			return fmt.Errorf("it must be a whole number from 1, not %s", spelt(value))
		}
		*field = int(number)
		return nil
	}
}

func boolean(field **bool) setter {
	return func(value any) error {
		*field = new(false)
		return typed(*field, "true or false")(value)
	}
}

func cost(field *float64) setter {
	return func(value any) (err error) {
		*field, err = ParseCost(fmt.Sprint(value))
		return err
	}
}

// ParseCost reads an amount of dollars above zero, such as 2.50 or $5.
func ParseCost(written string) (float64, error) {
	dollars, err := strconv.ParseFloat(strings.TrimPrefix(written, "$"), 64)
	if err != nil || dollars == 0 || events.ValidateCost(dollars) != nil {
		return 0, fmt.Errorf("it must be an amount of dollars above zero, such as 2.50, not %.80q", written)
	}
	return dollars, nil
}

func duration(field *time.Duration) setter {
	return func(value any) error {
		written, _ := value.(string)
		parsed, err := time.ParseDuration(written)
		if err != nil || parsed <= 0 {
			return fmt.Errorf(`it must be a duration such as "90s", "15m" or "1h", not %s`, spelt(value))
		}
		*field = parsed
		return nil
	}
}

func (s *Settings) setWorkflow(value any) error {
	if err := text((*string)(&s.Workflow))(value); err != nil {
		return err
	}
	return CheckWorkflow(s.Workflow)
}

// CheckWorkflow reports whether a run of agents can be pinned to the workflow. The empty one is no pin.
func CheckWorkflow(workflow events.Workflow) error {
	known := []events.Workflow{events.WorkflowBuild, events.WorkflowBugfix, events.WorkflowDirect, events.WorkflowReview, events.WorkflowDiscuss}
	switch {
	case workflow == events.WorkflowRecord:
		return errors.New("the record workflow runs your own command; start it with: autocode record -- COMMAND")
	case workflow != "" && !slices.Contains(known, workflow):
		return spelling.Unknown("workflow", workflow, known)
	}
	return nil
}

// setRoles takes the flag's form, role = ["builder.effort=high"], and tables such as [role.builder].
func (s *Settings) setRoles(value any) error {
	var written []string
	if roles, ok := value.(map[string]any); ok {
		for _, role := range slices.Sorted(maps.Keys(roles)) {
			keys, ok := roles[role].(map[string]any)
			if !ok {
				return fmt.Errorf("%s must be a table, such as [role.builder]", role)
			}
			for _, key := range slices.Sorted(maps.Keys(keys)) {
				var value string
				if err := text(&value)(keys[key]); err != nil {
					return fmt.Errorf("%s.%s: %w", role, key, err)
				}
				written = append(written, role+"."+key+"="+value)
			}
		}
	} else if err := list(&written)(value); err != nil {
		return err
	}
	for _, each := range written {
		change, err := ParseRoleChange(each)
		if err != nil {
			return err
		}
		s.Roles = append(s.Roles, change)
	}
	return nil
}
