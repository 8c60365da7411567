package page

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/autocode/autocode/controller"
)

// A drawing is the controller's table as a column of phases. Moves down the column
// arc to its right and moves back to its left, so no line ever crosses a phase.
type drawing struct {
	Height int
	Nodes  []node
	// Arcs has the moves that were taken last, so that they lie on top.
	Arcs []arc
}

type node struct {
	Phase   controller.Phase
	Y       int
	Visited bool
}

// An arc stands for every move between two phases.
type arc struct {
	From, To controller.Phase
	Path     string
	// Taken counts the moves, and X and Y place that number.
	Taken, X, Y int
}

// column orders the phases so that the usual moves are short. Any other goes at the bottom.
var column = []controller.Phase{
	"new", "recognize_workflow", "investigate_bug", "await_answers", "draft_plan", "review_plan", "revise_plan", "await_approval",
	"build", "checks", "review_work", "await_review", "review_change", "answer_question", "turn", "paused", "done",
}

// These go with the shapes in page.html, whose origin is the top of the column's axis.
const (
	pitch      = 36
	halfWidth  = 66
	halfHeight = 11
)

func draw(path []controller.Transition) (d drawing) {
	taken, visited := map[[2]controller.Phase]int{}, map[controller.Phase]bool{}
	for _, move := range path {
		taken[[2]controller.Phase{move.From, move.To}]++
		visited[move.From], visited[move.To] = true, true
	}
	phases, drawn := slices.Clone(column), map[[2]controller.Phase]bool{}
	row := func(phase controller.Phase) int {
		if !slices.Contains(phases, phase) {
			phases = append(phases, phase)
		}
		return slices.Index(phases, phase)
	}
	for _, move := range controller.Transitions() {
		pair := [2]controller.Phase{move.From, move.To}
		// Any step can pause, so those moves appear only if taken.
		if drawn[pair] || taken[pair] == 0 && slices.Contains(pair[:], "paused") {
			continue
		}
		drawn[pair] = true
		a := between(row(move.From), row(move.To))
		a.From, a.To, a.Taken = move.From, move.To, taken[pair]
		d.Arcs = append(d.Arcs, a)
	}
	slices.SortStableFunc(d.Arcs, func(a, b arc) int { return cmp.Compare(a.Taken, b.Taken) })
	for n, phase := range phases {
		d.Nodes = append(d.Nodes, node{phase, middle(n), visited[phase]})
	}
	d.Height = len(phases) * pitch
	return d
}

func middle(row int) int { return row*pitch + pitch/2 }

func between(from, to int) arc {
	y1, y2 := middle(from), middle(to)
	if to == from+1 {
		return arc{Path: fmt.Sprintf("M0 %dV%d", y1+halfHeight, y2-halfHeight), X: 18, Y: (y1 + y2) / 2}
	}
	side, rows := 1, to-from
	if rows <= 0 {
		side, rows = -1, -rows
	}
	// A move leaves and arrives off the middle, so that one which arrives does not run into one that leaves.
	y1, y2 = y1+4*side, y2-4*side
	edge, bulge := side*halfWidth, side*(20+4*rows)
	return arc{
		Path: fmt.Sprintf("M%d %dC%d %d %d %d %d %d", edge, y1, edge+bulge, y1, edge+bulge, y2, edge, y2),
		X:    edge + bulge*3/4, Y: (y1 + y2) / 2,
	}
}
