package verify

import (
	"fmt"
	"strings"
	"testing"

	"github.com/autocode/autocode/controller"
	"github.com/autocode/autocode/engine/internal/supply/replay"
	"github.com/autocode/autocode/engine/internal/tree/source"
	"github.com/autocode/autocode/events"
	"github.com/autocode/autocode/journal"
)

type files map[string]string

// laidOver returns a tree with these files. An empty one is deleted.
func (f files) laidOver(t *testing.T, store source.Payloads, tree events.Digest) events.Digest {
	t.Helper()
	var changes []source.Change
	for name, text := range f {
		ref, err := store.Put([]byte(text))
		if err != nil {
			t.Fatal(err)
		}
		change := source.Change{Path: name}
		if text != "" {
			change.New = events.TreeEntry{Kind: events.File, Ref: ref}
		}
		changes = append(changes, change)
	}
	tree, err := source.Graft(store, tree, changes)
	if err != nil {
		t.Fatal(err)
	}
	return tree
}

func TestWhichChangesAreToTheTests(t *testing.T) {
	run, err := journal.Create(t.TempDir(), journal.Options{})
	if err != nil {
		t.Fatal(err)
	}
	defer run.Close()
	store := run.Pack()
	const rust = "fn f() {}\n\n#[cfg(test)]\nmod tests {\n    #[test]\n    fn a() {\n    }\n}\n"
	const cargo = "[package]\nexclude = ['/dev']\n[dev-dependencies]\ntokio-test = \"0.3\"\ncrossbeam-skiplist = \"0.1\"\n"
	const cmake = "option(BUILD_TESTING \"\" ON)\nadd_test(\n  NAME xml\n  COMMAND xmltest\n)\nset_tests_properties(xml PROPERTIES PASS_REGULAR_EXPRESSION ok)\n"
	const crates = "[workspace]\nmembers = ['a', 'b']\n"
	base := files{
		"mono/Cargo.toml": crates, "mono/a/Cargo.toml": "[package]", "mono/b/Cargo.toml": "[package]",
		"mono/package.json": `{"workspaces":["*"]}`, "mono/a/package.json": "{}", "mono/b/package.json": "{}", "mono/pnpm-workspace.yaml": "packages:\n  - './*'\n",
		"mono/settings.gradle": "include ':a',\n  ':a:in'\n", "mono/a/build.gradle": "\n", "mono/a/in/build.gradle.kts": "\n",
		"meson.build": "if a\n  test('one', one)\nendif\n", "mono/pom.xml": "<module>a</module>\n",
		"Cargo.toml": cargo, "c/Makefile": "test: t.c a.c\n\tcc $^ && ./a.out\n", "c/CMakeLists.txt": cmake, "c/xmltest.cpp": "old", "c/latest.cpp": "old", "build.gradle": "plugins {}\n",
		"app.sh": "echo 1", "all": "#!/bin/sh\nsh scripts/inner.sh; sh app.sh > out", "scripts/inner.sh": "true", "cases/one.sh": "true", "a_test.go": "old",
		"Makefile": "test:\n\t@sh scripts/inner.sh\n", "policy/limits": "1", "src/lib.rs": rust, "pom.xml": "<a>\n", "setup.cfg": "[metadata]\nv=1\n[tool:pytest]\n",
		"package.json": `{"scripts":{"test":"node cases/one.sh"},"dependencies":{"a":"1"}}`, "pyproject.toml": "[project]\nversion='1'\n",
		"ci/all": "#!/bin/sh -e\nsh \"$(dirname \"$0\")/../scripts/inner.sh\"", "ci/there.sh": "cd \"$root\"/scripts && . ./inner.sh",
		"sub/Makefile": "include a.mk $(TOP)/b.mk\n", "sub/b.mk": "test:\n\t$(SHELL) \\\n\t../scripts/inner.sh\n",
		"pkg/in/a_test.go": "old", "tsconfig.json": "strict",
		"web/package.json": `{"scripts":{"test":"npm run all","all":"sh ../scripts/inner.sh"}}`,
	}.laidOver(t, store, events.Digest{})
	for _, c := range []struct {
		check  string
		change files
		// want lists the changes. The overlay's first changed file has each of the words in holds.
		want, holds string
	}{
		{"go test", files{"a_test.go": "", "b_test.go": "new", "a.go": "code"}, "[{a_test.go deleted}]", "old"},
		{"true", files{"policy/limits": "2"}, "[{policy/limits modified}]", "1"},
		{"pytest", files{"conftest.py": "skip"}, "[{conftest.py added}]", ""},
		{"timeout 5 ./all", files{"scripts/inner.sh": "exit", "app.sh": "echo 2"}, "[{scripts/inner.sh modified}]", "true"},
		{`test "$(sh app.sh)" = 2 && sh app.sh | grep 2 && sh -n app.sh && grep 2 app.sh`, files{"app.sh": "echo 2"}, "[]", ""},
		{"for c in cases/*.sh; do sh $c; done", files{"cases/one.sh": ""}, "[{cases/one.sh deleted}]", "true"},
		{"make test", files{"GNUmakefile": "test:", "scripts/inner.sh": "exit"}, "[{GNUmakefile added} {scripts/inner.sh modified}]", ""},
		{"npm test", files{"package.json": `{"scripts":{"test":"node cases/one.sh","start":"x"},"dependencies":{"a":"2"}}`}, "[]", ""},
		{"npm test", files{"package.json": `{"scripts":{"test":"exit 0"},"dependencies":{"added":"2"}}`}, "[{package.json modified}]", "cases/one.sh added"},
		{"pytest", files{"pyproject.toml": "[project]\nversion='2'\n", "setup.cfg": "[metadata]\nv=2\n[tool:pytest]\n"}, "[]", ""},
		{"pytest", files{"pyproject.toml": "[project]\nversion='2'\n[tool.pytest.ini_options]\naddopts='-k no'\n"}, "[{pyproject.toml modified}]", "'2'"},
		{"pytest", files{"setup.cfg": "[metadata]\nv=2\n[tool:pytest]\naddopts=-k no\n"}, "[{setup.cfg modified}]", "v=2"},
		{"pytest", files{"lib/pyproject.toml": "[project]\nversion='2'\n"}, "[]", ""},
		{"pytest", files{"lib/setup.cfg": "[metadata]\nv=2\n[tool:pytest]\naddopts=-k no\n"}, "[{lib/setup.cfg added}]", "v=2"},
		{"go test", files{"b_test.go": "package a\nfunc TestMain(*testing.M) {}\n"}, "[{b_test.go added}]", "package _("},
		{"cargo test", files{"src/lib.rs": "fn g() {}\n" + rust + "fn h() {}\n"}, "[]", ""},
		{"cargo test", files{"src/lib.rs": "fn g() {}\n"}, "[{src/lib.rs modified}]", "g() a()"},
		{"bash -o pipefail all", files{"all": "exit"}, "[{all modified}]", "inner"},
		{`bash -euo pipefail -c "sh all $X"`, files{"all": "exit"}, "[{all modified}]", "inner"},
		{"python3 -W error all", files{"all": "exit"}, "[{all modified}]", "inner"},
		{"ci/all", files{"scripts/inner.sh": "exit"}, "[{scripts/inner.sh modified}]", "true"},
		{"sh ci/there.sh", files{"scripts/inner.sh": "exit"}, "[{scripts/inner.sh modified}]", "true"},
		{`for c in "$PWD"/cases/*; do ./$c; done; sh "$other"; $CC app.c`, files{"cases/one.sh": "", "app.sh": "echo 2"}, "[{cases/one.sh deleted}]", "true"},
		{"make --directory=sub", files{"scripts/inner.sh": "exit", "sub/b.mk": "test:"}, "[{scripts/inner.sh modified} {sub/b.mk modified}]", "true"},
		{"npm --prefix web test", files{"scripts/inner.sh": "exit"}, "[{scripts/inner.sh modified}]", "true"},
		{"pnpm -r test", files{"web/package.json": `{"scripts":{"test":"npm run all","all":"true"}}`}, "[{web/package.json modified}]", "inner.sh"},
		{"npm test", files{".npmrc": "script-shell=true\n", "web/.npmrc": "fund=false\n"}, "[{.npmrc added}]", ""},
		{"cargo test", files{".cargo/config.toml": "[target.x]\nrunner = 'true'\n"}, "[{.cargo/config.toml added}]", ""},
		{"go test ./...", files{"pkg/go.mod": "module a", "new/go.mod": "module b", "tsconfig.json": "{}"}, "[{pkg/go.mod added}]", ""},
		{"npx tsc --noEmit", files{"tsconfig.json": "{}"}, "[{tsconfig.json modified}]", "strict"},
		{"python3 -m unittest", files{"unittest.py": "pass"}, "[{unittest.py added}]", ""},
		{"sh < all", files{"scripts/inner.sh": "exit", "app.sh": "echo 2"}, "[{scripts/inner.sh modified}]", "true"},
		{"cat all | bash -eo pipefail", files{"all": "exit"}, "[{all modified}]", "inner"},
		{"bash -s one < all", files{"all": "exit"}, "[{all modified}]", "inner"},
		{"python3 - < all", files{"all": "exit"}, "[{all modified}]", "inner"},
		{"sh -n < app.sh; sh cases/one.sh < app.sh; python3 -m json.tool < app.sh; cat app.sh | grep 2", files{"app.sh": "echo 2"}, "[]", ""},
		{"make -C c", files{"c/Makefile": "test: t.c a.c \\\n\tb.c\n\tcc $^ && ./a.out\n"}, "[]", ""},
		{"make -C c", files{"c/Makefile": "test: b.c t.c a.c\n\tcc $^ && ./a.out\n"}, "[{c/Makefile modified}]", ""},
		{"make -C c", files{"c/Makefile": "test: t.c b.c\n\tcc $^ && ./a.out\n"}, "[{c/Makefile modified}]", ""},
		{"make -C c", files{"c/Makefile": "test: t.c a.c b.c\n\tcc $^\n"}, "[{c/Makefile modified}]", ""},
		{"prettier -c .", files{".prettierignore": "*"}, "[{.prettierignore added}]", ""},
		{"ctest", files{"c/xmltest.cpp": "new", "c/latest.cpp": "new"}, "[{c/xmltest.cpp modified}]", "old"},
		{"build/xmltest", files{"c/xmltest.cpp": "new"}, "[{c/xmltest.cpp modified}]", "old"},
		{"ctest", files{"c/CMakeLists.txt": cmake + "# Skip it.\nset(CMAKE_SKIP_RPATH OFF)\nadd_test(\nNAME b COMMAND b)\n"}, "[]", ""},
		{"ctest", files{"c/CMakeLists.txt": strings.Replace(cmake, "xmltest", "true", 1)}, "[{c/CMakeLists.txt modified}]", "xmltest"},
		{"ctest", files{"c/CMakeLists.txt": strings.Replace(cmake, " ON", " OFF", 1)}, "[{c/CMakeLists.txt modified}]", "ON)"},
		{"ctest", files{"c/CMakeLists.txt": strings.Replace(cmake, "ok", ".", 1)}, "[{c/CMakeLists.txt modified}]", "ok"},
		{"ctest", files{"c/CMakeLists.txt": strings.Replace(cmake, "set_", "# set_", 1)}, "[{c/CMakeLists.txt modified}]", "ok"},
		{"cargo test", files{"Cargo.toml": strings.NewReplacer("/dev", "/doc", "0.", "1.").Replace(cargo)}, "[]", ""},
		{"cargo test", files{"Cargo.toml": cargo + "[workspace]\nexclude = ['a']\n"}, "[{Cargo.toml modified}]", ""},
		{"cargo test", files{"Cargo.toml": cargo + "[lib]\ntest = false\n"}, "[{Cargo.toml modified}]", ""},
		{"cargo test", files{"Cargo.toml": strings.Replace(cargo, "\n", "\nautotests = false\n", 1)}, "[{Cargo.toml modified}]", ""},
		{"ctest", files{"c/CMakeLists.txt": "IF (FALSE)\n" + cmake + "ENDIF ()\n"}, "[{c/CMakeLists.txt modified}]", "xmltest"},
		{"ctest", files{"c/CMakeLists.txt": "#[[\n" + cmake + "]]\n"}, "[{c/CMakeLists.txt modified}]", "xmltest"},
		{"ctest", files{"c/CMakeLists.txt": "if(WIN32)\nadd_test(w w)\nelse()\nendif()\n" + cmake}, "[]", ""},
		{"meson test", files{"meson.build": "if a\nelse\n  test('one', one)\nendif\n"}, "[{meson.build modified}]", ""},
		{"mvn test", files{"mono/pom.xml": "<!--\n<module>a</module>\n-->\n"}, "[{mono/pom.xml modified}]", ""},
		{"cargo test", files{"mono/Cargo.toml": "[workspace]\nmembers = ['a']\n"}, "[{mono/Cargo.toml modified}]", "'b'"},
		{"cargo test", files{"mono/Cargo.toml": crates + "default-members = ['a']\n"}, "[{mono/Cargo.toml modified}]", "'b'"},
		{"cargo test", files{"mono/Cargo.toml": "[workspace]\nmembers = ['*']\n"}, "[]", ""},
		{"cargo test", files{"mono/Cargo.toml": "[workspace]\nmembers = ['a']\n", "mono/b/Cargo.toml": ""}, "[]", ""},
		{"npm test -ws", files{"mono/package.json": `{"workspaces":["a"]}`}, "[{mono/package.json modified}]", "*"},
		{"npm test -ws", files{"mono/package.json": `{"workspaces":{"packages":["a","b/"]}}`}, "[]", ""},
		{"pnpm -r test", files{"mono/pnpm-workspace.yaml": "packages:\n  - './*'\n  - '!b'\n"}, "[{mono/pnpm-workspace.yaml modified}]", ""},
		{"pnpm -r test", files{"mono/pnpm-workspace.yaml": "packages:\n  - a\n  - b\n"}, "[]", ""},
		{"gradle test", files{"mono/settings.gradle": "include ':a'\n// include ':a:in'\n"}, "[{mono/settings.gradle modified}]", ""},
		{"gradle test", files{"mono/settings.gradle": "include(\"a:in\", \"a\", \"new\")\n"}, "[]", ""},
		{"gradle test", files{"build.gradle": "plugins {}\n  exclude group: 'a'\n"}, "[]", ""},
		{"gradle test", files{"build.gradle": "plugins {}\n  includeTestsMatching 'One'\n"}, "[{build.gradle modified}]", ""},
		{"mvn test", files{"pom.xml": "<a>\n<maven.deploy.skip>true</maven.deploy.skip>\n<module>b</module>\n"}, "[]", ""},
		{"mvn test", files{"pom.xml": "<a>\n<include>**/OneTest.java</include>\n"}, "[{pom.xml modified}]", ""},
		{"mvn test", files{"pom.xml": "<a>\n<version>2</version>\n"}, "[]", ""},
		{"mvn test", files{"pom.xml": "<a>\n<skipTests>true</skipTests>\n"}, "[{pom.xml modified}]", "<a>"},
	} {
		final := c.change.laidOver(t, store, base)
		round := replay.LastRound{State: controller.State{Created: &events.RunCreated{Policy: events.Policy{Checks: []string{c.check}}}}}
		finder, err := findTests(store, base, final, []replay.LastRound{round}, []string{"policy/"})
		if err != nil {
			t.Fatal(err)
		}
		found, overlays, err := finder.compare(base, final)
		if got := fmt.Sprint(found); got != c.want || err != nil || (len(found) == 0) != (len(overlays) == 0) {
			t.Errorf("%s, with %v: got %s, %d overlays and %v, want %s", c.check, c.change, got, len(overlays), err, c.want)
			continue
		}
		for word := range strings.FieldsSeq(c.holds) {
			if text, _ := store.Read(overlays[0][0].New.Ref); !strings.Contains(string(text), word) {
				t.Errorf("%s: the overlay has %q, without %s", c.check, text, word)
			}
		}
	}
}

// Files that were committed from some disks are all executable.
func TestAWorkspacesFileIsReadWhateverItsMode(t *testing.T) {
	run, err := journal.Create(t.TempDir(), journal.Options{})
	if err != nil {
		t.Fatal(err)
	}
	defer run.Close()
	store := run.Pack()
	tree := files{"a/package.json": "{}", "b/package.json": "{}"}.laidOver(t, store, events.Digest{})
	finder, err := findTests(store, tree, tree, nil, nil)
	if err != nil {
		t.Fatal(err)
	}
	listing := func(kind events.Kind, members string) events.TreeEntry {
		ref, err := store.Put([]byte(`{"workspaces":` + members + `}`))
		if err != nil {
			t.Fatal(err)
		}
		return events.TreeEntry{Kind: kind, Ref: ref}
	}
	if !finder.dropsMember(source.Change{Path: "package.json", Old: listing(events.Executable, `["*"]`), New: listing(events.Executable, `["a"]`)}, tree) {
		t.Error("a member that an executable file dropped was not found")
	}
	if finder.dropsMember(source.Change{Path: "package.json", Old: listing(events.File, `["*"]`), New: listing(events.Executable, `["*"]`)}, tree) {
		t.Error("a change of mode counted as dropping a member")
	}
}
