package config

import (
	"fmt"
	"slices"
	"strings"

	"github.com/autocode/autocode/engine/internal/host/spelling"
	"github.com/autocode/autocode/events"
)

// RoleChange sets one key of one role.
type RoleChange struct {
	Role  events.Role `json:"role"`
	Key   string      `json:"key"`
	Value string      `json:"value"`
}

// ParseRoleChange reads ROLE.KEY=VALUE.
func ParseRoleChange(written string) (RoleChange, error) {
	name, value, assigned := strings.Cut(written, "=")
	role, key, dotted := strings.Cut(name, ".")
	if !assigned || !dotted {
		return RoleChange{}, fmt.Errorf("%q is not ROLE.KEY=VALUE, such as builder.effort=high", written)
	}
	change := RoleChange{Role: events.Role(role), Key: key, Value: value}
	return change, ApplyRoles(map[events.Role]events.Setting{}, []RoleChange{change})
}

// EveryRole returns the changes that give all roles a provider and a model, each unless it is empty.
func EveryRole(provider, model string) (changes []RoleChange) {
	for _, role := range events.Roles() {
		if provider != "" {
			changes = append(changes, RoleChange{role, "provider", provider})
		}
		if model != "" {
			changes = append(changes, RoleChange{role, "model", model})
		}
	}
	return changes
}

// ApplyRoles makes the changes in roles.
func ApplyRoles(roles map[events.Role]events.Setting, changes []RoleChange) error {
	for _, change := range changes {
		if !slices.Contains(events.Roles(), change.Role) {
			return spelling.Unknown("role", change.Role, events.Roles())
		}
		setting := roles[change.Role]
		switch change.Key {
		case "provider":
			setting.Provider = change.Value
		case "model":
			setting.Model = change.Value
		case "effort":
			setting.Effort = events.Effort(change.Value)
		case "light_effort":
			setting.LightEffort = events.Effort(change.Value)
		default:
			return spelling.Unknown("role key", change.Key, []string{"provider", "model", "effort", "light_effort"})
		}
		if err := setting.Validate(); err != nil {
			return fmt.Errorf("%s.%s: %w", change.Role, change.Key, err)
		}
		roles[change.Role] = setting
	}
	return nil
}
