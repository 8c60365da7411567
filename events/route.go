package events

import (
	"cmp"
	"errors"
	"slices"
	"strings"
)

// Role is a part that an agent plays.
type Role string

// The roles.
const (
	RoleRecognizer   Role = "recognizer"
	RolePlanner      Role = "planner"
	RolePlanReviewer Role = "plan_reviewer"
	RoleBuilder      Role = "builder"
	RoleReviewer     Role = "reviewer"
)

// Roles lists every role, in the order in which a task meets them.
func Roles() []Role {
	return []Role{RoleRecognizer, RolePlanner, RolePlanReviewer, RoleBuilder, RoleReviewer}
}

// Validate reports whether r is a role.
func (r Role) Validate() error { return oneOf("role", r, Roles()...) }

// Effort is how hard a model reasons. The empty effort leaves that to the provider.
type Effort string

// The levels of effort, from the lowest.
const (
	EffortLow    Effort = "low"
	EffortMedium Effort = "medium"
	EffortHigh   Effort = "high"
	EffortXHigh  Effort = "xhigh"
	EffortMax    Effort = "max"
)

var efforts = []Effort{EffortLow, EffortMedium, EffortHigh, EffortXHigh, EffortMax}

// Validate reports whether e is a level or unset.
func (e Effort) Validate() error {
	if e == "" {
		return nil
	}
	return oneOf("effort", e, efforts...)
}

// Climb moves e up by that many levels, or down if that is negative, and stops at the ends. Unset stays unset.
func (e Effort) Climb(levels int) Effort {
	at := slices.Index(efforts, e)
	if at < 0 {
		return e
	}
	return efforts[max(0, min(len(efforts)-1, at+levels))]
}

// ProviderTerminal stands for the user's own command in the record workflow. No provider may take its name.
const ProviderTerminal = "terminal"

// Route says who serves a dispatch.
type Route struct {
	Provider string `json:"provider"`
	Model    string `json:"model"`
	Effort   Effort `json:"effort"`
}

func (r Route) String() string {
	parts := []string{cmp.Or(r.Provider, "(no provider)"), r.Model, string(r.Effort)}
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), " ")
}

// Setting is how a role is configured. The controller derives each dispatch's route from it.
type Setting struct {
	Route
	// LightEffort is the Plan Reviewer's effort on a small task.
	LightEffort Effort `json:"light_effort"`
}

// Validate reports whether both efforts are levels or unset.
func (s Setting) Validate() error { return errors.Join(s.Effort.Validate(), s.LightEffort.Validate()) }
