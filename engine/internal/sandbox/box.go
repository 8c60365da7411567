package sandbox

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"sync"

	"github.com/autocode/autocode/engine/internal/sandbox/process"
)

// Kind names what makes the sandbox.
type Kind string

// The kinds of sandbox.
const (
	Namespaces Kind = "namespaces"
	Bubblewrap Kind = "bubblewrap"
	Seatbelt   Kind = "sandbox-exec"
)

// A way is one means of making a sandbox. The system lists its own, best first.
type way struct {
	kind Kind
	// raise starts the supervisors of a site, and connects the site to them.
	raise func(*site) error
}

var (
	isolating = sync.OnceValues(func() (way, error) { return firstThatWorks(false) })
	confining = sync.OnceValues(func() (way, error) { return firstThatWorks(true) })
)

func chosenWay(confined bool) (way, error) {
	if confined {
		return confining()
	}
	return isolating()
}

// Available returns the kind of sandbox that has passed a canary on this machine, or why none has.
func Available(confined bool) (Kind, error) {
	way, err := chosenWay(confined)
	return way.kind, err
}

func firstThatWorks(confined bool) (way, error) {
	var failures []error
	for _, way := range ways(confined) {
		err := way.try(confined)
		if err == nil {
			return way, nil
		}
		failures = append(failures, fmt.Errorf("%s: %w", way.kind, err))
	}
	return way{}, errors.Join(slices.CompactFunc(failures, func(a, b error) bool { return a.Error() == b.Error() })...)
}

// try sets up an empty sandbox, which runs its canary.
func (w way) try(confined bool) error {
	dir, err := os.MkdirTemp("", "autocode-canary-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	for _, name := range []string{"/workspace", "/original", "/scratch"} {
		if err := os.Mkdir(dir+name, 0o700); err != nil {
			return err
		}
	}
	policy := Policy{Confined: confined, Originals: Real(dir + "/original")}
	policy.Workspace, policy.Scratch = Real(dir + "/workspace")[0], Real(dir + "/scratch")[0]
	site, err := w.open(policy, process.NewTag())
	if err == nil {
		site.close()
	}
	return err
}

// Box runs commands under one policy, one at a time. Commands with the same tag share
// their processes and their loopback, until [process.Reap] ends them all.
type Box struct {
	policy Policy
	way    way
	mutex  sync.Mutex
	site   *site
}

// New returns a box, or the error of [Available]. The caller owes a Close.
func New(policy Policy) (*Box, error) {
	way, err := chosenWay(policy.Confined)
	if err != nil {
		return nil, err
	}
	return &Box{policy: policy, way: way}, nil
}

// Shows reports whether the whole workspace, as it is from moment to moment, is seen at an original's path.
func (b *Box) Shows(original string) bool {
	return b.way.kind != Seatbelt && isFolder(original) && b.policy.canShow(original) && len(b.policy.allowedBelow(original)) == 0
}

// Run is [process.Run] inside the sandbox. An online command gets the network whatever the policy says,
// and the TCP ports on which it leaves a server listening are open to later commands.
func (b *Box) Run(ctx context.Context, spec process.Spec, online bool) (process.Exit, error) {
	if err := ctx.Err(); err != nil {
		return process.Exit{}, err
	}
	b.mutex.Lock()
	defer b.mutex.Unlock()
	if b.site != nil && (b.site.tag != spec.Tag || b.site.reaped()) {
		b.site.close()
		b.site = nil
	}
	if b.site == nil {
		site, err := b.way.open(b.policy, spec.Tag)
		if err != nil {
			return process.Exit{}, fmt.Errorf("cannot isolate the commands with %s: %w", b.way.kind, err)
		}
		b.site = site
	}
	if b.policy.Confined {
		spec.Env = slices.Concat(spec.Env, b.site.env)
	}
	return process.Delegate(spec, func(spec process.Spec) (process.Exit, error) { return b.site.run(ctx, spec, online) })
}

// Close ends the box's supervisors, and with them all that a confined box still runs.
func (b *Box) Close() {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	if b.site != nil {
		b.site.close()
		b.site = nil
	}
}
