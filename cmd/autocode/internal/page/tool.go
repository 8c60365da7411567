package page

func (r *reader) tool() {
	r.step.Inner, r.step.Tool = true, "approximate"
	if r.point.Exact {
		r.step.Tool = "exact"
	}
	if r.point.Outside || r.inUndoTurn() {
		r.outsideEdit()
		return
	}
	label := r.censor.Text(r.point.Label)
	r.step.Title = firstLine(label)
	if made, ok := r.transcript().calls[r.point.Call]; ok {
		if made.blocks[0].Tone == bad {
			r.badge(string(made.blocks[0].Note), bad)
		}
		// Calls were cut to size before they were escaped, which can make them six times as long.
		if r.pool.left < r.pool.size/8 {
			made = call{blocks: []block{{Kind: gap, Body: leftOut("the call and its output")}}}
		}
		if made.follows {
			r.listAs(roleWhy, "The agent said", made.message...)
		} else {
			r.listAs(roleWhy, "The agent had said, some calls earlier", made.message...)
		}
		r.list("Tool call", made.blocks...)
	} else if r.step.Title != text(label) {
		r.list("Label", r.code("", label))
	}
	r.markUndone(r.point.String())
	r.readDoubtful()
	switch {
	case r.history.Before(r.point).Source != r.point.Source:
		r.ownChanges("Changes")
	case r.point.Exact:
		r.addProse("Changes", "No file changed.")
	default:
		r.addProse("Changes", "None were seen here. This capture is approximate, so any that the call made may show at a step nearby.")
	}
}
