package session

import (
	"cmp"
	"slices"
	"time"

	"github.com/autocode/autocode/engine/internal/agent/hooks"
)

// Report says how recording stands for one agent, or in general.
type Report struct {
	Subject, Detail string
	// Absent marks something optional that is not there, and Broken something that is there and does not work.
	Absent, Broken bool
}

// Examine says whether this worktree is recorded, and whether each agent's hooks are installed and really fire.
func (w *Worktree) Examine() (reports []Report) {
	if !w.Enabled() {
		return []Report{{Subject: "sessions", Detail: "not recorded here; `autocode enable` starts that", Absent: true}}
	}
	general := Report{Subject: "sessions", Detail: "recorded, in " + cmp.Or(w.Store(), w.state)}
	var agents []Report
	for _, name := range agentNames() {
		report, fired := Report{Subject: "hooks " + name}, w.Fired(name)
		switch installed := hooks.IsInstalled(name, w.host.Environ()); {
		case !installed && !slices.Contains(hooks.Found(w.host.Environ()), name):
			continue
		case !installed:
			report.Absent, report.Detail = true, "not installed; run `autocode enable --agent "+name+"`"
		case fired.IsZero():
			report.Absent, report.Detail = true, "installed, but none has fired here yet; give "+name+" a prompt, and look again"
		default:
			report.Detail = "last fired at " + fired.Format(time.DateTime)
		}
		agents = append(agents, report)
	}
	reports = append([]Report{general}, agents...)
	if trouble := w.TroubleSummary(); trouble != "" {
		reports = append(reports, Report{Subject: "hook troubles", Detail: trouble, Broken: true})
	}
	return reports
}
