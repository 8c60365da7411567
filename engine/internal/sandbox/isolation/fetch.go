package isolation

import (
	"context"
	"path/filepath"
	"slices"
	"strings"

	"github.com/autocode/autocode/engine/internal/host/fsutil"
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

// fetch downloads into the sandbox's caches what a check with no network would otherwise miss. It looks in the
// check's folder and near the top of the workspace. A failure is left for the check to meet, as it may need none of it.
func (r *Runner) fetch(ctx context.Context, spec process.Spec, root string) error {
	if r.limits.NoDownloads {
		return nil
	}
	spec.Stdin, spec.Stdout, spec.Stderr, spec.Linger = nil, nil, nil, false
	for _, fetcher := range fetchers {
		var projects []string
		manifests := slices.Concat(matches(root, fetcher.manifest), matches(root, "*/"+fetcher.manifest), matches(spec.Dir, fetcher.manifest))
		for _, manifest := range manifests {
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

// Downloads names the commands that have fetched dependencies for the checks so far.
func (r *Runner) Downloads() []string { return r.downloads }
