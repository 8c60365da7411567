package isolation

import (
	"context"
	"slices"
	"strings"

	"github.com/autocode/autocode/engine/internal/host/caller"
	"github.com/autocode/autocode/engine/internal/run/rundir"
	"github.com/autocode/autocode/engine/internal/sandbox"
	"github.com/autocode/autocode/engine/internal/sandbox/process"
	"github.com/autocode/autocode/engine/internal/tree/replica"
	"github.com/autocode/autocode/events"
	"github.com/autocode/autocode/refusal"
)

// Runner starts a recording's commands inside its sandbox. It is not safe for concurrent use.
type Runner struct {
	host      caller.Host
	limits    rundir.SandboxPolicy
	workspace string

	// places and box are those of the folder in which the last command ran. The box is nil where there is no isolation.
	places places
	box    *sandbox.Box
	// scratch holds the sandbox's caches, and fetched what the commands in downloads have put into them.
	downloads []string
	scratch   string
	fetched   map[events.Digest]bool
	// named collects the paths of an original that a command or its environment pointed at.
	named  []string
	warned bool
}

// NewRunner returns the runner of a workspace. The caller owes a Close, after it has reaped the commands.
func NewRunner(host caller.Host, limits rundir.SandboxPolicy, workspace string) *Runner {
	limits.Originals = slices.Concat(limits.Originals, currentRepository(host))
	return &Runner{host: host, limits: limits, workspace: resolved(workspace), fetched: map[events.Digest]bool{}}
}

// Start is [process.Run] for a command that works on root, which is the workspace or a scratch copy.
// In the sandbox only a set-up has the network. A check that names the original and cannot be led to root is refused.
func (r *Runner) Start(ctx context.Context, spec process.Spec, root string, setup bool) (process.Exit, error) {
	exit, err := r.start(ctx, spec, root, setup)
	// Only checks and set-ups linger. What the user types in the debugger or gives to bisect is their own affair.
	if err == nil && exit.Code == 0 && spec.Linger && !setup {
		if path := r.places.foreignPath(spec.Argv[len(spec.Argv)-1], r.limits.Elsewhere); path != "" {
			return exit, refusal.New(refusal.Check, "A check names %s, which is not where the recording is replayed. It passed, but not on the replayed files.", path).
				WithHint("Record the run again, with paths that are relative to the workspace.")
		}
	}
	return exit, err
}

func (r *Runner) start(ctx context.Context, spec process.Spec, root string, setup bool) (exit process.Exit, err error) {
	if err := r.enter(resolved(root), spec); err != nil {
		return exit, err
	}
	spec.Env = r.relocateEnv(spec.Env)
	if spec.Argv, err = r.relocateArguments(spec.Argv); err != nil {
		return exit, err
	}
	if r.box == nil {
		return process.Run(ctx, spec)
	}
	if r.limits.Sandbox && !r.limits.Network && !setup {
		if err := r.fetch(ctx, spec, root); err != nil {
			return exit, err
		}
		// These would give up on the network before they tried their caches.
		spec.Env = append(spec.Env, "CARGO_NET_OFFLINE=true", "UV_OFFLINE=1")
	}
	return r.box.Run(ctx, spec, setup)
}

// enter makes the box for a folder, unless the last command ran there too.
func (r *Runner) enter(root string, spec process.Spec) (err error) {
	limits, env := r.limits, r.host.Environ()
	lent := r.toLend(root, spec)
	if root == r.places.workspace {
		if !slices.ContainsFunc(lent, func(path string) bool { return !sandbox.WithinAny(path, r.places.allowed) }) {
			return nil
		}
		lent = append(lent, r.places.allowed...)
	}
	r.leave()
	// To a scratch copy, the workspace is one more original.
	limits.Originals, limits.Allow = append([]string{r.workspace}, limits.Originals...), slices.Concat(limits.Allow, lent)
	places := placesOf(limits, root, env)
	places.lender = r.workspace
	policy := sandbox.Policy{
		Workspace: root, Originals: sandbox.Real(places.originals...), Hidden: places.hidden, Allowed: places.allowed,
		HideOriginals: limits.Elsewhere, Confined: limits.Sandbox, Network: limits.Network, Reserved: rundir.Home, Env: env,
	}
	if home := resolved(r.host.Getenv("HOME")); limits.Sandbox && !slices.Contains(limits.Allow, home) {
		policy.Allowed = slices.DeleteFunc(slices.Clone(policy.Allowed), func(path string) bool { return path == home })
	}
	if limits.Sandbox && r.scratch == "" {
		if r.scratch, err = replica.TempDir(); err != nil {
			return err
		}
	}
	if policy.Scratch = r.scratch; limits.Sandbox || len(policy.Originals) > 0 {
		if r.box, err = sandbox.New(policy); err != nil && limits.Sandbox {
			return noSandbox(err)
		} else if err != nil && !r.warned {
			r.warned = true
			r.host.Observer.Warn("this machine cannot hide %s from the checks, so a script that names it would test it in place of the replay (%s)",
				policy.Originals[0], strings.ReplaceAll(err.Error(), "\n", "; "))
		}
	}
	r.places = places
	return nil
}

func (r *Runner) leave() {
	if r.box != nil {
		r.box.Close()
	}
	r.box, r.places = nil, places{}
}

// Close ends the runner's own processes, and removes all that commands wrote outside the workspace.
// A command that is started later gets a new sandbox. A nil runner has nothing to close.
func (r *Runner) Close() error {
	if r == nil {
		return nil
	}
	if r.leave(); r.scratch == "" {
		return nil
	}
	scratch := r.scratch
	r.scratch, r.fetched = "", map[events.Digest]bool{}
	return replica.RemoveAll(scratch)
}
