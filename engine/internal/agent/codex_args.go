package agent

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/autocode/autocode/events"
)

func (c *codexDriver) invoke(ctx context.Context, scratch string) (Invocation, error) {
	// A shell snapshot holds the environment, keys included, and stays on disk if Codex is ended.
	// Without one, a login shell would put the system's PATH in place of the user's.
	args := []string{"exec", "--json", "--skip-git-repo-check", "--disable", "shell_snapshot", "-c", "allow_login_shell=false", "-c", `approval_policy="never"`, "-C", c.Dir}
	args = append(args, option("-m", c.Route.Model)...)
	if effort := c.effort(ctx); effort != "" {
		args = append(args, "-c", fmt.Sprintf("model_reasoning_effort=%q", effort))
	}
	if c.Stage.Writable() {
		args = append(args, "-s", "workspace-write")
		if c.Dir != c.Workspace {
			args = append(args, "--add-dir", c.Workspace)
		}
		for _, cache := range c.writableCaches() {
			args = append(args, "--add-dir", cache)
		}
		if c.Network != nil {
			args = append(args, "-c", fmt.Sprintf("sandbox_workspace_write.network_access=%t", *c.Network))
		}
	} else {
		limits, err := c.readOnly(ctx)
		if err != nil {
			return Invocation{}, err
		}
		args = append(args, limits...)
	}
	_, c.rolloutStart = c.rollout(c.Session.ID)
	schema := filepath.Join(scratch, "schema.json")
	// Codex rejects -s, -C and --add-dir after "resume".
	args = slices.Concat(args, []string{"--output-schema", schema}, option("resume", c.Session.ID), []string{"-"})
	return Invocation{Args: args, Stdin: c.Prompt}, os.WriteFile(schema, c.Schema, 0o600)
}

// effort lowers max to xhigh unless Codex's catalogue lists it for the model.
func (c *codexDriver) effort(ctx context.Context) events.Effort {
	if c.Route.Effort != events.EffortMax {
		return c.Route.Effort
	}
	type level struct{ Effort events.Effort }
	var catalogue struct {
		Models []struct {
			Slug   string
			Levels []level `json:"supported_reasoning_levels"`
		}
	}
	listing, _ := c.program.ask(ctx, "debug", "models", "--bundled") // Without it, the lower effort is the safe one.
	_ = json.Unmarshal([]byte(listing), &catalogue)
	for _, model := range catalogue.Models {
		if model.Slug == c.Route.Model && slices.Contains(model.Levels, level{events.EffortMax}) {
			return events.EffortMax
		}
	}
	return events.EffortXHigh
}

// readOnly also turns off all that runs outside the sandbox: commands that a rule allows, hooks and MCP servers.
func (c *codexDriver) readOnly(ctx context.Context) ([]string, error) {
	features := []string{"-c", "features.hooks=false", "-c", "features.plugins=false", "-c", "features.apps=false"}
	args := append([]string{"-s", "read-only", "--ignore-rules", "-c", "notify=[]"}, features...)
	if !c.mentionsServers() {
		return args, nil
	}
	// No switch turns off every server, and only Codex knows which of its files it trusts.
	listing, err := c.program.ask(ctx, append(features, "mcp", "list", "--json")...)
	var servers []struct{ Name string }
	if err == nil {
		err = json.Unmarshal([]byte(listing), &servers)
	}
	if err != nil {
		return nil, fmt.Errorf("its MCP servers cannot be listed, to turn them off for a read-only stage: %w", err)
	}
	var off []string
	for _, server := range servers {
		name, _ := json.Marshal(server.Name) // A JSON string is a TOML key.
		off = append(off, string(name)+"={enabled=false}")
	}
	return append(args, "-c", "mcp_servers={"+strings.Join(off, ",")+"}"), nil
}

// mentionsServers reports whether any configuration that Codex may load could define an MCP server.
func (c *codexDriver) mentionsServers() bool {
	folders := []string{codexHome(c.Env), "/etc/codex"}
	for dir, last := c.Dir, ""; dir != last; dir, last = filepath.Dir(dir), dir {
		folders = append(folders, filepath.Join(dir, ".codex"))
	}
	return slices.ContainsFunc(folders, func(folder string) bool {
		return slices.ContainsFunc([]string{"config.toml", "managed_config.toml"}, func(name string) bool {
			info, err := os.Stat(filepath.Join(folder, name))
			if err != nil || !info.Mode().IsRegular() {
				return false
			}
			text, _ := os.ReadFile(filepath.Join(folder, name))
			// A quoted key may be spelt with escapes.
			return strings.Contains(string(text), "mcp_servers") || strings.Contains(string(text), `\`)
		})
	})
}
