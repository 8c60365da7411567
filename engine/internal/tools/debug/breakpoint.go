package debug

import (
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/autocode/autocode/engine/internal/host/spelling"
	"github.com/autocode/autocode/engine/internal/tree/source"
	"github.com/autocode/autocode/events"
)

// BreakOn is what a breakpoint waits for.
type BreakOn string

// The kinds of breakpoint.
const (
	BreakStage BreakOn = "stage"
	BreakPath  BreakOn = "path"
	BreakFail  BreakOn = "fail"
	BreakLine  BreakOn = "line"
)

// Breakpoint is a reason for [Debugger.Continue] to stop, in either direction.
type Breakpoint struct {
	ID    int     `json:"id"`
	On    BreakOn `json:"on"`
	Value string  `json:"value,omitempty"`
}

// Break adds a breakpoint. Ids count from 1 and are never used twice.
func (d *Debugger) Break(on BreakOn, value string) (_ Breakpoint, err error) {
	switch {
	case on == BreakLine:
		return d.breakAtNamedLine(value)
	case on != BreakStage && on != BreakPath && on != BreakFail:
		err = spelling.Unknown("kind of breakpoint", on, []BreakOn{BreakStage, BreakPath, BreakLine, BreakFail})
	case (on == BreakFail) != (value == ""):
		err = errors.New("a breakpoint is `stage NAME`, `path GLOB`, `line PATH:N` or `fail`")
	case on == BreakStage:
		_, err = ParseStage(value)
	case on == BreakPath:
		_, err = source.NewGlobs([]string{value})
	}
	if err != nil {
		return Breakpoint{}, err
	}
	return d.add(on, value), nil
}

func (d *Debugger) breakAtNamedLine(value string) (Breakpoint, error) {
	colon := strings.LastIndexByte(value, ':')
	number, err := strconv.Atoi(value[colon+1:])
	if colon < 1 || err != nil {
		return Breakpoint{}, fmt.Errorf("%q names no line: give PATH:N, such as main.go:12", value)
	}
	return d.BreakAtLine(context.Background(), Line{path.Clean(value[:colon]), number}, nil)
}

func (d *Debugger) add(on BreakOn, value string) Breakpoint {
	d.lastID++
	d.breakpoints = append(d.breakpoints, Breakpoint{d.lastID, on, value})
	return d.breakpoints[len(d.breakpoints)-1]
}

// ParseStage reads the name of a stage, and suggests the right one for a misspelt one.
func ParseStage(name string) (events.Stage, error) {
	if stage := events.Stage(name); stage.Validate() == nil {
		return stage, nil
	}
	return "", spelling.Unknown("stage", events.Stage(name), events.Stages())
}

// Breakpoints lists the breakpoints.
func (d *Debugger) Breakpoints() []Breakpoint { return slices.Clone(d.breakpoints) }

// Delete removes a breakpoint.
func (d *Debugger) Delete(id int) error {
	at := slices.IndexFunc(d.breakpoints, func(b Breakpoint) bool { return b.ID == id })
	if at < 0 {
		return fmt.Errorf("there is no breakpoint %d", id)
	}
	d.breakpoints = slices.Delete(d.breakpoints, at, at+1)
	delete(d.lines, id)
	return nil
}

// hit returns the id of the first breakpoint that the point at index meets, or 0.
func (d *Debugger) hit(index int) (int, error) {
	point := d.timeline[index]
	data := d.scratch.history.Events()[point.Seq-1].Data
	started, _ := data.(*events.DispatchStarted)
	round, _ := data.(*events.ChecksFinished)
	for _, b := range d.breakpoints {
		switch {
		case b.On == BreakStage && point.Tool == 0 && started != nil && string(started.Stage) == b.Value,
			b.On == BreakLine && d.lines[b.ID][index].Number > 0,
			b.On == BreakFail && round != nil && round.Verdict == events.Fail:
			return b.ID, nil
		case b.On == BreakPath && index > 0:
			if changes, err := d.scratch.history.Changes(d.timeline[index-1], point, b.Value); err != nil {
				return 0, err
			} else if len(changes) > 0 {
				return b.ID, nil
			}
		}
	}
	return 0, nil
}

func (b Breakpoint) String() string {
	return strings.TrimSpace(fmt.Sprintf("%d: %s %s", b.ID, b.On, b.Value))
}
