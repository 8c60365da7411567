package config

import (
	"cmp"
	"time"

	"github.com/autocode/autocode/events"
)

// Settings are the flags of `autocode run`. A zero field takes its value from the
// project's configuration, else from the user's, else from the defaults.
type Settings struct {
	// Name is the run's folder in WORKSPACE/.autocode/runs. The default has the date and time.
	Name string
	// Workflow pins the workflow. Without a pin an agent recognizes it.
	Workflow events.Workflow
	// Provider and Model apply to every role, and Roles then adjusts single ones.
	Provider string
	Model    string
	Roles    []RoleChange

	Checks         []string
	Setup          *string
	MaxBuilds      int
	MaxPlanReviews int
	Timeout        time.Duration
	CheckTimeout   time.Duration
	Include        []string
	Exclude        []string
	Protect        []string
	ProtectChecks  []string
	VisualRefs     []string
	Progressive    *bool
	// MaxCost is in dollars.
	MaxCost float64
}

// Launch is what the layers of settings come to.
type Launch struct {
	Name     string
	Workflow events.Workflow
	Roles    map[events.Role]events.Setting
	Policy   events.Policy
}

// Resolve lays each layer over the defaults and those before it. A list replaces the one below.
func Resolve(layers ...Settings) (Launch, error) {
	launch := Launch{Roles: map[events.Role]events.Setting{}, Policy: events.Policy{
		MaxBuilds: 5, MaxPlanReviews: 2,
		Timeout: events.Duration(time.Hour), CheckTimeout: events.Duration(15 * time.Minute),
	}}
	for _, role := range events.Roles() {
		launch.Roles[role] = events.Setting{}
	}
	for _, layer := range layers {
		launch.Name, launch.Workflow = cmp.Or(layer.Name, launch.Name), cmp.Or(layer.Workflow, launch.Workflow)
		layer.applyTo(&launch.Policy)
		if err := ApplyRoles(launch.Roles, append(EveryRole(layer.Provider, layer.Model), layer.Roles...)); err != nil {
			return Launch{}, err
		}
	}
	return launch, launch.Policy.Validate()
}

func (s Settings) applyTo(policy *events.Policy) {
	policy.MaxBuilds = cmp.Or(s.MaxBuilds, policy.MaxBuilds)
	policy.MaxPlanReviews = cmp.Or(s.MaxPlanReviews, policy.MaxPlanReviews)
	policy.MaxCost = cmp.Or(s.MaxCost, policy.MaxCost)
	policy.Timeout = cmp.Or(events.Duration(s.Timeout), policy.Timeout)
	policy.CheckTimeout = cmp.Or(events.Duration(s.CheckTimeout), policy.CheckTimeout)
	policy.Setup = *cmp.Or(s.Setup, &policy.Setup)
	policy.Progressive = *cmp.Or(s.Progressive, &policy.Progressive)
	for field, given := range map[*[]string][]string{
		&policy.Checks: s.Checks, &policy.Include: s.Include, &policy.Exclude: s.Exclude,
		&policy.Protect: s.Protect, &policy.ProtectChecks: s.ProtectChecks, &policy.VisualRefs: s.VisualRefs,
	} {
		if given != nil {
			*field = given
		}
	}
}
