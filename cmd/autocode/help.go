package main

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/autocode/autocode/cmd/autocode/internal/term"
)

func helpCommand() command {
	return command{
		name: "help", args: "[COMMAND]", most: 2,
		summary: "List the commands, or explain one",
		example: "autocode help journal diff",
		declare: func(flags *pflag.FlagSet) action {
			all := flags.BoolP("all", "a", false, "list every command, and not only the everyday ones")
			return func(_ context.Context, a *app, args []string) error {
				if len(args) == 0 || slices.Equal(args, []string{"journal"}) {
					a.answerHelp(overview(strings.Join(args, ""), *all))
					return nil
				}
				c, _, err := findCommand(args)
				if err == nil {
					a.answerHelp(c.help(a.Out.Width()))
				}
				return err
			}
		},
	}
}

func (a *app) answerHelp(text string) {
	a.answer(struct {
		Help string `json:"help"`
	}{text}, func(out *term.Stream) { out.Printf("%s", term.Safe(text)) })
}

// everyday names the commands that are listed unless all are asked for.
var everyday = strings.Fields("enable log show diff blame undo rewind check bisect report share push verify doctor")

// overview lists the commands whose names begin with prefix. With no prefix it lists the everyday ones, or all.
func overview(prefix string, all bool) string {
	text := "AutoCode records what coding agents do, takes it back, and replays it with no model call.\n"
	all = all || prefix != ""
	for _, group := range groups() {
		title := "\n" + group.title + ":\n"
		for _, c := range group.commands {
			if strings.HasPrefix(c.name, prefix) && (all || slices.Contains(everyday, c.name)) {
				text, title = text+title+fmt.Sprintf("  %-17s %s\n", c.name, c.summary), ""
			}
		}
	}
	text += "\nExample:\n  autocode demo\n\nEvery command takes --json and --help.\n"
	if !all {
		text += "`autocode help --all` lists the rest.\n"
	}
	return text
}

func (c command) help(width int) string {
	flags, _ := c.flags(new(bool))
	text := fmt.Sprintf("%s.\n\nUsage:\n  %s\n", c.summary, strings.TrimSpace("autocode "+c.name+" [flags] "+c.args))
	if c.details != "" {
		text += "\n" + c.details + "\n"
	}
	if strings.Contains(c.args, "SOURCE") {
		text += "\nSOURCE is the name or folder of a session or run, a recording's folder, or a shared zip.\n"
	}
	if strings.Contains(c.args, "[SOURCE]") {
		text += "The default is the newest session or run here.\n"
	}
	if strings.Contains(c.args, "POSITION") {
		text += "\nPOSITION is a turn (turn#2) or a call (turn#2.3) of the newest session, or a stage of a run (build#2).\n" +
			"For an older one, put its name first, as `log` does: claude-3fa9c2d1:turn#2.\n"
	}
	if slices.Contains(strings.Fields(c.args), "AT") {
		text += "AT is an event's number, a turn or stage (turn#2, build#2), a call (turn#2.7) or end.\n" +
			"A position that `log` or `blame` printed stands for SOURCE and AT together.\n"
	}
	const noise = "[=true|false]"
	usages := strings.ReplaceAll(flags.FlagUsagesWrapped(min(width, 110)), noise, strings.Repeat(" ", len(noise)))
	return text + fmt.Sprintf("\nFlags:\n%s\nExample:\n%s\n", usages, term.Block("  ", c.example))
}
