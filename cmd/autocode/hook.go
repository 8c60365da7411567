package main

import (
	"context"
	"io"
	"os"
	"os/exec"
	"runtime/debug"
	"slices"
	"syscall"

	"github.com/spf13/pflag"

	"github.com/autocode/autocode/engine"
	"github.com/autocode/autocode/events"
)

// hookCommand is for help and completion. A hook is run by [runHook], which no command line can make fail.
func hookCommand() command {
	return command{
		name: "hook", args: "AGENT", least: 1, most: 1,
		summary: "Record what an agent reports; the installed hooks call this",
		details: "It reads the agent's JSON on stdin, prints nothing and exits 0. Where recording is\n" +
			"off it does nothing. An unknown AGENT is taken to send Claude Code's shape.",
		example: `echo '{"hook_event_name": "Stop", "session_id": "1", "cwd": "."}' | autocode hook mine`,
		declare: func(*pflag.FlagSet) action {
			return func(_ context.Context, _ *app, args []string) error {
				runHook(args)
				return nil
			}
		},
	}
}

// isHook reports whether a command line calls a hook, and does not ask for its help.
func isHook(args []string) bool {
	return len(args) > 0 && args[0] == "hook" && !slices.ContainsFunc(args, isHelp)
}

// runHook prints nothing and cannot fail, since an agent reads what a hook prints, and takes exit status 2 as a veto.
func runHook(args []string) {
	if len(args) == 0 {
		return
	}
	if len(args) == 2 && args[0] == catchUpFlag {
		_ = recovering(func() error {
			engine.CatchUp(context.Background(), args[1], engine.Host{})
			return nil
		})
		return
	}
	// The process is over in a moment, so collecting its garbage would only keep the agent waiting.
	debug.SetGCPercent(-1)
	debug.SetMemoryLimit(256 << 20)
	_ = recovering(func() error {
		input, _ := io.ReadAll(io.LimitReader(os.Stdin, events.MaxOutputLine)) // What is cut short is logged as unreadable.
		_, _ = io.Copy(io.Discard, os.Stdin)                                   // The agent must not meet a closed pipe.
		if workspace := engine.Hook(context.Background(), args[0], input, engine.Host{}); workspace != "" {
			return catchUpInBackground(workspace)
		}
		return nil
	})
}

// catchUpFlag marks the process that a hook leaves behind. It is not for users.
const catchUpFlag = "--catch-up"

func catchUpInBackground(workspace string) error {
	own, err := os.Executable()
	if err != nil {
		return err
	}
	later := exec.Command(own, "hook", catchUpFlag, workspace)
	later.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	return later.Start()
}
