package masking

import (
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/autocode/autocode/engine/internal/local"
	"github.com/autocode/autocode/engine/internal/secret"
	"github.com/autocode/autocode/engine/internal/source"
	"github.com/autocode/autocode/events"
)

// Known remembers all that a run has had to mask, since an agent may print a .env and then change it.
type Known struct {
	dotenvs [][]byte
	private []string
	set     *secret.Set
}

// Refresh returns what to mask: the secrets of the environment, the private values, and those of
// the .env files, together with all that earlier calls were given. The environment must not change.
func (k *Known) Refresh(env, private, files []string) *secret.Set {
	for _, file := range files {
		content := local.ReadSmall(file)
		if len(content) > 0 && !slices.ContainsFunc(k.dotenvs, func(known []byte) bool { return slices.Equal(known, content) }) {
			k.dotenvs, k.set = append(k.dotenvs, content), nil
		}
	}
	for _, value := range private {
		if variable := "AUTOCODE_SECRET=" + value; !slices.Contains(k.private, variable) {
			k.private, k.set = append(k.private, variable), nil
		}
	}
	if k.set == nil {
		k.set = secret.New(slices.Concat(env, k.private), k.dotenvs...)
	}
	return k.set
}

// DotenvFiles lists where a .env that is not in the tree may be: among the names left out, at the
// top of each folder left out, and in the usual places, where one may have appeared since the last capture.
func DotenvFiles(store source.Store, workspace, workdir string, tree events.Digest, leftOut []string) (files []string) {
	names := []string{".env", ".env.local", path.Join(workdir, ".env"), path.Join(workdir, ".env.local")}
	for _, name := range leftOut {
		if base := path.Base(name); strings.HasSuffix(name, "/") {
			names = append(names, name+".env")
		} else if strings.HasPrefix(base, ".env") || strings.HasSuffix(base, ".env") {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		if file := filepath.Join(workspace, name); filepath.IsLocal(name) && local.Exists(file) {
			if entry, _ := source.Lookup(store, tree, name); entry.Kind == 0 {
				files = append(files, file)
			}
		}
	}
	return files
}
