package rundir

import (
	"bytes"
	"path/filepath"

	"github.com/autocode/autocode/engine/internal/host/fsutil"
	"github.com/autocode/autocode/engine/internal/host/sealed"
	"github.com/autocode/autocode/events"
)

// stepsFile is where releases before format 3 kept the tool steps of a dispatch under way, a sealed line each.
const stepsFile = "steps.jsonl"

// OldSteps reads a dispatch's steps from that file, up to the first that is torn or damaged.
func OldSteps(dir string, dispatch events.DispatchID) (steps []events.Step) {
	data, _ := fsutil.ReadRegular(filepath.Join(dir, stepsFile), 2*events.MaxDocument)
	for line := range bytes.Lines(data) {
		var taken struct {
			Dispatch events.DispatchID `json:"dispatch"`
			Step     events.Step       `json:"step"`
		}
		if !sealed.Decode(line, &taken) {
			break
		} else if taken.Dispatch == dispatch {
			steps = append(steps, taken.Step)
		}
	}
	return steps
}
