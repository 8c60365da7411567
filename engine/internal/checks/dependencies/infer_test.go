package dependencies

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/autocode/autocode/engine/internal/tree/source/sourcetest"
	"github.com/autocode/autocode/events"
)

type files = map[string]string

// workspace has the source in a store, and the rest on disk, where ROOT stands for its path.
func workspace(t *testing.T, tree, disk files) Workspace {
	store, root := sourcetest.New(), t.TempDir()
	for name, content := range disk {
		path := filepath.Join(root, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(strings.ReplaceAll(content, "ROOT", root)), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	return Workspace{Root: root, Store: store, Source: store.Tree(tree), Workdir: "."}
}

func TestNote(t *testing.T) {
	const site, needs = ".venv/lib/python3.12/site-packages/", `{"devDependencies": {"a": "1"}}`
	for name, test := range map[string]struct {
		tree, disk files
		want       []string
	}{
		"nothing installed": {files{"package.json": needs, "package-lock.json": "", "uv.lock": ""}, files{"node_modules/.cache/x": ""}, nil},
		"tracked packages":  {files{"package.json": needs, "node_modules/a/i.js": ""}, files{"node_modules/a/i.js": ""}, nil},
		"no lock file":      {files{"package.json": needs}, files{"node_modules/a/i.js": ""}, []string{npmInstall}},
		"two lock files": {
			files{"package.json": needs, "package-lock.json": "", "yarn.lock": ""},
			files{"node_modules/a/i.js": "", "node_modules/.package-lock.json": ""}, []string{"npm ci --no-audit --no-fund"},
		},
		"yarn without node_modules": {files{"package.json": needs, "yarn.lock": "#\n__metadata:\n"}, files{".pnp.cjs": ""}, []string{"yarn install --immutable"}},
		"a monorepo": {
			files{
				"package.json": needs, "pnpm-lock.yaml": "", "pnpm-workspace.yaml": "", "packages/a/package.json": needs,
				"-my site/package.json": needs, "-my site/bun.lock": "", "api/Gemfile": "", "php/composer.json": "",
			},
			files{
				"node_modules/a/i.js": "", "packages/a/node_modules/a/i.js": "", "-my site/node_modules/a/i.js": "",
				"api/vendor/bundle/x": "", "php/vendor/autoload.php": "",
			},
			[]string{
				"pnpm install --frozen-lockfile", "cd './-my site' && bun install --frozen-lockfile",
				"cd ./api && " + bundleInstall, "cd ./php && " + composerInstall,
			},
		},
		"an empty environment": {nil, files{"env/pyvenv.cfg": "include-system-site-packages = true\n"}, []string{"python3 -m venv --system-site-packages --without-pip ./env"}},
		"pip": {
			files{"requirements.txt": "\ufeffFlask_Login>=1 # why\r\npywin32; os_name == 'nt'\r\n", "requirements-docs.txt": "-r requirements.txt\nsphinx\n", "lib/setup.py": "", "pyproject.toml": ""},
			files{
				".venv/pyvenv.cfg": "", site + "pip-24.dist-info/METADATA": "", site + "flask_login-1.0.dist-info/METADATA": "",
				site + "pytest-8.1.dist-info/METADATA": "Requires-Dist: pluggy<2\n", site + "pluggy-1.dist-info/METADATA": "",
				site + "app-1.dist-info/METADATA":        "Requires-Dist: pytest; extra == 'test'\n",
				site + "app-1.dist-info/direct_url.json": `{"url": "file://ROOT", "dir_info": {"editable": true}}`,
				site + "old.egg-link":                    "ROOT/lib/src\n../", site + "private-1.dist-info/direct_url.json": `{"url": "file:///elsewhere"}`,
			},
			[]string{"python3 -m venv ./.venv && ./.venv/bin/pip install -r requirements.txt -e . -e ./lib pytest==8.1"},
		},
		"the system's build tools": {
			files{"setup.py": ""}, files{".venv/pyvenv.cfg": "include-system-site-packages = true", site + "app.egg-link": "ROOT\n."},
			[]string{"python3 -m venv --system-site-packages ./.venv && { ./.venv/bin/pip install -e . || ./.venv/bin/pip install --no-build-isolation -e .; }"},
		},
		"uv": {
			files{
				"uv.lock":        "\nname = \"pytest\"\nname = \"mypy\"\n",
				"pyproject.toml": "[project.optional-dependencies]\ntest = ['pytest>8']\ndocs = ['sphinx']\n[dependency-groups]\nlint = ['mypy', {include-group = 'x'}]\n",
			},
			files{".venv/pyvenv.cfg": "uv = 0.9", site + "pytest-8.dist-info/METADATA": "", site + "mypy-1.dist-info/METADATA": "", site + "ruff-2.dist-info/METADATA": ""},
			[]string{"uv sync --frozen --extra test --group lint && uv pip install --python .venv ruff==2"},
		},
		"uv with extras that conflict": {
			files{
				"uv.lock": "\nname = \"lib\"\n",
				"pyproject.toml": "[project.optional-dependencies]\nnew = ['lib>=2']\nold = ['lib<2']\n" +
					"[tool.uv]\nconflicts = [[{extra = 'new'}, {extra = 'old'}]]\n",
			},
			files{".venv/pyvenv.cfg": "uv = 0.9", site + "lib-1.5.dist-info/METADATA": ""}, []string{"uv sync --frozen --extra old"},
		},
		"poetry with choices": {
			files{
				"poetry.lock": "",
				"pyproject.toml": "[tool.poetry]\nname = 'app'\nextras = {fast = ['turbo'], sql = ['db']}\n" +
					"[tool.poetry.group.test]\noptional = true\ndependencies.pytest = '*'\n[tool.poetry.group.docs]\noptional = true\ndependencies.sphinx = '*'\n",
			},
			files{".venv/pyvenv.cfg": "", site + "turbo-1.dist-info/METADATA": "", site + "pytest-8.dist-info/METADATA": ""},
			[]string{"env -u VIRTUAL_ENV -u CONDA_PREFIX POETRY_VIRTUALENVS_IN_PROJECT=true poetry install --extras fast --with test --no-root"},
		},
		"poetry": {files{"poetry.lock": ""}, files{".venv/pyvenv.cfg": ""}, []string{"env -u VIRTUAL_ENV -u CONDA_PREFIX POETRY_VIRTUALENVS_IN_PROJECT=true poetry install"}},
	} {
		t.Run(name, func(t *testing.T) {
			noted, err := Note(workspace(t, test.tree, test.disk), nil)
			if err != nil {
				t.Fatal(err)
			}
			var got []string
			for _, install := range noted.Installs {
				got = append(got, install.Command)
			}
			if diff := cmp.Diff(test.want, got); diff != "" {
				t.Error(diff)
			}
			if err := (events.Conditions{Dependencies: noted}).Validate(); err != nil {
				t.Error(err)
			}
		})
	}
}

func TestBunAfterAMoveFromNpm(t *testing.T) {
	const needs, marker = `{"dependencies": {"a": "1"}}`, "node_modules/.package-lock.json"
	w := workspace(t, files{"package.json": needs, "package-lock.json": "", "bun.lock": ""}, files{"node_modules/a/i.js": "", marker: "", "bun.lock": ""})
	for age, want := range map[time.Duration]string{time.Hour: "bun install --frozen-lockfile", -time.Hour: npmClean} {
		if err := os.Chtimes(filepath.Join(w.Root, marker), time.Time{}, time.Now().Add(-age)); err != nil {
			t.Fatal(err)
		}
		if noted, err := Note(w, nil); err != nil || Join(noted.Installs, ".") != want {
			t.Errorf("with npm's last install %v ago: got %v and %v, want %s", age, noted.Installs, err, want)
		}
	}
}

func TestThePathTravelsRelativeToTheWorkspace(t *testing.T) {
	w := workspace(t, files{"web/package.json": "{}", "web/package-lock.json": ""}, files{"web/node_modules/a/i.js": ""})
	w.Workdir = "web"
	noted, err := Note(w, []string{"PATH=" + w.Root + "/.venv/bin:/usr/bin::node_modules/.bin:" + w.Root + "2/bin"})
	want := events.Dependencies{Path: []string{".venv/bin", "web/node_modules/.bin"}, Installs: []events.Install{{
		Command: "cd ./web && npm ci --no-audit --no-fund", Inputs: []string{"web/package-lock.json", "web/package.json"}, Folders: []string{"web/node_modules"},
	}}}
	if diff := cmp.Diff(want, noted); err != nil || diff != "" {
		t.Fatal(err, diff)
	}
	again := workspace(t, nil, files{".venv/pyvenv.cfg": ""}).Root
	got := Activate([]string{"PATH=/bin", "VIRTUAL_ENV=/other"}, again, noted)
	if want := []string{"PATH=" + again + "/.venv/bin:" + again + "/web/node_modules/.bin:/bin", "VIRTUAL_ENV=" + again + "/.venv"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestSuggestStartsInTheWorkdir(t *testing.T) {
	store := sourcetest.New()
	tree := store.Tree(files{"package.json": `{"workspaces": ["p/*"]}`, "yarn.lock": "", "p/a/package.json": `{"dependencies": {"a": "1"}}`})
	if got := Suggest(Workspace{Store: store, Source: tree, Workdir: "p/a"}); got != "cd ../.. && yarn install --frozen-lockfile" {
		t.Errorf("got %q", got)
	}
	if got := Suggest(Workspace{Store: store, Source: store.Tree(files{"go.mod": ""}), Workdir: "."}); got != "" {
		t.Errorf("got %q", got)
	}
}
