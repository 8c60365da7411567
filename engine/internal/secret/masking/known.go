package masking

import (
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/autocode/autocode/engine/internal/host/fsutil"
	"github.com/autocode/autocode/engine/internal/secret"
	"github.com/autocode/autocode/engine/internal/tree/source"
	"github.com/autocode/autocode/events"
)

// Known remembers all that a run has had to mask, since an agent may print a .env and then change it.
type Known struct {
	files   []secret.File
	private []string
	set     *secret.Set
}

// Refresh returns what to mask: the secrets of the environment, the private values, and those of
// the .env and credential files, together with all that earlier calls were given. The credential
// files in the environment's home folder count too. The environment must not change.
func (k *Known) Refresh(env, private, files []string) *secret.Set {
	for _, file := range slices.Concat(files, homeFiles(env)) {
		k.Learn(secret.File{Name: file, Content: fsutil.ReadSmall(file)})
	}
	for _, value := range private {
		if variable := "AUTOCODE_SECRET=" + value; !slices.Contains(k.private, variable) {
			k.private, k.set = append(k.private, variable), nil
		}
	}
	if k.set == nil {
		k.set = secret.FromFiles(slices.Concat(env, k.private), k.files)
	}
	return k.set
}

// Learn adds a file's secrets to what the next Refresh returns.
func (k *Known) Learn(file secret.File) {
	same := func(known secret.File) bool {
		return known.Name == file.Name && slices.Equal(known.Content, file.Content)
	}
	if len(file.Content) > 0 && !slices.ContainsFunc(k.files, same) {
		k.files, k.set = append(k.files, file), nil
	}
}

func homeFiles(env []string) (files []string) {
	for _, variable := range slices.Backward(env) {
		if home, ok := strings.CutPrefix(variable, "HOME="); ok && filepath.IsAbs(home) {
			for _, name := range secret.CredentialFiles {
				files = append(files, home+"/"+name)
			}
			break
		}
	}
	return files
}

// DotenvFiles lists the workspace's credential files, and where a .env that is not in the tree may be: among the names left out, at the
// top of each folder left out, and in the usual places, where one may have appeared since the last capture.
func DotenvFiles(store source.Payloads, workspace, workdir string, tree events.Digest, leftOut []string) (files []string) {
	names := []string{".env", ".env.local", path.Join(workdir, ".env"), path.Join(workdir, ".env.local")}
	for _, name := range secret.CredentialFiles {
		if !strings.Contains(name, "/") {
			names = append(names, name, path.Join(workdir, name))
		}
	}
	for _, name := range leftOut {
		if strings.HasSuffix(name, "/") {
			names = append(names, name+".env")
		} else if SetsSecrets(name) {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		if file := filepath.Join(workspace, name); filepath.IsLocal(name) && fsutil.Exists(file) {
			if entry, _ := source.Lookup(store, tree, name); entry.Kind == 0 || secret.IsCredentialFile(name) {
				files = append(files, file)
			}
		}
	}
	return files
}

// SetsSecrets reports whether a file's name is that of a .env or a credential file.
func SetsSecrets(name string) bool {
	base := path.Base(name)
	return strings.HasPrefix(base, ".env") || strings.HasSuffix(base, ".env") || base == ".dev.vars" || secret.IsCredentialFile(name)
}
