package isolation

import (
	"context"
	"path/filepath"
	"slices"
	"strings"

	"github.com/autocode/autocode/engine/internal/host/fsutil"
	"github.com/autocode/autocode/engine/internal/host/shell"
	"github.com/autocode/autocode/engine/internal/sandbox"
	"github.com/autocode/autocode/engine/internal/sandbox/process"
	"github.com/autocode/autocode/events"
)

// fetchers are for the tool chains that download while they build, and so have no set-up of their own.
// Neither command changes a manifest or builds anything.
var fetchers = []struct {
	manifest, name, command string
	// nests says that a project covers the manifests below it.
	nests bool
}{
	{"go.sum", "go mod download", "test -d vendor || GOWORK=off go mod download", false},
	{"Cargo.toml", "cargo fetch", "if test -f Cargo.lock; then cargo fetch --locked; else cargo fetch; rm -f Cargo.lock; fi", true},
}

// fetch downloads into the sandbox's caches what a check with no network would otherwise miss.
// A failure is left for the check to meet, as it may need none of it.
func (r *Runner) fetch(ctx context.Context, spec process.Spec, root string) error {
	if r.limits.NoDownloads {
		return nil
	}
	spec.Stdin, spec.Stdout, spec.Stderr, spec.Linger = nil, nil, nil, false
	for _, fetcher := range fetchers {
		var projects []string
		for _, manifest := range manifestsFor(spec, root, fetcher.manifest) {
			dir := filepath.Dir(manifest)
			if fetcher.nests && sandbox.WithinAny(dir, projects) || strings.HasPrefix(filepath.Base(dir), ".") && dir != root {
				continue
			}
			projects = append(projects, dir)
			wants := events.Sum(slices.Concat(fsutil.ReadSmall(manifest), fsutil.ReadSmall(filepath.Join(dir, "Cargo.lock"))))
			if r.fetched[wants] {
				continue
			}
			r.downloads = append(r.downloads, fetcher.name)
			job := spec
			job.Argv, job.Dir, r.fetched[wants] = process.Script(fetcher.command), dir, true
			if _, err := r.box.Run(ctx, job, true); err != nil {
				return err
			}
		}
	}
	return nil
}

// manifestsFor returns the files of a name near the top of the workspace, and at or above each path that a check enters or names.
func manifestsFor(spec process.Spec, root, name string) []string {
	found := slices.Concat(matches(root, name), matches(root, "*/"+name))
	for _, command := range shell.Commands(spec.Argv[len(spec.Argv)-1]) {
		for _, word := range append([]string{"."}, command.Args...) {
			word = word[strings.LastIndex(word, "=")+1:]
			for dir := filepath.Join(spec.Dir, command.Dir, word); dir != root && sandbox.Within(dir, root); dir = filepath.Dir(dir) {
				found = append(found, matches(dir, name)...)
			}
		}
	}
	slices.SortStableFunc(found, func(a, b string) int { return len(a) - len(b) }) // A project comes before its members.
	return distinct(found)
}

// Downloads names the commands that have fetched dependencies for the checks so far.
func (r *Runner) Downloads() []string { return r.downloads }
