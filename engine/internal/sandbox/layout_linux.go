package sandbox

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/autocode/autocode/events"
)

// A mount is one step in laying out the files that commands see.
type mount struct {
	Kind mountKind
	At   string
	// From is what a bind shows, as it is outside, where a link leads, or the folder that takes a layer's changes.
	From string
	// Writable, of a layer, says that it is better empty than read-only where it cannot be made.
	Writable bool
}

type mountKind int

const (
	// bind shows another path. It is the kind of a mount that names none.
	bind mountKind = iota
	// empty is a read-only folder that holds only the later mounts.
	empty
	// layer shows a folder as it is, and keeps changes to it elsewhere.
	layer
	// link is a symbolic link, and no mount.
	link
	// devices and processes are a /dev and a /proc of the sandbox's own.
	devices
	processes
)

// A layout is a list of mounts, with each after those that it lies in.
type layout []mount

// above returns the last mount that path is or lies in.
func (l layout) above(path string) (mount, bool) {
	for _, m := range slices.Backward(l) {
		if Within(path, m.At) {
			return m, true
		}
	}
	return mount{}, false
}

// covers reports whether path leads to something else than it does outside.
func (l layout) covers(path string) bool {
	m, ok := l.above(path)
	return ok && m.Kind != layer && m.Kind != link && m.From != m.At
}

// A wish is a mount that is needed only if its path is covered, or only if it is not.
type wish struct {
	mount
	when condition
}

type condition int

const (
	always condition = iota
	ifCovered
	ifInView
)

// layout returns the site's mounts, and clears the way for them in its own folders.
func (s *site) layout() (mounts layout, err error) {
	var wishes []wish
	hidden := s.Hidden
	if s.Confined {
		wishes = s.confinement()
		hidden = slices.Concat(hidden, s.host.hidden, s.sockets())
	}
	for _, path := range hidden {
		if !slices.Contains(s.Allowed, path) && !Within(path, s.Workspace) {
			wishes = append(wishes, wish{cover(path), ifInView})
		}
	}
	for _, original := range Real(s.Originals...) {
		if s.canShow(original) {
			wishes = append(wishes, s.show(s.Workspace, original)...)
		} else {
			wishes = append(wishes, wish{mount: cover(original)})
		}
	}
	for _, path := range s.Allowed {
		wishes = append(wishes, wish{mount{At: path, From: path, Writable: !s.Confined}, ifCovered})
	}
	if s.Confined {
		wishes = append(wishes, s.show(s.Workspace, s.Workspace)...)
	} else {
		wishes = append(wishes, wish{mount{At: s.Workspace, From: s.Workspace, Writable: true}, ifCovered})
	}
	slices.SortStableFunc(wishes, func(a, b wish) int { return cmp.Compare(len(a.At), len(b.At)) })
	for _, w := range wishes {
		if w.when != always && mounts.covers(w.At) != (w.when == ifCovered) {
			continue
		}
		// Of two at one path the later counts, and a link gives way to what is really there.
		if same := slices.IndexFunc(mounts, func(m mount) bool { return m.At == w.At }); same >= 0 && w.Kind == link {
			continue
		} else if same >= 0 {
			mounts = slices.Delete(mounts, same, same+1)
		}
		if around, _ := mounts.above(w.At); s.Confined && around.Kind == bind && around.Writable && Within(around.From, s.Scratch) {
			name := strings.TrimPrefix(w.At, around.At)
			if err = errors.Join(err, clearWay(around.From, name)); w.Kind == link {
				err = errors.Join(err, os.RemoveAll(around.From+name))
			}
		}
		mounts = append(mounts, w.mount)
	}
	return mounts, err
}

// withoutLayer returns what takes the place of a layer that cannot be made.
func (m mount) withoutLayer() (mount, error) {
	if !m.Writable {
		return mount{At: m.At, From: m.At}, nil
	}
	own := filepath.Join(m.From, "own")
	return mount{At: m.At, From: own, Writable: true}, os.MkdirAll(own, 0o700)
}

func cover(path string) mount {
	if isFolder(path) {
		return mount{Kind: empty, At: path}
	}
	return mount{Kind: bind, At: path, From: os.DevNull, Writable: true}
}

// show shows a part of the workspace at a path. A mount needs something to stand on, and nothing
// may be made in the workspace, so a folder with an allowed path in it is put together entry by entry.
func (s *site) show(from, at string) (wishes []wish) {
	reserved := filepath.Join(s.Workspace, s.Reserved)
	guarded := s.Confined && s.Reserved != ""
	info, err := os.Lstat(from)
	if err != nil || info.Mode()&os.ModeSymlink != 0 || from != at && slices.Contains(s.Allowed, at) || guarded && from == reserved {
		return nil
	}
	if from == at || len(s.allowedBelow(at)) == 0 {
		wishes = []wish{{mount: mount{At: at, From: from, Writable: true}}}
		if info, err := os.Lstat(reserved); guarded && from == s.Workspace && err == nil && info.IsDir() {
			wishes = append(wishes, wish{mount: mount{Kind: empty, At: filepath.Join(at, s.Reserved)}})
		}
		return wishes
	}
	wishes = []wish{{mount: mount{Kind: empty, At: at}}}
	entries, _ := os.ReadDir(from) // What cannot be listed is not shown.
	for _, entry := range entries {
		wishes = append(wishes, s.show(filepath.Join(from, entry.Name()), filepath.Join(at, entry.Name()))...)
	}
	return wishes
}

// confinement returns the mounts that leave only the system and the tool chains in view, and make that fit to work on.
func (s *site) confinement() []wish {
	wishes := []wish{{mount: mount{Kind: devices, At: "/dev"}}, {mount: mount{Kind: processes, At: "/proc"}}}
	for _, path := range slices.Concat(Real("/run"), s.host.private) {
		wishes = append(wishes, wish{cover(path), ifInView})
	}
	for _, path := range Real("/tmp", "/var/tmp") {
		wishes = append(wishes, wish{mount: mount{At: path, From: s.host.temporary, Writable: true}})
	}
	for _, home := range s.host.homes {
		wishes = append(wishes, wish{mount: mount{At: home.path, From: home.own, Writable: true}})
	}
	for _, name := range s.host.moved {
		own := filepath.Join(s.host.own, name)
		wishes = append(wishes, wish{mount: mount{At: own, From: own, Writable: true}})
	}
	layerOver := func(path string, cache bool) mount {
		return mount{Kind: layer, At: path, From: filepath.Join(s.Scratch, "layers", events.Sum([]byte(path)).Short()), Writable: cache}
	}
	for _, path := range s.host.caches {
		wishes = append(wishes, wish{mount: layerOver(path, true)})
	}
	for _, path := range slices.Concat(s.host.tools, s.host.readable) {
		if isFolder(path) && slices.Contains(s.host.tools, path) {
			wishes = append(wishes, wish{layerOver(path, false), ifCovered})
		} else {
			wishes = append(wishes, wish{mount{At: path, From: path}, ifCovered})
		}
	}
	for path, target := range s.host.links {
		wishes = append(wishes, wish{mount{Kind: link, At: path, From: target}, ifCovered})
	}
	for path, clean := range s.host.replaced {
		wishes = append(wishes, wish{mount{At: path, From: clean}, ifInView})
	}
	if downloads := s.host.goDownloads(); downloads != "" {
		wishes = append(wishes, wish{mount{At: goModules, From: downloads}, ifCovered})
	}
	return append(wishes, wish{mount: mount{At: s.host.canary, From: s.host.canary}})
}

// goModules is where commands find the user's downloads of Go modules.
const goModules = "/run/go-modules"

// environment returns the variables of a confined site, given the folders that took no layer.
func (s *site) environment(unlayered []string) []string {
	env := slices.Concat(s.host.redirect(s.host.moved), temporaryFolder("/tmp"))
	if downloads := s.host.goDownloads(); WithinAny(downloads, unlayered) {
		env = append(env, s.host.goProxy(goModules))
	}
	return env
}

// sockets returns the paths at which programs outside listen. A read-only mount does not stop a connection.
func (s *site) sockets() (paths []string) {
	table, _ := os.ReadFile("/proc/net/unix") // The usual places are covered in any case.
	for line := range strings.Lines(string(table)) {
		if _, path, ok := strings.Cut(strings.TrimSuffix(line, "\n"), " /"); ok {
			paths = append(paths, "/"+path)
		}
	}
	slices.Sort(paths)
	return slices.DeleteFunc(Real(slices.Compact(paths)...), func(path string) bool { return WithinAny(path, s.Allowed) })
}
