package dependencies

import (
	"bytes"
	"path"
	"slices"
	"strings"
)

// A cachingTool keeps a project's dependencies outside it, and fetches them when a build needs them.
type cachingTool struct {
	manifest string
	// command is empty for a project that needs nothing from the network.
	command func(project) string
}

var cachingTools = []cachingTool{
	{"go.mod", func(p project) string {
		if !p.has("go.sum") || p.has("vendor/modules.txt") {
			return ""
		}
		return "go mod download"
	}},
	{"Cargo.toml", func(p project) string {
		switch {
		case bytes.Contains(p.read("Cargo.lock"), []byte("\nsource = ")):
			return "cargo fetch --locked"
		case !p.has("Cargo.lock") && bytes.Contains(p.read("Cargo.toml"), []byte("dependencies")):
			return "cargo fetch"
		}
		return ""
	}},
}

// downloads returns, for each such tool, the command of the projects around the workdir or else of the first few below it.
func (w Workspace) downloads(projects []project) (commands []string) {
	const few = 4
	for _, tool := range cachingTools {
		var around, below []project
		for _, p := range projects {
			switch {
			case !p.has(tool.manifest) || slices.Contains(strings.Split(p.dir, "/"), "testdata"):
			case holds(p.dir, w.Workdir):
				around = append(around, p)
			case holds(w.Workdir, p.dir) && len(below) < few && !slices.ContainsFunc(below, func(outer project) bool { return holds(outer.dir, p.dir) }):
				below = append(below, p)
			}
		}
		if len(around) > 0 {
			below = around
		}
		for _, p := range below {
			if command := tool.command(p); command != "" {
				commands = append(commands, within(p.dir, command))
			}
		}
	}
	return commands
}

// holds reports whether a folder is another, or lies above it.
func holds(outer, inner string) bool {
	outer = path.Clean(outer)
	return outer == "." || strings.HasPrefix(path.Clean(inner)+"/", outer+"/")
}
