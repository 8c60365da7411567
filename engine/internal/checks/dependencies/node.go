package dependencies

import (
	"bytes"
	"encoding/json"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/autocode/autocode/events"
)

// A nodeManager is one of JavaScript's package managers, as it is run with or without its lock file.
type nodeManager struct {
	lock string
	// marker is what it leaves beside the packages. Of two lock files, it tells which is in use.
	marker  string
	command string
}

// nodeManagers has npm last, since its lock file is the one that is left behind by accident.
var nodeManagers = []nodeManager{
	{"pnpm-lock.yaml", "node_modules/.modules.yaml", "pnpm install --frozen-lockfile"},
	{"yarn.lock", "node_modules/.yarn-integrity", "yarn install --frozen-lockfile"},
	{"bun.lock", "", "bun install --frozen-lockfile"},
	{"bun.lockb", "", "bun install --frozen-lockfile"},
	{"npm-shrinkwrap.json", "node_modules/.package-lock.json", npmClean},
	{"package-lock.json", "node_modules/.package-lock.json", npmClean},
	{"", "node_modules/.modules.yaml", "pnpm install --no-lockfile"},
	{"", "node_modules/.yarn-integrity", "yarn install --no-lockfile"},
	{"", "node_modules/.package-lock.json", npmInstall},
}

const (
	npmClean   = "npm ci --no-audit --no-fund"
	npmInstall = "npm install --no-package-lock --no-audit --no-fund"
)

// nodeManager is zero for a project that has no package.json, or is a member of a workspace above it.
func (p project) nodeManager() nodeManager {
	if !p.has("package.json") {
		return nodeManager{}
	}
	locked := func(manager nodeManager) bool { return manager.lock != "" && p.has(manager.lock) }
	marked := func(manager nodeManager) bool { return manager.marker != "" && p.installed(manager.marker) }
	declared, _, _ := strings.Cut(p.packageJSON().PackageManager, "@")
	for _, fits := range []func(nodeManager) bool{
		// Bun leaves no marker, and keeps that of the manager which it took over from.
		func(manager nodeManager) bool {
			return locked(manager) && manager.marker == "" && (declared == "bun" || p.newerThanMarkers(manager.lock))
		},
		func(manager nodeManager) bool { return locked(manager) && marked(manager) },
		locked,
		func(manager nodeManager) bool { return manager.lock == "" && marked(manager) },
	} {
		if at := slices.IndexFunc(nodeManagers, fits); at >= 0 {
			manager := nodeManagers[at]
			if manager.lock == "yarn.lock" && bytes.Contains(p.read(manager.lock), []byte("\n__metadata:")) {
				manager.command = "yarn install --immutable" // From version 2.
			}
			return manager
		}
	}
	if !p.declaresPackages() || p.inWorkspace() {
		return nodeManager{}
	}
	return nodeManager{command: npmInstall}
}

// newerThanMarkers reports whether a file was written after the last install by another manager, of which there was one.
func (p project) newerThanMarkers(name string) (newer bool) {
	file, err := fs.Stat(p.disk(), name)
	for _, manager := range nodeManagers {
		if marker, absent := fs.Stat(p.disk(), manager.marker); err == nil && absent == nil {
			if newer = file.ModTime().After(marker.ModTime()); !newer {
				break
			}
		}
	}
	return newer
}

// packageJSON is as much of a package.json as matters here.
type packageJSON struct {
	Dependencies, DevDependencies map[string]string
	Workspaces                    json.RawMessage
	PackageManager                string
}

func (p project) packageJSON() (manifest packageJSON) {
	_ = json.Unmarshal(p.read("package.json"), &manifest) // What a broken one does declare is enough.
	return manifest
}

func (p project) declaresPackages() bool {
	manifest := p.packageJSON()
	return len(manifest.Dependencies)+len(manifest.DevDependencies)+len(manifest.Workspaces) > 0
}

func (p project) inWorkspace() bool {
	for p.dir != "." {
		if p.dir = path.Dir(p.dir); p.has("pnpm-workspace.yaml") || len(p.packageJSON().Workspaces) > 0 {
			return true
		}
	}
	return false
}

func (p project) node(members []project) []events.Install {
	folders := []string{"node_modules"}
	switch {
	case p.has("yarn.lock") && p.installed(".pnp.cjs"):
		folders = []string{".pnp.cjs", ".pnp.loader.mjs", ".yarn"}
	case !p.installed("node_modules") || p.onlyCaches():
		return nil
	}
	manager := p.nodeManager()
	if manager.command == "" {
		return nil
	}
	// The members of a workspace get folders of their own from the same install.
	for _, member := range members {
		name, _ := filepath.Rel(p.dir, member.dir) // Both are relative.
		if name != "." && filepath.IsLocal(name) && member.installed("node_modules") && member.nodeManager().command == "" {
			folders = append(folders, path.Join(name, "node_modules"))
		}
	}
	return p.install(manager.command, folders, manager.lock, "package.json", "pnpm-workspace.yaml")
}

// onlyCaches reports whether node_modules holds no package. Tools make one for a .cache alone.
func (p project) onlyCaches() bool {
	entries, _ := fs.ReadDir(p.disk(), "node_modules")
	return !slices.ContainsFunc(entries, func(entry fs.DirEntry) bool { return !strings.HasPrefix(entry.Name(), ".") })
}
