package live

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/autocode/autocode/controller"
	"github.com/autocode/autocode/engine/internal/agent/provider"
	"github.com/autocode/autocode/engine/internal/host/caller"
	"github.com/autocode/autocode/engine/internal/host/config"
	"github.com/autocode/autocode/events"
)

// userConfig is only for live work: a replay reads no provider configuration.
func userConfig(host caller.Host) (config.File, error) {
	user, err := config.LoadUser(host.Getenv)
	if user.Providers == nil {
		user.Providers = map[string][]string{}
	}
	maps.Copy(user.Providers, host.Providers)
	return user, err
}

// ChangedRoles returns the roles after the changes, having checked that each one needed has a provider here.
func ChangedRoles(state controller.State, changes []config.RoleChange, host caller.Host) (map[events.Role]events.Setting, error) {
	roles := maps.Clone(state.Roles)
	if err := config.ApplyRoles(roles, changes); err != nil {
		return nil, err
	}
	user, err := userConfig(host)
	if err != nil {
		return nil, err
	}
	return roles, findProviders(roles, state.Workflow, user)
}

// Reroute journals each role whose setting differs from the run's.
func (s *Supplier) Reroute(roles map[events.Role]events.Setting) error {
	for _, role := range events.Roles() {
		if setting, ok := roles[role]; ok && setting != s.run.State().Roles[role] {
			if err := s.run.Accept(&events.RouteChanged{Role: role, Setting: setting}); err != nil {
				return err
			}
		}
	}
	return nil
}

// chooseProvider gives each role that has no provider the first built-in one on PATH.
func chooseProvider(roles map[events.Role]events.Setting, user config.File, observer caller.Observer) error {
	if !slices.ContainsFunc(slices.Collect(maps.Values(roles)), func(s events.Setting) bool { return s.Provider == "" }) {
		return nil
	}
	for _, name := range provider.Builtin() {
		found, err := provider.Find(name, nil)
		if err != nil {
			continue
		}
		for role, setting := range roles {
			setting.Provider = cmp.Or(setting.Provider, name)
			roles[role] = setting
		}
		caller.Tell(observer.Notice, fmt.Sprintf("Using the provider %s, found at %s. Choose another with --provider.", name, found.Path()))
		return nil
	}
	advice := "install one of them, or define your own in " + cmp.Or(user.Path, "~/.config/autocode/config.toml")
	if len(user.Providers) > 0 {
		advice = "choose one of yours with --provider: " + strings.Join(slices.Sorted(maps.Keys(user.Providers)), ", ")
	}
	return fmt.Errorf("no provider is configured, and none of %s is on PATH; %s", strings.Join(provider.Builtin(), ", "), advice)
}

var errNoAgent = errors.New("this run recorded your own command, which is not kept; name an agent to go on with, as in --provider claude")

// findProviders checks that every role which the workflow can call on has a provider here.
func findProviders(roles map[events.Role]events.Setting, workflow events.Workflow, user config.File) error {
	needed := events.Roles()
	switch workflow {
	case events.WorkflowDirect, events.WorkflowRecord:
		needed = []events.Role{events.RoleBuilder}
	case events.WorkflowReview:
		needed = []events.Role{events.RoleReviewer}
	case events.WorkflowDiscuss:
		needed = []events.Role{events.RolePlanner}
	case events.WorkflowBuild, events.WorkflowBugfix:
		needed = slices.DeleteFunc(needed, func(role events.Role) bool { return role == events.RoleRecognizer })
	}
	for _, role := range needed {
		if _, err := findProvider(roles[role].Provider, user); err != nil {
			return err
		}
	}
	return nil
}

func findProvider(name string, user config.File) (provider.Provider, error) {
	if name == events.ProviderTerminal {
		return provider.Provider{}, errNoAgent
	}
	return provider.Find(name, user.Providers)
}
