package isolation

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/autocode/autocode/engine/internal/host/caller"
	"github.com/autocode/autocode/engine/internal/host/environ"
	"github.com/autocode/autocode/engine/internal/run/rundir"
	"github.com/autocode/autocode/engine/internal/sandbox/process"
	"github.com/autocode/autocode/refusal"
)

func write(t *testing.T, path, text string) {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
		t.Fatal(err)
	}
}

func TestPathsIntoTheOriginalMove(t *testing.T) {
	p := places{workspace: "/u/my app/again", originals: []string{"/u/my app", "/u/app"}, allowed: []string{"/u/app/data"}}
	for text, want := range map[string]string{
		"/u/app/bin:/usr/bin:/u/app":              "W/bin:/usr/bin:W",
		`cd "/u/my app/src" && ls /u/app/`:        `cd "W/src" && ls W/`,
		"-I/u/app/inc --x=/u/app file:///u/app/x": "-IW/inc --x=W file://W/x",
		"~/app/a $HOME/app/b ${HOME}/app":         "W/a W/b W",
		"/u/app2 /v/u/app x/u/app http://u/app":   "",
		`"$PWD"/u/app $(pwd)/u/app ${X}/u/app`:    "",
		"/u/app/data/x /u/my app/again/x":         "",
	} {
		if want = strings.ReplaceAll(want, "W", p.workspace); want == "" || strings.Contains(text, "PWD") {
			want = text
		}
		if got := p.relocate(text, "/u", func(string, string) bool { return true }); got != want {
			t.Errorf("%s became %s, want %s", text, got, want)
		}
	}
}

// With no box, as on a machine without namespaces, the environment is all that leads Python to the replay.
func TestAnEditableInstallIsLedToTheWorkspace(t *testing.T) {
	root := resolved(t.TempDir())
	for _, venv := range []string{root + "/venv", root + "/original/.venv"} {
		packages := venv + "/lib/python3.12/site-packages/"
		write(t, venv+"/pyvenv.cfg", "")
		write(t, venv+"/bin/python", "")
		write(t, packages+"app.pth", "import site\n"+root+"/original/src\n/elsewhere\n")
		write(t, packages+"__editable___flat_finder.py", "import sys\nMAPPING: dict[str, str] = {'flat': '"+root+"/original/flat'}\n")
		env := []string{"PATH=" + venv + "/bin", "PYTHONPATH=/mine"}
		r := NewRunner(caller.Host{Env: env}, rundir.SandboxPolicy{Originals: []string{root + "/original"}}, root+"/new")
		r.places = placesOf(r.limits, r.workspace, env)
		if got, want := environ.Get(r.relocateEnv(env), "PYTHONPATH"), root+"/new/src:"+root+"/new:/mine"; got != want {
			t.Errorf("got %s, want %s", got, want)
		}
		if inside := strings.Contains(venv, "original"); slices.Equal(r.unmet(), []string{venv}) != inside {
			t.Errorf("with %s, %v are unmet", venv, r.unmet())
		}
	}
}

func TestAPathThatCannotBeQuotedIsRefused(t *testing.T) {
	r := &Runner{places: places{workspace: "/u/it's new", originals: []string{"/u/app"}}}
	if _, err := r.relocateArguments([]string{"sh", "-c", "cat /u/app/x"}); refusal.As(err) == nil || !strings.Contains(err.Error(), "/u/app/x") {
		t.Errorf("got %v", err)
	}
}

func TestTheHomeFolderIsNeverHidden(t *testing.T) {
	root := resolved(t.TempDir())
	write(t, root+"/home/file", "")
	env := []string{"HOME=" + root + "/home"}
	if p := placesOf(rundir.SandboxPolicy{Originals: []string{root + "/home", "/"}}, "/new", env); len(p.originals) > 0 {
		t.Errorf("%v are hidden", p.originals)
	}
	if p := placesOf(rundir.SandboxPolicy{Originals: []string{root}}, "/new", env); p.originalOf(root+"/home/file") != "" || p.originalOf(root+"/file") != root {
		t.Errorf("got %+v", p)
	}
}

func TestAnotherMachinesPaths(t *testing.T) {
	root := resolved(t.TempDir())
	write(t, root+"/new/bin/tool", "")
	for command, want := range map[string]string{
		"! grep -r TODO /home/no-such-user/app":                                           "/home/no-such-user/app",
		"grep -q 'WORKDIR /home/no-such-user/src' Dockerfile":                             "",
		"grep -m 1 -e /home/no-such-user/src a && test $(cat a) = /home/no-such-user/src": "",
		"! grep -r 404 /home/no-such-user/app":                                            "/home/no-such-user/app",
		"test ! -s " + root + "/gone/bin/tool":                                            root + "/gone/bin/tool",
		"PATH=/home/no-such-user/.cargo/bin:/usr/local/x/bin make":                        "",
		"grep -q /api/v1/bin routes >" + root + "/log 2>/dev/null":                        "",
		"cp -r . " + root + "/copy; " + root + "/copy/bin/tool; end":                      "",
	} {
		if got := (places{workspace: root + "/new"}).foreignPath(command, false); got != want {
			t.Errorf("%s: got %q, want %q", command, got, want)
		}
	}
}

// Otherwise a check would pass from its author's cache, and fail for a reader who has none.
func TestDownloadsAreForTheModulesThatACheckNames(t *testing.T) {
	root := resolved(t.TempDir())
	for _, module := range []string{"tools", "services/api", "services/web"} {
		write(t, filepath.Join(root, module, "go.sum"), "")
	}
	for command, want := range map[string]string{
		"go test ./...":                          "tools",
		"cd services/api/store && go test":       "tools services/api",
		"go -C services/web test; ls ../outside": "tools services/web",
		"go test ./services/api/...":             "tools services/api",
	} {
		found := manifestsFor(process.Spec{Argv: process.Script(command), Dir: root}, root, "go.sum")
		if got := strings.NewReplacer(root+"/", "", "/go.sum", "").Replace(strings.Join(found, " ")); got != want {
			t.Errorf("%s: got %s, want %s", command, got, want)
		}
	}
}
