package config_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"

	"github.com/autocode/autocode/engine/internal/host/config"
	"github.com/autocode/autocode/engine/internal/host/environ"
	"github.com/autocode/autocode/events"
	"github.com/autocode/autocode/refusal"
)

func write(t *testing.T, path, content string) string {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(content), 0o666); err != nil {
		t.Fatal(err)
	}
	return path
}

func project(t *testing.T, content string) (config.File, error) {
	workspace := t.TempDir()
	write(t, filepath.Join(workspace, ".autocode", "config.toml"), content)
	return config.LoadProject(workspace)
}

func user(t *testing.T, content string) (config.File, error) {
	home := t.TempDir()
	write(t, filepath.Join(home, ".config", "autocode", "config.toml"), content)
	return config.LoadUser(func(name string) string { return environ.Get([]string{"HOME=" + home}, name) })
}

// savedForms returns text as editors on various systems save it.
func savedForms(text string) map[string]string {
	encode := func(order unicode.Endianness) string {
		encoded, _ := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(strings.ReplaceAll(text, "\n", "\r\n"))
		return encoded
	}
	return map[string]string{
		"plain": text, "BOM": "\uFEFF" + text, "CRLF": strings.ReplaceAll(text, "\n", "\r\n"), "CR": strings.ReplaceAll(text, "\n", "\r"),
		"UTF-16LE": encode(unicode.LittleEndian), "UTF-16BE": encode(unicode.BigEndian),
	}
}

func TestAFileReadsTheSameHoweverItWasSaved(t *testing.T) {
	const text = "check = 'grep -q café, menu'\nexclude = ['a', 'b']\ntimeout = '90s'\nprogressive = true\n[role.builder]\neffort = 'high'\n"
	want := config.Settings{
		Checks: []string{"grep -q café, menu"}, Exclude: []string{"a", "b"}, Timeout: 90 * time.Second, Progressive: new(true),
		Roles: []config.RoleChange{{Role: events.RoleBuilder, Key: "effort", Value: "high"}},
	}
	for form, content := range savedForms(text) {
		file, err := project(t, content)
		if diff := cmp.Diff(want, file.Settings); err != nil || diff != "" {
			t.Errorf("%s: %v\n%s", form, err, diff)
		}
		if got, err := config.ReadText(write(t, filepath.Join(t.TempDir(), "brief"), content)); err != nil || got != text {
			t.Errorf("%s as a brief: %q, %v", form, got, err)
		}
	}
}

func TestAFaultIsNamed(t *testing.T) {
	for _, c := range []struct {
		load          func(*testing.T, string) (config.File, error)
		content, want string
	}{
		{project, "max_builds = 3", `unknown key "max_builds"; did you mean "max-builds"?`},
		{project, "Checks = ['x']", `did you mean "check"?`},
		{project, "colour = 1", "use one of agent-network, check, check-timeout"},
		{project, "role = ['bilder.effort=high']", `unknown role "bilder"; did you mean "builder"?`},
		{project, "[role.builder]\nefort = 'high'", `did you mean "effort"?`},
		{project, "[role.builder]\neffort = 'most'", "low, medium, high, xhigh, max"},
		{project, "workflow = 'bugfx'", `did you mean "bugfix"?`},
		{project, "max-builds = 0", "max-builds: it must be a whole number from 1"},
		{project, "timeout = 60", `timeout: it must be a duration such as "90s"`},
		{project, "check = [1]", "check: it must be a list of strings"},
		{project, "model = 'a'\nprovider = “codex”", "line 2"},
		{project, "provider = “codex”", "curly quote"},
		{project, "model = 'caf\xe9'", "not UTF-8"},
		{project, "[providers.mine]\ncommand = ['x']", "only your own"},
		{user, "require-approver = ['a@example.invalid']", "belongs in the project's"},
		{user, "[providers.mine]\ncommand = 'python3 agent.py'", "a list of arguments"},
		{user, "[providers.mine]\ncomand = ['x']", `did you mean "command"?`},
		{user, "[providers.mine]", "needs a command"},
		{user, "[providers.terminal]\ncommand = ['x']", "is built in"},
		{user, "[provider.mine]\ncommand = ['x']", "[providers.NAME]"},
	} {
		if _, err := c.load(t, c.content); err == nil || !strings.Contains(err.Error(), c.want) || !strings.Contains(err.Error(), "config.toml") {
			t.Errorf("%q: got %v, want the file's name and %q", c.content, err, c.want)
		}
	}
}

func TestTextPastTheLimitIsRefused(t *testing.T) {
	path := write(t, filepath.Join(t.TempDir(), "brief"), strings.Repeat("x", events.MaxText+1))
	if _, err := config.ReadText(path); refusal.As(err) == nil || refusal.As(err).Reason != refusal.Limit {
		t.Errorf("got %v, want a limit refusal", err)
	}
}

func TestLaterLayersWin(t *testing.T) {
	builder := func(key, value string) []config.RoleChange {
		return []config.RoleChange{{Role: events.RoleBuilder, Key: key, Value: value}}
	}
	launch, err := config.Resolve(
		config.Settings{Provider: "a", Roles: builder("effort", "low"), MaxBuilds: 9, Setup: new("prepare"), Progressive: new(true)},
		config.Settings{Roles: builder("model", "own"), Checks: []string{"one"}, Exclude: []string{"kept"}},
		config.Settings{Model: "all", Roles: builder("provider", "b"), Checks: []string{"two"}, Setup: new(""), Progressive: new(false)},
	)
	if err != nil {
		t.Fatal(err)
	}
	want := events.Policy{
		Checks: []string{"two"}, Exclude: []string{"kept"}, MaxBuilds: 9, MaxPlanReviews: 2,
		Timeout: events.Duration(time.Hour), CheckTimeout: events.Duration(15 * time.Minute),
	}
	if diff := cmp.Diff(want, launch.Policy); diff != "" {
		t.Error(diff)
	}
	if got := launch.Roles[events.RoleBuilder].String() + ", " + launch.Roles[events.RolePlanner].String(); got != "b all low, a all" {
		t.Errorf("the Builder and the planner are %s", got)
	}
}
