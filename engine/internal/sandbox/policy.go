package sandbox

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/autocode/autocode/engine/internal/host/environ"
)

// Policy says what commands may see and write. Its paths are absolute and lead through no link.
type Policy struct {
	// Workspace is always in reach and writable, even inside a hidden folder.
	Workspace string
	// Originals are hidden. Where that can be done, each shows the workspace instead.
	Originals []string
	// HideOriginals leaves each of them empty.
	HideOriginals bool
	// Hidden files and folders look empty.
	Hidden []string
	// Allowed paths stay in view though they are, or lie in, something hidden. Confined commands only read them.
	Allowed []string

	// Confined makes it the sandbox. The fields below count only then.
	Confined bool
	// Network gives every command the network, and not only those that ask for it.
	Network bool
	// Reserved names a folder at the top of the workspace that commands can neither read nor write.
	Reserved string
	// Env is the user's whole environment, which says where tool chains, caches and credentials are. No command gets it.
	Env []string
	// Scratch is a private folder for temporary files and tool caches, which boxes may
	// share one after another. The caller removes it once their commands are reaped.
	Scratch string
}

// Within reports whether path is the folder or lies below it.
func Within(path, folder string) bool {
	rest, ok := strings.CutPrefix(path, strings.TrimSuffix(folder, "/"))
	return ok && folder != "" && (rest == "" || rest[0] == '/')
}

// WithinAny reports whether path is [Within] one of the folders.
func WithinAny(path string, folders []string) bool {
	return slices.ContainsFunc(folders, func(folder string) bool { return Within(path, folder) })
}

// Real returns the absolute paths that exist, with their links resolved, each once.
func Real(paths ...string) (found []string) {
	for _, path := range paths {
		if !filepath.IsAbs(path) {
			continue
		}
		if _, err := os.Stat(path); err != nil {
			continue
		}
		if path, err := filepath.EvalSymlinks(path); err == nil && !slices.Contains(found, path) {
			found = append(found, path)
		}
	}
	return found
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// canShow reports whether an original can show the workspace. It cannot if it holds the workspace, whose
// tools would then find a second copy of their project above them, or if it holds another original.
func (p Policy) canShow(original string) bool {
	if p.HideOriginals || p.Confined && p.holdsHome(original) {
		return false
	}
	return !Within(p.Workspace, original) && !slices.ContainsFunc(p.Originals, func(other string) bool {
		return other != original && Within(other, original)
	})
}

// allowedBelow returns the allowed paths that lie inside a folder.
func (p Policy) allowedBelow(folder string) []string {
	return slices.DeleteFunc(slices.Clone(p.Allowed), func(path string) bool { return !Within(path, folder) })
}

func (p Policy) holdsHome(folder string) bool {
	return slices.ContainsFunc(Real(environ.Get(p.Env, "HOME")), func(home string) bool { return Within(home, folder) })
}
