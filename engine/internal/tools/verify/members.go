package verify

import (
	"encoding/json"
	"path"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"github.com/autocode/autocode/engine/internal/tree/source"
	"github.com/autocode/autocode/events"
)

// members are the globs of the folders that a workspace's commands go through. One that begins with ! takes folders out.
type members []string

func (m members) has(folder string) (found bool) {
	for _, glob := range m {
		glob, out := strings.CutPrefix(glob, "!")
		if matches, _ := path.Match(path.Clean(glob), folder); matches {
			found = !out
		}
	}
	return found
}

// workspaces knows the files that list a workspace's members: what a member's own file is called, and how the lists are read.
var workspaces = map[string]struct {
	manifest string
	lists    func(text []byte) []members
}{
	"Cargo.toml":          {"Cargo.toml", cargoMembers},
	"package.json":        {"package.json", npmMembers},
	"pnpm-workspace.yaml": {"package.json", listedWords},
	"settings.gradle":     {"build.gradle", listedWords},
	"settings.gradle.kts": {"build.gradle", listedWords},
}

// dropsMember reports whether a change takes a project off a workspace's list and leaves its files, so that its tests
// are there and no longer run. One that went with its files has its tests listed as deleted.
func (f *testFinder) dropsMember(change source.Change, tree events.Digest) bool {
	workspace, known := workspaces[path.Base(change.Path)]
	if !known {
		return false
	}
	was, now := workspace.lists(f.text(change.Old)), workspace.lists(f.text(change.New))
	top, _ := path.Split(change.Path)
	return slices.ContainsFunc(f.baseFiles, func(name string) bool {
		below, inside := strings.CutPrefix(name, top)
		folder := path.Dir(below)
		if !inside || folder == "." || strings.TrimSuffix(path.Base(name), ".kts") != workspace.manifest {
			return false
		}
		for i := range was {
			if was[i].has(folder) && !now[i].has(folder) {
				entry, _ := source.Lookup(f.store, tree, name) // The comparison of the trees reports damage.
				return entry.IsFile()
			}
		}
		return false
	})
}

// cargoMembers returns what `cargo test` covers with --workspace, and without it.
func cargoMembers(text []byte) []members {
	var file struct {
		Workspace struct {
			All     members `toml:"members"`
			Default members `toml:"default-members"`
		} `toml:"workspace"`
	}
	_ = toml.Unmarshal(text, &file) // A broken file lists nothing.
	if file.Workspace.Default == nil {
		return []members{file.Workspace.All, file.Workspace.All}
	}
	return []members{file.Workspace.All, file.Workspace.Default}
}

func npmMembers(text []byte) []members {
	var npm struct{ Workspaces members }
	var yarn struct{ Workspaces struct{ Packages members } }
	// A file has one of the two forms at most.
	_, _ = json.Unmarshal(text, &npm), json.Unmarshal(text, &yarn)
	return []members{append(npm.Workspaces, yarn.Workspaces.Packages...)}
}

var commentOrWord = pattern(`(?m)(?:#|//|^\s*/\*(?s:.*?)\*/).*|([\w!*./:@-]+)`)

// listedWords takes each word outside comments for a member, since one that names no project's folder does no harm.
// Gradle writes the folder a/b as :a:b.
func listedWords(text []byte) []members {
	var words members
	for _, match := range commentOrWord().FindAllStringSubmatch(string(text), -1) {
		words = append(words, strings.ReplaceAll(strings.TrimPrefix(match[1], ":"), ":", "/"))
	}
	return []members{words}
}
