package main

import (
	"context"
	"encoding/base64"
	"errors"
	"io"

	"github.com/spf13/pflag"

	"github.com/autocode/autocode/cmd/autocode/internal/ui"
	"github.com/autocode/autocode/engine"
)

func catCommand() command {
	return command{
		name: "journal cat", args: "SOURCE AT PATH", least: 3, most: 3,
		summary:   "Print a file's exact bytes at a position",
		details:   "PATH is relative to the workspace. For a link it prints the target.",
		example:   "autocode journal cat ./recording build#1.3 main.go",
		onlyReads: true,
		declare: func(*pflag.FlagSet) action {
			return atPoint(func(ctx context.Context, a *app, history *engine.History, point engine.Point, rest []string) error {
				content, err := history.File(ctx, point, rest[0])
				if err != nil {
					return err
				}
				defer content.Close()
				if !a.json {
					_, err = io.Copy(a.Out, content)
					return err
				}
				return a.answerInPieces(func(answer *ui.JSONObject) error {
					return answer.Text("base64", func(w io.Writer) error {
						encoder := base64.NewEncoder(base64.StdEncoding, w)
						_, err := io.Copy(encoder, content)
						return errors.Join(err, encoder.Close())
					})
				})
			})
		},
	}
}
