package rundir

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"

	"github.com/autocode/autocode/engine/internal/host/fsutil"
	"github.com/autocode/autocode/engine/internal/host/sealed"
	"github.com/autocode/autocode/events"
)

// stepsFile has a sealed line for each tool step of the dispatch under way. Its end journals them.
const stepsFile = "steps.jsonl"

type takenStep struct {
	Dispatch events.DispatchID `json:"dispatch"`
	Step     events.Step       `json:"step"`
}

// Taken are tool steps that no event names yet.
type Taken []takenStep

// AddStep notes a step whose tree is durable.
func AddStep(dir string, dispatch events.DispatchID, step events.Step) error {
	line, err := sealed.Encode(takenStep{dispatch, step})
	if err != nil {
		return err
	}
	file, err := fsutil.OpenRegular(filepath.Join(dir, stepsFile), os.O_WRONLY|os.O_APPEND|os.O_CREATE)
	if err != nil {
		return err
	}
	_, err = file.Write(line)
	return errors.Join(err, file.Close())
}

// Steps reads the steps up to the first that is torn or damaged, so that those it returns keep their numbers.
func Steps(dir string) (taken Taken) {
	data, _ := fsutil.ReadRegular(filepath.Join(dir, stepsFile), 2*events.MaxDocument)
	for line := range bytes.Lines(data) {
		var step takenStep
		if !sealed.Decode(line, &step) {
			break
		}
		taken = append(taken, step)
	}
	return taken
}

// Of returns the steps of one dispatch.
func (t Taken) Of(dispatch events.DispatchID) (steps []events.Step) {
	for _, each := range t {
		if each.Dispatch == dispatch {
			steps = append(steps, each.Step)
		}
	}
	return steps
}

// DropSteps forgets steps that an event now names. If it cannot, they are merely never asked for again.
func DropSteps(dir string) { _ = os.Remove(filepath.Join(dir, stepsFile)) }
