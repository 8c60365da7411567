package hooks

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tailscale/hujson"

	"github.com/autocode/autocode/engine/internal/agent"
	"github.com/autocode/autocode/engine/internal/host/caller"
)

const binary = "/opt/my tools/autocode"

func write(t testing.TB, path, text string, mode os.FileMode) {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text), mode); err != nil {
		t.Fatal(err)
	}
}

func read(path string) string {
	text, _ := os.ReadFile(path)
	return string(text)
}

// claudeSettings makes a home whose settings for Claude Code are text.
func claudeSettings(t testing.TB, text string) (path string, env []string) {
	home := t.TempDir()
	path = filepath.Join(home, ".claude", "settings.json")
	write(t, path, text, 0o640)
	return path, []string{"HOME=" + home}
}

func isInstalled(name string, env []string) bool {
	format, _, text, _ := load(name, env)
	_, complete, _, _ := callsIn(name, format, text)
	return complete
}

func install(t *testing.T, name, binary string, env []string) Installed {
	t.Helper()
	installed, err := Install(name, binary, env)
	if err != nil || !isInstalled(name, env) {
		t.Fatalf("%s was not installed: %v", name, err)
	}
	return installed
}

var usersSettings = []string{
	"{}\n",
	`{"model":"opus","hooks":{"Stop":[{"hooks":[{"type":"command","command":"say done"}]}]}}`,
	"{\n    \"z\": 1.50,\n    \"a\": \"\\u00e9 <&>\"\n}\n",
	"\uFEFF{\r\n\t\"model\": \"opus\" // the best\r\n}\r\n",
	"// Mine.\n{\n  \"hooks\": {\n    // Loud.\n    \"Stop\": [\n      {\"hooks\": [{\"command\": \"autocode mark\"}]}, // last\n    ],\n  }, /* end */\n}",
	"{\n  \"hooks\": {\n    // None yet.\n  },\n  \"other\": {\"hooks\": []}\n}\n",
	"{\"a\": 1 // on one line\n}",
	"{\n  \"hooks\": {\"Stop\": 7},\n  \"hooks\": {\"Notification\": [null, {\"hooks\": 1}]}\n}",
}

func TestRemoveGivesBackTheUsersBytes(t *testing.T) {
	for _, own := range usersSettings {
		path, env := claudeSettings(t, own)
		if isInstalled("claude", env) || !install(t, "claude", "/old/autocode", env).Changed || !install(t, "claude", binary, env).Changed {
			t.Errorf("a change went unreported in %q", own)
		}
		once := read(path)
		if install(t, "claude", binary, env).Changed || read(path) != once || strings.Contains(once, "/old/") {
			t.Errorf("twice is not the same as once:\n%s", read(path))
		}
		if json.Valid([]byte(own)) && !json.Valid([]byte(once)) || strings.Contains(own, "\r") && strings.Count(once, "\r\n") != strings.Count(once, "\n") {
			t.Errorf("%q lost its style:\n%s", own, once)
		}
		if _, err := Remove("claude", env); err != nil || read(path) != own || isInstalled("claude", env) {
			t.Errorf("got %q and %v, want %q", read(path), err, own)
		}
	}
}

// Codex ties its trust to a hash of each handler, so these bytes must never change.
func TestWhatCodexTrusts(t *testing.T) {
	installed := install(t, "codex", binary, []string{"HOME=" + t.TempDir()})
	event := func(name, timeout string) string {
		return "\n    \"" + name + "\": [\n" + `      {"hooks": [{"type": "command", "command": "test -x '/opt/my tools/autocode' &&` +
			` '/opt/my tools/autocode' hook codex >/dev/null 2>&1 || env autocode hook codex >/dev/null 2>&1 || cat >/dev/null 2>&1 || true", "timeout": ` + timeout + "}]}\n    ]"
	}
	events := []string{event("UserPromptSubmit", "60"), event("PreToolUse", "60"), event("PostToolUse", "60"), event("Stop", "60"), event("Interrupt", "3"), event("SessionEnd", "3")}
	if want := "{\n  \"hooks\": {" + strings.Join(events, ",") + "\n  }\n}\n"; read(installed.File) != want || !strings.Contains(installed.Advice, "trust") {
		t.Errorf("got %+v and\n%s", installed, read(installed.File))
	}
}

func TestTheUsersLaterEditsStay(t *testing.T) {
	path, env := claudeSettings(t, "{}")
	install(t, "claude", binary, env)
	edited := strings.Replace(read(path), `"timeout": 60}`, `"timeout": 5}, {"command": "mine"}`, 1)
	edited = strings.Replace(edited, "{", `{"disableAllHooks": true,`, 1)
	write(t, path, edited, 0o600)
	if installed := install(t, "claude", binary, env); installed.Changed || !strings.Contains(installed.Advice, "remove disableAllHooks from") {
		t.Errorf("got %+v", installed)
	}
	want := `{"disableAllHooks":true,"hooks":{"UserPromptSubmit":[{"hooks":[{"command":"mine"}]}]}}`
	if _, err := Remove("claude", env); err != nil || strings.Join(strings.Fields(read(path)), "") != want {
		t.Errorf("got %s and %v", read(path), err)
	}
}

func TestWhatCannotBeReadIsLeftAlone(t *testing.T) {
	for _, text := range []string{`{"model": `, `[]`, `{"hooks": []}`, `{"hooks": {"Stop": {}}}`, "{\x00}\x00"} {
		path, env := claudeSettings(t, text)
		if _, err := Install("claude", binary, env); err == nil || !strings.Contains(err.Error(), path) || read(path) != text {
			t.Errorf("%q: got %v and %q", text, err, read(path))
		}
		if _, err := Remove("claude", env); err != nil || read(path) != text {
			t.Errorf("%q has no hook of ours, yet got %v and %q", text, err, read(path))
		}
	}
	home := t.TempDir()
	plugin := filepath.Join(home, ".config/opencode/plugins/autocode-hook.js")
	write(t, plugin, "// Mine.", 0o600)
	for name, env := range map[string][]string{"opencode": {"HOME=" + home}, "claude": nil, "unknown": {"HOME=" + home}} {
		_, err := Install(name, binary, env)
		if _, _ = Remove(name, env); err == nil || read(plugin) != "// Mine." {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestAReadOnlyFileIsLeftAlone(t *testing.T) {
	home := t.TempDir()
	path := filepath.Join(home, "settings.json")
	write(t, path, "{}", 0o444)
	if _, err := Install("claude", binary, []string{"CLAUDE_CONFIG_DIR=" + home}); err == nil || !strings.Contains(err.Error(), path+" is read-only") || read(path) != "{}" {
		t.Errorf("got %v and %q", err, read(path))
	}
}

func TestLinksAndModesStay(t *testing.T) {
	for _, exists := range []bool{true, false} {
		home := t.TempDir()
		target, link, mode := filepath.Join(home, "dotfiles/claude.json"), filepath.Join(home, "settings.json"), os.FileMode(0o600)
		if exists {
			mode = 0o640
			write(t, target, "{}", mode)
		}
		if err := os.Symlink("dotfiles/claude.json", link); err != nil {
			t.Fatal(err)
		}
		install(t, "claude", binary, []string{"CLAUDE_CONFIG_DIR=" + home})
		_, notLink := os.Readlink(link)
		if info, err := os.Stat(target); err != nil || notLink != nil || info.Mode() != mode || !strings.Contains(read(target), "hook claude") {
			t.Errorf("got %v, %v and %v", info, err, notLink)
		}
	}
}

func TestEachAgentsFolder(t *testing.T) {
	home, moved := t.TempDir(), t.TempDir()
	plain := []string{"HOME=" + home, "PATH=" + moved}
	write(t, filepath.Join(moved, "gemini"), "", 0o700)
	write(t, filepath.Join(moved, "codex"), "", 0o600)
	write(t, filepath.Join(home, ".claude/history"), "", 0o600)
	if got := Found(plain); !slices.Equal(got, []string{"claude", "gemini"}) {
		t.Errorf("found %v", got)
	}
	places := map[string][3]string{
		"claude":   {".claude/settings.json", "CLAUDE_CONFIG_DIR", "settings.json"},
		"codex":    {".codex/hooks.json", "CODEX_HOME", "hooks.json"},
		"opencode": {".config/opencode/plugins/autocode-hook.js", "XDG_CONFIG_HOME", "opencode/plugins/autocode-hook.js"},
		"gemini":   {".gemini/settings.json", "GEMINI_CLI_HOME", ".gemini/settings.json"},
		"copilot":  {".copilot/hooks/autocode.json", "COPILOT_HOME", "hooks/autocode.json"},
		"qwen":     {".qwen/settings.json", "QWEN_HOME", "settings.json"},
		"cursor":   {".cursor/hooks.json", "HOME", ".cursor/hooks.json"},
	}
	for _, each := range agent.All() {
		place := places[each.Name]
		for want, env := range map[string][]string{home + "/" + place[0]: plain, moved + "/" + place[2]: {"HOME=" + home, place[1] + "=" + moved}} {
			if got := install(t, each.Name, binary, env); got.File != want || !strings.Contains(read(want), "hook "+each.Name) {
				t.Errorf("got %+v, want %s", got, want)
			}
			if _, err := Remove(each.Name, env); err != nil || strings.Contains(read(want), "autocode") {
				t.Errorf("%s stayed: %v", want, err)
			}
		}
	}
}

func TestTheCommandNeverTroublesTheAgent(t *testing.T) {
	const works, older, panics = `echo "$0 $* $(wc -c)" >>"$LOG"; echo noise`, `echo unknown command >&2; exit 2`, `cat; echo panic >&2; exit 2`
	for _, c := range []struct{ named, onPath, ran string }{
		{works, works, "it's here"}, {"", works, "bin"}, {older, works, "bin"}, {older, older, ""}, {panics, "", ""}, {"", "", ""},
	} {
		dir := t.TempDir()
		for folder, script := range map[string]string{"it's here": c.named, "bin": c.onPath} {
			if script != "" {
				write(t, filepath.Join(dir, folder, "autocode"), "#!/bin/sh\n"+script, 0o700)
			}
		}
		cmd := exec.Command("/bin/sh", "-c", command("claude", dir+"/it's here/autocode"))
		var output strings.Builder
		cmd.Env, cmd.Stdout, cmd.Stderr = []string{"PATH=" + dir + "/bin:/usr/bin:/bin", "LOG=" + dir + "/log"}, &output, &output
		input, _ := cmd.StdinPipe()
		if err := cmd.Start(); err != nil {
			t.Fatal(err)
		}
		_, unread := input.Write(make([]byte, 300_000))
		input.Close()
		want := ""
		if c.ran != "" {
			want = dir + "/" + c.ran + "/autocode hook claude 300000"
		}
		if err := cmd.Wait(); err != nil || unread != nil || output.Len() > 0 || strings.Join(strings.Fields(read(dir+"/log")), " ") != want {
			t.Errorf("%+v: got %v, %v, %q and the log %q", c, err, unread, &output, read(dir+"/log"))
		}
	}
}

func stopHook(group string) string { return `{"hooks": {"Stop": [` + group + `]}}` }

func handlerOf(line string) string {
	return `{"type": "command", "command": ` + string(quote(line)) + `}`
}

func TestAHookThatIsThereAlreadyIsTakenOver(t *testing.T) {
	for _, group := range []string{
		`{"hooks": [` + handlerOf("autocode hook claude") + `]}`,
		`{"hooks": [` + handlerOf(`"$HOME/go/bin/autocode" hook mine 2>/dev/null || true`) + `, ` + handlerOf(command("claude", "/old/ac")) + `]}`,
		`{"hooks": [` + handlerOf(command("codex", binary)) + `]}`,
		`{"hooks": [` + handlerOf("timeout -k 1 5 autocode hook claude") + `]}`,
		`{"hooks": [` + handlerOf("env TZ=UTC autocode hook claude") + `]}`,
		`{"hooks": [{"type": "command", "command": "/my tools/autocode", "args": ["hook", "claude"]}]}`,
		// The agent runs these only for some calls, without waiting, or never.
		`{"matcher": "Bash", "hooks": [` + handlerOf("autocode hook claude") + `]}`,
		`{"hooks": [{"type": "command", "command": "autocode hook claude", "if": "Bash(git *)"}]}`,
		`{"hooks": [{"type": "command", "command": "autocode hook claude", "async": true}]}`,
		`{"hooks": [{"command": "autocode hook claude"}]}`,
		handlerOf("autocode hook claude"),
	} {
		path, env := claudeSettings(t, stopHook(group))
		install(t, "claude", binary, env)
		plain := `{"hooks": [` + strings.TrimSuffix(handlerOf(command("claude", binary)), "}")
		if got := read(path); strings.Count(got, `"command":`) != 7 || strings.Count(got, plain+"}")+strings.Count(got, plain+`, "timeout"`) != 7 {
			t.Errorf("%s became %s", group, got)
		}
		path, env = claudeSettings(t, stopHook(group))
		if removed, err := Remove("claude", env); !removed || err != nil || read(path) != "{}" {
			t.Errorf("%s left %s (%v)", group, read(path), err)
		}
	}
}

func TestACommandThatAlsoDoesSomethingElseStays(t *testing.T) {
	own := stopHook(`{"hooks": [` + handlerOf("tee -a log | autocode hook claude") + `, ` + handlerOf("other hook claude") + `, ` + handlerOf("timeout 5 docker exec box autocode hook claude") + `]}`)
	path, env := claudeSettings(t, own)
	if install(t, "claude", binary, env); strings.Count(read(path), command("claude", binary)) != 6 {
		t.Errorf("Stop is hooked twice in %s", read(path))
	}
	if _, err := Remove("claude", env); err == nil || !strings.Contains(err.Error(), path) || read(path) != own {
		t.Errorf("got %v and %s", err, read(path))
	}
}

func TestCursorListsItsHandlersWithNoGroups(t *testing.T) {
	home := t.TempDir()
	path, env := filepath.Join(home, ".cursor/hooks.json"), []string{"HOME=" + home}
	write(t, path, `{"hooks": {"stop": [{"command": "./mine.sh"}]}}`, 0o600)
	install(t, "cursor", binary, env)
	var got struct {
		Version int
		Hooks   map[string][]struct{ Command string }
	}
	if err := json.Unmarshal([]byte(read(path)), &got); err != nil || got.Version != 1 || len(got.Hooks) != 7 ||
		!slices.Equal(got.Hooks["stop"], []struct{ Command string }{{"./mine.sh"}, {command("cursor", binary)}}) {
		t.Errorf("got %s", read(path))
	}
}

func TestExamine(t *testing.T) {
	for _, c := range []struct {
		name, file, old, changed string
		health                   caller.Health
		detail                   string
	}{
		{"claude", "", "", "", caller.Healthy, ""},
		{"opencode", "", "", "", caller.Healthy, ""},
		{"claude", ".claude/settings.json", "/autocode", "/gone/autocode", caller.Broken, "gone/autocode, which is not there"},
		{"copilot", ".copilot/hooks/autocode.json", "/autocode", "/gone/autocode", caller.Broken, "which is not there"},
		{"claude", ".claude/settings.json", `"hooks": {`, `"disableAllHooks": true, "hooks": {`, caller.Broken, "remove disableAllHooks"},
		{"claude", "project/.claude/settings.local.json", "", `{"disableAllHooks": true}`, caller.Broken, "settings.local.json"},
		{"codex", ".codex/config.toml", "", "[features]\nhooks = false\n", caller.Broken, "remove features.hooks"},
		{"codex", ".codex/config.toml", "", "features.hooks = true\n", caller.Healthy, ""},
		{"codex", ".codex/config.toml", "", "[hooks.state.'HOME/.codex/hooks.json:pre_tool_use:0:0']\nenabled = false\n", caller.Broken, "PreToolUse hook is turned off"},
		{"codex", ".codex/config.toml", "", "[hooks.state.'HOME/.codex/hooks.json:pre_tool_use:1:0']\nenabled = false\n", caller.Healthy, ""},
		{"gemini", "project/.gemini/settings.json", "", `{"hooksConfig": {"disabled": ["mine", "` + command("gemini", "HOME/autocode") + `"]}}`, caller.Broken, "turned off"},
		{"gemini", "project/.gemini/settings.json", "", `{"hooksConfig": {"disabled": ["mine"]}}`, caller.Healthy, ""},
		{"copilot", "project/.github/copilot/settings.json", "", `{"disableAllHooks": true}`, caller.Broken, "remove disableAllHooks"},
		{"claude", ".claude/settings.json", `"hooks": {`, `/* mine */ "hooks": {`, caller.Broken, "a comment"},
		{"gemini", ".gemini/settings.json", `"hooks": {`, `/* mine */ "hooks": {`, caller.Healthy, ""},
		{"gemini", ".gemini/settings.json", "}]}", "}]},", caller.Broken, "a trailing comma"},
		{"claude", ".claude/settings.json", `"hooks": {`, `"hooks" {`, caller.Broken, "cannot be read"},
		{"claude", ".claude/settings.json", `"Stop"`, `"Other"`, caller.Absent, "not installed"},
		{"claude", ".claude/settings.json", `"timeout"`, `"async": true, "timeout"`, caller.Absent, "not installed"},
		{"codex", ".codex/hooks.json", "hook codex", "hook claude", caller.Doubtful, "another agent"},
		{"opencode", ".config/opencode/plugins/autocode-hook.js", "copies", "older", caller.Doubtful, "out of date"},
	} {
		home := t.TempDir()
		env, file := []string{"HOME=" + home}, filepath.Join(home, c.file)
		write(t, filepath.Join(home, "autocode"), "", 0o700)
		if install(t, c.name, filepath.Join(home, "autocode"), env); c.file != "" {
			write(t, file, strings.ReplaceAll(read(file), c.old, strings.ReplaceAll(c.changed, "HOME", home)), 0o600)
		}
		if health, detail := Examine(c.name, filepath.Join(home, "project"), env); health != c.health || !strings.Contains(detail, c.detail) {
			t.Errorf("%+v: got %s: %s", c, health, detail)
		}
	}
}

func TestTheSkillNeverReplacesTheUsers(t *testing.T) {
	env := []string{"HOME=" + t.TempDir()}
	path, err := InstallSkill("claude", binary, env)
	if err != nil || !strings.Contains(read(path), "`'"+binary+"' log`") {
		t.Fatalf("got %v and %s", err, read(path))
	}
	if err := RemoveSkill("claude", env); err != nil || read(path) != "" {
		t.Errorf("it stayed: %v", err)
	}
	write(t, path, "Mine.", 0o600)
	if _, err := InstallSkill("claude", binary, env); err == nil || RemoveSkill("claude", env) != nil || read(path) != "Mine." {
		t.Errorf("got %v and %s", err, read(path))
	}
}

func FuzzSettings(f *testing.F) {
	for _, text := range usersSettings {
		f.Add(text)
	}
	claude, _ := agent.Named("claude")
	f.Fuzz(func(t *testing.T, text string) {
		settings, err := parseSettings([]byte(text))
		if err != nil || strings.Contains(text, "autocode hook") || settings.install(command("claude", binary), claude.Hooks) != nil {
			return
		}
		again, err := parseSettings(settings.bytes())
		if err != nil || again.ourHandlers("Stop", false) == nil {
			t.Fatalf("installed as %q: %v", settings.bytes(), err)
		}
		again.remove(nil)
		if _, err := hujson.Parse(again.root.Pack()); err != nil || strings.Contains(string(again.bytes()), "autocode hook") {
			t.Errorf("removed as %q: %v", again.bytes(), err)
		}
	})
}
