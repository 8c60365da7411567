package session

import (
	"cmp"
	"time"

	"github.com/autocode/autocode/engine/internal/agent/hooks"
	"github.com/autocode/autocode/engine/internal/host/caller"
)

// Examine says whether this worktree is recorded, and whether each agent's hooks are installed and really fire.
func (w *Workspace) Examine() (reports []caller.Diagnosis) {
	if !w.Enabled() {
		return []caller.Diagnosis{{Subject: "sessions", Detail: "not recorded here; `autocode enable` starts that", Health: caller.Absent}}
	}
	general := caller.Diagnosis{Subject: "sessions", Health: caller.Healthy, Detail: "recorded, in " + cmp.Or(w.Store(), w.state)}
	var agents []caller.Diagnosis
	for _, name := range hooks.Found(w.host.Environ()) {
		report := caller.Diagnosis{Subject: "hooks " + name}
		report.Health, report.Detail = hooks.Examine(name, w.Root, w.host.Environ())
		switch fired := w.Fired(name); {
		case report.Health != caller.Healthy:
		case fired.IsZero():
			report.Health, report.Detail = caller.Absent, "installed, but none has fired here yet; give "+name+" a prompt, and look again"
		default:
			report.Detail = "last fired at " + fired.Format(time.DateTime)
		}
		agents = append(agents, report)
	}
	reports = append([]caller.Diagnosis{general}, agents...)
	if trouble := w.TroubleSummary(); trouble != "" {
		reports = append(reports, caller.Diagnosis{Subject: "hook troubles", Detail: trouble, Health: caller.Broken})
	}
	return reports
}
