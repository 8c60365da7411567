package dependencies

import (
	"bytes"
	"encoding/json"
	"io/fs"
	"path"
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
	{"npm-shrinkwrap.json", "node_modules/.package-lock.json", "npm ci --no-audit --no-fund"},
	{"package-lock.json", "node_modules/.package-lock.json", "npm ci --no-audit --no-fund"},
	{"", "node_modules/.modules.yaml", "pnpm install --no-lockfile"},
	{"", "node_modules/.yarn-integrity", "yarn install --no-lockfile"},
	{"", "node_modules/.package-lock.json", npmInstall},
}

const npmInstall = "npm install --no-package-lock --no-audit --no-fund"

// nodeManager is zero for a project that has no package.json, or is a member of a workspace above it.
func (p project) nodeManager() nodeManager {
	if !p.has("package.json") {
		return nodeManager{}
	}
	locked := func(manager nodeManager) bool { return manager.lock != "" && p.has(manager.lock) }
	marked := func(manager nodeManager) bool { return manager.marker != "" && p.installed(manager.marker) }
	for _, fits := range []func(nodeManager) bool{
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

// packageJSON is as much of a package.json as matters here.
type packageJSON struct {
	Dependencies, DevDependencies map[string]string
	Workspaces                    json.RawMessage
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

func (p project) node() []events.Install {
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
	return p.install(manager.command, folders, manager.lock, "package.json", "pnpm-workspace.yaml")
}

// onlyCaches reports whether node_modules holds no package. Tools make one for a .cache alone.
func (p project) onlyCaches() bool {
	entries, _ := fs.ReadDir(p.disk(), "node_modules")
	return !slices.ContainsFunc(entries, func(entry fs.DirEntry) bool { return !strings.HasPrefix(entry.Name(), ".") })
}
