package sandbox

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// A mount is one step in laying out the files that commands see.
type mount struct {
	Kind mountKind
	At   string
	// From is what a bind shows, as it is outside, or the folder that takes a layer's changes.
	From     string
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
	return ok && m.Kind != layer && m.From != m.At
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

// layout returns the site's mounts, with a layer over each of the folders.
func (s *site) layout(layers []string) (mounts layout) {
	var wishes []wish
	hidden := s.Hidden
	if s.Confined {
		wishes = s.confinement(layers)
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
		if w.when == always || mounts.covers(w.At) == (w.when == ifCovered) {
			mounts = append(mounts, w.mount)
		}
	}
	return mounts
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

// confinement returns the mounts that make a read-only machine fit to work on.
func (s *site) confinement(layers []string) []wish {
	wishes := []wish{{mount: mount{Kind: devices, At: "/dev"}}, {mount: mount{Kind: processes, At: "/proc"}}}
	for _, path := range Real("/run", "/var/run") {
		wishes = append(wishes, wish{mount: cover(path)})
	}
	for _, path := range Real("/tmp", "/var/tmp") {
		wishes = append(wishes, wish{mount: mount{At: path, From: s.host.temporary, Writable: true}})
	}
	for _, path := range s.stillNeeded() {
		wishes = append(wishes, wish{mount{At: path, From: path}, ifCovered})
	}
	for _, path := range layers {
		wishes = append(wishes, wish{mount: mount{Kind: layer, At: path, From: filepath.Join(s.Scratch, "layers", path, "layer")}})
	}
	for path, clean := range s.host.replaced {
		wishes = append(wishes, wish{mount{At: path, From: clean}, ifInView})
	}
	return append(wishes,
		wish{mount: mount{At: s.host.canary, From: s.host.canary}},
		wish{mount: mount{At: s.host.settings, From: s.host.settings}},
		wish{mount: mount{At: s.host.ownCaches, From: s.host.ownCaches, Writable: true}},
	)
}

// stillNeeded returns what stays in view of /run and the temporary folders: the settings
// for names, the programs on PATH, and each temporary folder into which a variable points.
func (s *site) stillNeeded() []string {
	needed := append(Real("/etc/resolv.conf"), "/run/current-system")
	for _, variable := range without(s.Env, slices.Concat(agentVariables, []string{"PWD", "OLDPWD", "TMPDIR", "TMP", "TEMP", "_"})...) {
		name, value, _ := strings.Cut(variable, "=")
		for _, path := range filepath.SplitList(value) {
			if path = filepath.Clean(path); name == "PATH" && Within(path, "/run") {
				needed = append(needed, path)
			}
			for _, temporary := range []string{"/tmp/", "/var/tmp/", "/dev/shm/"} {
				if rest, ok := strings.CutPrefix(path, temporary); ok {
					top, _, _ := strings.Cut(rest, "/")
					needed = append(needed, temporary+top)
				}
			}
		}
	}
	return slices.DeleteFunc(needed, func(path string) bool {
		found := Real(path)
		return len(found) == 0 || WithinAny(found[0], slices.Concat(s.Originals, s.Hidden)) || slices.Contains(s.host.hidden, found[0])
	})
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

// layerable returns the outermost caches that a layer can be put over.
func (s *site) layerable() (folders []string) {
	var paths []string
	for _, cache := range s.host.caches {
		paths = append(paths, cache.path)
	}
	paths = Real(paths...)
	slices.Sort(paths)
	for _, path := range paths {
		if isFolder(path) && !Within("/tmp", path) && !WithinAny(path, slices.Concat(folders, s.Originals, s.host.hidden)) {
			folders = append(folders, path)
		}
	}
	return folders
}
