package verify

import (
	"bytes"
	"encoding/json"
	"maps"
	"path"
	"reflect"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
)

// A restorer returns the later version of a file with its tests or test settings as they were before, or nil if those are the same.
type restorer func(before, after []byte) []byte

// restorerOf knows the files in which tests or their settings stand beside code or dependencies, which the change may need.
// Scripts are those of a manifest that the checks run.
func restorerOf(name string, scripts []string) restorer {
	switch base := path.Base(name); {
	case base == "package.json", base == "composer.json":
		return func(before, after []byte) []byte { return restoreManifest(before, after, scripts) }
	case base == "pyproject.toml":
		return restorePyproject
	case base == "setup.cfg":
		return restoreSections
	case choosesRunner(name):
		return restoreRunner
	case path.Ext(base) == ".rs":
		return restoreRustTests
	case slices.Contains(strings.Fields("Cargo.toml pom.xml build.gradle build.gradle.kts CMakeLists.txt meson.build mix.exs deno.json vite.config.js vite.config.ts"), base):
		return restoreIfAboutTests
	}
	return nil
}

// restorerOfNew knows the files that can switch the old tests off by being added.
func restorerOfNew(name string) restorer {
	switch base := path.Base(name); {
	case base == "pyproject.toml", base == "setup.cfg", choosesRunner(name):
		return restorerOf(name, nil)
	case strings.HasSuffix(base, "_test.go"):
		return restoreTestMain
	}
	return nil
}

// choosesRunner reports whether a file is a package manager's settings, which can put another program in the place of the tests.
func choosesRunner(name string) bool {
	return path.Base(name) == ".npmrc" || strings.HasSuffix("/"+strings.TrimSuffix(name, ".toml"), "/.cargo/config")
}

var runnerSetting = pattern(`(?m)^.*\b(script-shell|node-options|runner)"?\s*=.*$`)

func restoreRunner(before, after []byte) []byte {
	if slices.EqualFunc(runnerSetting().FindAll(before, -1), runnerSetting().FindAll(after, -1), bytes.Equal) {
		return nil
	}
	return append([]byte{}, before...)
}

var testMain = pattern(`(?m)^func TestMain\(`)

// restoreTestMain renames the function that decides whether a Go package's tests run at all.
func restoreTestMain(_, after []byte) []byte {
	return testMain().ReplaceAll(after, []byte("func _("))
}

// restoreKeys gives a table the values that another has at these keys, and reports whether that changed it.
func restoreKeys[T any](before, after map[string]T, keys []string) (changed bool) {
	for _, key := range keys {
		was, had := before[key]
		if reflect.DeepEqual(was, after[key]) {
			continue
		}
		if changed, after[key] = true, was; !had {
			delete(after, key)
		}
	}
	return changed
}

// checkScript matches the name of a manifest's script that is a check, or that runs with one.
var checkScript = pattern(`(?i)test|spec|check|lint|verify|validate|cover|e2e|unit|^ci\b`)

func restoreManifest(before, after []byte, run []string) []byte {
	was, now := map[string]any{}, map[string]any{}
	if json.Unmarshal(before, &was) != nil || len(after) > 0 && json.Unmarshal(after, &now) != nil || now == nil {
		return nil
	}
	changed := restoreKeys(was, now, strings.Fields("jest mocha ava tap c8 nyc vitest xo eslintConfig eslintIgnore standard tsd"))
	old, _ := was["scripts"].(map[string]any)
	scripts := map[string]any{}
	if current, ok := now["scripts"].(map[string]any); ok {
		scripts = current
	}
	names := slices.DeleteFunc(slices.Clone(run), func(name string) bool { return old[name] == nil })
	for _, name := range slices.Concat(slices.Collect(maps.Keys(old)), slices.Collect(maps.Keys(scripts))) {
		// A new script counts only if it runs before an old one without being asked for.
		if _, known := old[strings.TrimPrefix(name, "pre")]; checkScript().MatchString(name) && (known || old[name] != nil) {
			names = append(names, name)
		}
	}
	if restoreKeys(old, scripts, names) {
		changed, now["scripts"] = true, scripts
	}
	if !changed {
		return nil
	}
	restored, _ := json.MarshalIndent(now, "", "  ") // It came from JSON.
	return append(restored, '\n')
}

func restorePyproject(before, after []byte) []byte {
	was, now := map[string]any{}, map[string]any{}
	if toml.Unmarshal(before, &was) != nil || toml.Unmarshal(after, &now) != nil {
		return nil
	}
	old, _ := was["tool"].(map[string]any)
	tools := map[string]any{}
	if current, ok := now["tool"].(map[string]any); ok {
		tools = current
	}
	if now["tool"] = tools; !restoreKeys(old, tools, strings.Fields("pytest coverage tox nox mypy pyright ruff pylint")) {
		return nil
	}
	restored, _ := toml.Marshal(now) // It came from TOML.
	return restored
}

var testSection = pattern(`^\[(tool:pytest|coverage:|tox:|testenv|mypy|flake8)`)

func restoreSections(before, after []byte) []byte {
	split := func(text []byte) (tests, rest []byte) {
		inTests := false
		for line := range bytes.Lines(text) {
			if line[0] == '[' {
				inTests = testSection().Match(line)
			}
			if inTests {
				tests = append(tests, line...)
			} else {
				rest = append(rest, line...)
			}
		}
		return bytes.TrimSpace(tests), rest
	}
	was, _ := split(before)
	now, rest := split(after)
	if bytes.Equal(was, now) {
		return nil
	}
	return slices.Concat(rest, []byte("\n"), was, []byte("\n"))
}

// rustTests matches a module of tests at the top level of a file, as rustfmt lays it out, or the line that declares one.
var rustTests = pattern(`(?m)^#\[cfg\((all\()?test\b.*\n(#\[.*\n)*(pub )?mod \w+(;| \{\}| \{\r?\n(?s:.*?)^\})\r?$`)

func restoreRustTests(before, after []byte) []byte {
	was, now := rustTests().FindAll(before, -1), rustTests().FindAll(after, -1)
	if len(was) == 0 || slices.EqualFunc(was, now, bytes.Equal) {
		return nil
	}
	return slices.Concat(bytes.TrimRight(rustTests().ReplaceAll(after, nil), "\n"), []byte("\n\n"), bytes.Join(was, []byte("\n\n")), []byte("\n"))
}
