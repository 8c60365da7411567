package git

import (
	"slices"

	"github.com/autocode/autocode/events"
)

// Committed is the view of a repository whose one commit is a source.
func Committed(tree events.Digest) *events.GitView {
	return &events.GitView{Head: tree, Index: tree, Branch: "main"}
}

// AtStart returns the view at the start of a run, as far as a later one tells it. That may be nil.
func AtStart(later *events.GitView, run *events.RunCreated) *events.GitView {
	if later == nil || later.Head.IsZero() || run.Git.Head == "" {
		return Committed(run.Source)
	}
	view := &events.GitView{Head: later.Head, Branch: later.Branch, Submodules: later.Submodules}
	if !later.Base.IsZero() {
		view.Head = later.Base
	}
	view.Index = view.Head
	for _, tag := range later.Tags {
		tag.Distance -= later.Ahead
		view.Tags = append(view.Tags, tag)
	}
	view.Tags = slices.DeleteFunc(view.Tags, func(tag events.GitTag) bool { return tag.Distance < 0 })
	return view
}
