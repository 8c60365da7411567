package modeltest

import (
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
)

const (
	// clisVariable names the directory that holds the CLIs, node and rg.
	clisVariable = "AUTOCODE_TEST_CLIS"

	dummyKey = "dummy-key-of-the-scripted-model"
)

// Model returns a model that the CLI accepts with [Server.Environment].
func Model(cli string) string {
	return map[string]string{
		"codex": "gpt-5.5", "claude": "claude-opus-4-7", "opencode": "scripted/scripted-model", "gemini": "gemini-2.5-pro",
		"copilot": "scripted-model", "qwen": "scripted-model",
	}[cli]
}

// Environment returns the whole environment in which a CLI talks only to the
// server, and writes its settings into home, which must be new.
func (s *Server) Environment(cli, home string) ([]string, error) {
	interfaces, err := net.Interfaces()
	if err != nil {
		return nil, err
	}
	if len(interfaces) != 1 || interfaces[0].Flags&net.FlagLoopback == 0 {
		return nil, errors.New("a real CLI may start only where loopback is the only interface; run .ci/real-clis")
	}
	clis := os.Getenv(clisVariable)
	if clis == "" {
		return nil, fmt.Errorf("$%s does not say where the CLIs are; run .ci/real-clis", clisVariable)
	}
	env := []string{"HOME=" + home, "PATH=" + clis + ":/usr/bin:/bin", "SCRIPTED_API_KEY=" + dummyKey}
	switch cli {
	case "codex":
		return env, writeSettings(filepath.Join(home, ".codex", "config.toml"), fmt.Sprintf(codexSettings, s.server.URL))
	case "gemini":
		// Without the last, Gemini starts itself a second time to get a larger heap.
		env = append(env, "GEMINI_API_KEY="+dummyKey, "GOOGLE_GEMINI_BASE_URL="+s.server.URL, "GEMINI_CLI_TRUST_WORKSPACE=true", "GEMINI_CLI_NO_RELAUNCH=true")
		return env, writeSettings(filepath.Join(home, ".gemini", "settings.json"), geminiSettings)
	case "claude":
		return append(env, "ANTHROPIC_API_KEY="+dummyKey, "ANTHROPIC_BASE_URL="+s.server.URL, "DISABLE_AUTOUPDATER=1", "DISABLE_TELEMETRY=1",
			"DISABLE_ERROR_REPORTING=1", "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1", "CLAUDE_CODE_DISABLE_OFFICIAL_MARKETPLACE_AUTOINSTALL=1"), nil
	case "copilot":
		return append(env, "COPILOT_OFFLINE=true", "COPILOT_AUTO_UPDATE=false", "COPILOT_PROVIDER_BASE_URL="+s.server.URL+"/copilot/v1",
			"COPILOT_PROVIDER_API_KEY="+dummyKey, "COPILOT_MODEL="+Model(cli)), nil
	case "qwen":
		env = append(env, "OPENAI_API_KEY="+dummyKey, "OPENAI_BASE_URL="+s.server.URL+"/qwen/v1", "OPENAI_MODEL="+Model(cli), "QWEN_CODE_NO_RELAUNCH=true")
		return env, writeSettings(filepath.Join(home, ".qwen", "settings.json"), qwenSettings)
	case "opencode":
		for _, feature := range []string{"AUTOUPDATE", "MODELS_FETCH", "DEFAULT_PLUGINS", "LSP_DOWNLOAD", "SHARE", "CLAUDE_CODE", "EXTERNAL_SKILLS"} {
			env = append(env, "OPENCODE_DISABLE_"+feature+"=1")
		}
		// It starts afresh for each prompt, so optimizing its code costs more than that saves.
		return append(env, "BUN_JSC_useDFGJIT=0", "npm_config_offline=true", "OPENCODE_CONFIG_CONTENT="+fmt.Sprintf(opencodeSettings, s.server.URL)), nil
	}
	return nil, fmt.Errorf("there are no settings for the CLI %q", cli)
}

func writeSettings(path, text string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return os.WriteFile(path, []byte(text), 0o600)
}

const geminiSettings = `{
  "general": {"enableAutoUpdate": false, "enableAutoUpdateNotification": false},
  "privacy": {"usageStatisticsEnabled": false},
  "security": {"auth": {"selectedType": "gemini-api-key"}}
}
`

const qwenSettings = `{
  "general": {"enableAutoUpdate": false},
  "memory": {"enableManagedAutoMemory": false, "enableManagedAutoDream": false},
  "privacy": {"usageStatisticsEnabled": false},
  "security": {"auth": {"selectedType": "openai"}}
}
`

const codexSettings = `model_provider = "scripted"
check_for_update_on_startup = false
web_search = "disabled"
analytics.enabled = false
feedback.enabled = false
otel = { exporter = "none", metrics_exporter = "none" }
features = { plugins = false, apps = false, remote_plugin = false, api_key_model_discovery = false }

[model_providers.scripted]
name = "scripted"
base_url = "%s/v1"
env_key = "SCRIPTED_API_KEY"
wire_api = "responses"
request_max_retries = 0
stream_max_retries = 1
`

const opencodeSettings = `{
  "autoupdate": false, "share": "disabled", "enabled_providers": ["scripted"],
  "provider": {"scripted": {
    "npm": "@ai-sdk/openai-compatible",
    "options": {"baseURL": "%s/v1", "apiKey": "{env:SCRIPTED_API_KEY}"},
    "models": {"scripted-model": {
      "reasoning": true, "cost": {"input": 1, "output": 2},
      "variants": {"medium": {"reasoningEffort": "medium"}, "high": {"reasoningEffort": "high"}}
    }}
  }}
}`
