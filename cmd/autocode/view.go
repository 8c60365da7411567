package main

import (
	"github.com/autocode/autocode/cmd/autocode/internal/term"
	"github.com/autocode/autocode/cmd/autocode/internal/ui"
	"github.com/autocode/autocode/engine"
	"github.com/autocode/autocode/events"
)

// runJSON is the answer of every command on a run. The first two keys belong to a replay.
type runJSON struct {
	Mode      events.OriginKind `json:"mode,omitempty"`
	Recording string            `json:"recording_sha256,omitempty"`
	RunDir    string            `json:"run_dir"`
	View      engine.View       `json:"view"`
}

// answerView prints where a run stands. A person who has just seen the request is not shown it again.
func (a *app) answerView(out *term.Stream, dir string, view engine.View, requestShown bool) {
	result := runJSON{RunDir: dir, View: view}
	if progress := view.ReplayProgress; progress != nil {
		result.Mode, result.Recording = progress.Checks, progress.ManifestSHA256
	}
	a.answer(result, func(*term.Stream) {
		if !requestShown {
			ui.PrintRequest(out, view)
		}
		ui.PrintStanding(out, ui.ShortPath(dir), view)
		ui.PrintNext(out, ui.ShortPath(dir), view)
	})
}
