package live

import (
	"cmp"
	"maps"
	"slices"

	"github.com/autocode/autocode/controller"
	"github.com/autocode/autocode/engine/internal/agent/provider"
	"github.com/autocode/autocode/engine/internal/host/caller"
	"github.com/autocode/autocode/engine/internal/host/config"
	"github.com/autocode/autocode/events"
)

// budget is what the next dispatch may cost, or zero if the run has no cap.
func budget(state controller.State) float64 {
	return max(state.CostLimit-state.Usage.CostUSD, 0)
}

// warnOfUncounted names the providers whose work a cap cannot see.
func warnOfUncounted(roles map[events.Role]events.Setting, user config.File, observer caller.Observer) {
	names := map[string]bool{}
	for _, setting := range roles {
		if found, err := provider.Find(setting.Provider, user.Providers); err == nil && !found.ReportsCost() {
			names[setting.Provider] = true
		}
	}
	for _, name := range slices.Sorted(maps.Keys(names)) {
		observer.Warn("%s reports no cost, so --max-cost does not limit it", name)
	}
}

// agentNetwork is read for each dispatch, so that a person can turn it on at a pause. No recording can.
func agentNetwork(workspace string, user config.File) (*bool, error) {
	project, err := config.LoadProject(workspace)
	return cmp.Or(project.AgentNetwork, user.AgentNetwork), err
}
