package live

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/autocode/autocode/engine/internal/host/caller"
	"github.com/autocode/autocode/engine/internal/host/config"
	"github.com/autocode/autocode/engine/internal/tree/source"
	"github.com/autocode/autocode/events"
)

// resolve lays the task's settings over both config files, and checks that the run can go on to its end.
func (t Task) resolve(workspace string, host caller.Host) (config.Launch, error) {
	user, userErr := userConfig(host)
	project, projectErr := config.LoadProject(workspace)
	if err := errors.Join(userErr, projectErr, config.CheckWorkflow(t.Settings.Workflow)); err != nil {
		return config.Launch{}, err
	}
	launch, err := config.Resolve(user.Settings, project.Settings, t.Settings)
	if err := errors.Join(err, checkPolicy(launch.Policy)); err != nil {
		return launch, err
	}
	if t.Command != nil {
		launch.Workflow = events.WorkflowRecord
		for role := range launch.Roles {
			launch.Roles[role] = events.Setting{Route: events.Route{Provider: events.ProviderTerminal}}
		}
		return launch, nil
	}
	if err := chooseProvider(launch.Roles, user, host.Observer); err != nil {
		return launch, err
	}
	if launch.Policy.MaxCost > 0 {
		warnOfUncounted(launch.Roles, user, host.Observer)
	}
	return launch, findProviders(launch.Roles, launch.Workflow, user)
}

func checkPolicy(policy events.Policy) error {
	globs := slices.Concat(policy.Include, policy.Exclude, policy.Protect)
	for _, text := range slices.Concat(globs, policy.Checks, policy.ProtectChecks, []string{policy.Setup}) {
		if !utf8.ValidString(text) || strings.ContainsRune(text, 0) {
			return fmt.Errorf("%q is not UTF-8 text, so a recording could not hold it exactly", text)
		}
	}
	_, err := source.NewGlobs(globs)
	return err
}
