package main

import (
	"context"
	"errors"
	"unicode/utf8"

	"github.com/spf13/pflag"

	"github.com/autocode/autocode/engine"
	"github.com/autocode/autocode/events"
)

func lsCommand() command {
	return command{
		name: "journal ls", args: "SOURCE AT", least: 2, most: 2,
		summary:   "List the files at a position",
		example:   "autocode journal ls ./recording end",
		onlyReads: true,
		declare: func(*pflag.FlagSet) action {
			return atPoint(func(_ context.Context, a *app, history *engine.History, point engine.Point, _ []string) error {
				if !a.json {
					return history.Files(point, func(path string, entry events.TreeEntry) error {
						a.Out.Printf("%-10s %10d  %s\n", entry.Kind, entry.Ref.Size, path)
						return a.Out.Failure()
					})
				}
				return a.answerInPieces(func(answer *jsonObject) error {
					return errors.Join(answer.fields(pointToJSON(point)), answer.list("files", func(add addObject) error {
						return history.Files(point, func(path string, entry events.TreeEntry) error {
							return add(structure(fileJSON{pathToJSON(path), entry.Kind.String(), entry.Ref}))
						})
					}))
				})
			})
		},
	}
}

type fileJSON struct {
	pathJSON
	Kind string `json:"kind"`
	events.Ref
}

// pathJSON also has the bytes of a path that JSON text cannot spell.
type pathJSON struct {
	Path  string `json:"path"`
	Bytes []byte `json:"path_base64,omitempty"`
}

func pathToJSON(path string) pathJSON {
	if utf8.ValidString(path) {
		return pathJSON{Path: path}
	}
	return pathJSON{path, []byte(path)}
}
