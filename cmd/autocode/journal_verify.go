package main

import (
	"context"

	"github.com/spf13/pflag"

	"github.com/autocode/autocode/cmd/autocode/internal/term"
	"github.com/autocode/autocode/cmd/autocode/internal/ui"
	"github.com/autocode/autocode/engine"
	"github.com/autocode/autocode/events"
)

func journalVerifyCommand() command {
	return command{
		name: "journal verify", args: "[SOURCE]", most: 1, newestByDefault: true,
		summary:   "Verify the chain, the payloads and the controller's fold",
		details:   "It runs nothing, so it shows that a run is whole and not that its checks pass.",
		example:   "autocode journal verify ./recording",
		onlyReads: true,
		declare: func(*pflag.FlagSet) action {
			return func(ctx context.Context, a *app, args []string) error {
				path, err := findSource(ctx, args[0], "")
				if err != nil {
					return err
				}
				found, err := engine.VerifyHistory(ctx, path, a.quietHost().Observer)
				if err != nil {
					return err
				}
				a.answer(struct {
					OK     bool          `json:"ok"`
					Events int           `json:"events"`
					Digest events.Digest `json:"recording_sha256"`
					Status engine.Status `json:"recorded_status"`
				}{true, found.Events, found.Digest, found.Status}, func(out *term.Stream) {
					out.Printf("Verified %s and their payloads. They end at %s; no check was run.\n  recording %s\n",
						ui.Plural(found.Events, "event"), found.Status, found.Digest)
				})
				return nil
			}
		},
	}
}
