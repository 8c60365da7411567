package main

import (
	"context"
	"errors"

	"github.com/spf13/pflag"

	"github.com/autocode/autocode/cmd/autocode/internal/ui"
	"github.com/autocode/autocode/engine"
	"github.com/autocode/autocode/events"
)

func lsCommand() command {
	return command{
		name: "journal ls", args: "SOURCE AT", least: 2, most: 2,
		summary:   "List the files at a position",
		example:   "autocode journal ls ./recording end",
		onlyReads: true, paged: true,
		declare: func(*pflag.FlagSet) action {
			return atPoint(func(_ context.Context, a *app, history *engine.History, point engine.Point, _ []string) error {
				if !a.json {
					return history.Files(point, func(path string, entry events.TreeEntry) error {
						a.Out.Printf("%-10s %10d  %s\n", entry.Kind, entry.Ref.Size, path)
						return a.Out.Failure()
					})
				}
				return a.answerInPieces(func(answer *ui.JSONObject) error {
					return errors.Join(answer.Fields(ui.PointToJSON(point)), answer.List("files", func(add ui.AddObject) error {
						return history.Files(point, func(path string, entry events.TreeEntry) error {
							return add(ui.Structure(fileJSON{ui.PathToJSON(path), entry.Kind.String(), entry.Ref}))
						})
					}))
				})
			})
		},
	}
}

type fileJSON struct {
	ui.PathJSON
	Kind string `json:"kind"`
	events.Ref
}
