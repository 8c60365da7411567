package main

import (
	"cmp"
	"context"
	"runtime"
	"runtime/debug"

	"github.com/spf13/pflag"

	"github.com/autocode/autocode/cmd/autocode/internal/term"
	"github.com/autocode/autocode/events"
)

// version is set by the linker in a release archive.
var version string

func versionCommand() command {
	return command{
		name:    "version",
		summary: "Print the build, the format and the rules",
		example: "autocode version --json",
		declare: func(*pflag.FlagSet) action {
			return func(_ context.Context, a *app, _ []string) error {
				build, system := cmp.Or(version, moduleVersion(), "devel"), runtime.GOOS+"/"+runtime.GOARCH
				newest := events.Newest()
				a.answer(struct {
					Version string `json:"version"`
					Go      string `json:"go"`
					System  string `json:"system"`
					Format  int    `json:"format"`
					Rules   int    `json:"rules"`
				}{build, runtime.Version(), system, newest.Format, newest.Rules}, func(out *term.Stream) {
					out.Printf("autocode %s (%s, %s), format %d, rules %d\n", build, runtime.Version(), system, newest.Format, newest.Rules)
				})
				return nil
			}
		},
	}
}

// moduleVersion is the tag or commit that the go command stamped, if it did.
func moduleVersion() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "(devel)" {
		return info.Main.Version
	}
	return ""
}
