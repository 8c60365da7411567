package engine

import (
	"github.com/autocode/autocode/engine/internal/read/history"
)

// Status is where a run stands.
type Status = history.Status

// The statuses.
const (
	// StatusRunning is also that of a run whose process has crashed.
	StatusRunning          = history.Running
	StatusAwaitingApproval = history.AwaitingApproval
	StatusWaitingForUser   = history.WaitingForUser
	StatusPaused           = history.Paused
	StatusTaskComplete     = history.TaskComplete
	// StatusReplayComplete ends a simulation of a completed run. It proves nothing.
	StatusReplayComplete = history.ReplayComplete
	StatusReplayRefused  = history.ReplayRefused
)

// NeedContinue is the kind of [Needs] while a run is running.
const NeedContinue = history.NeedContinue

// View is a run as people and scripts see it. The three Replay fields only describe: nothing reads them back.
type View = history.View

// Needs is what must happen before a run goes on.
type Needs = history.Needs

// ReplayProgress says how far a replay has come.
type ReplayProgress = history.ReplayProgress

// ReplayResult marks a simulation.
type ReplayResult = history.ReplayResult

// ReplaySource says what an export would take. It does not read the payloads, which export also verifies.
type ReplaySource = history.ReplaySource
