package agent

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/autocode/autocode/events"
)

var reportLine = lazyRegexp(`^\s*\{\s*"type"\s*:\s*"report"`)

// Command returns the descriptor of a program of the user's own, which speaks the command protocol.
func Command(name string) Agent {
	return Agent{Name: name, ReportsCost: true, usersOwn: true, newDriver: func(d *Dispatch) driver { return &commandDriver{Dispatch: d} }}
}

// commandDriver drives the user's own providers.
type commandDriver struct {
	*Dispatch
	report, reportFile string
}

func (c *commandDriver) invoke(_ context.Context, scratch string) (Invocation, error) {
	input, err := json.Marshal(struct {
		Stage      events.Stage    `json:"stage"`
		Occurrence int             `json:"occurrence"`
		Role       events.Role     `json:"role"`
		Model      string          `json:"model"`
		Effort     events.Effort   `json:"effort"`
		Session    string          `json:"session"`
		Writable   bool            `json:"writable"`
		Prompt     string          `json:"prompt"`
		Schema     json.RawMessage `json:"schema"`
	}{c.Stage, c.Occurrence, c.Stage.Role(), c.Route.Model, c.Route.Effort, c.Session.ID, c.Stage.Writable(), c.Prompt, c.Schema})
	c.reportFile = filepath.Join(scratch, "report.json")
	return Invocation{Stdin: string(input) + "\n", Env: []string{"AUTOCODE_REPORT=" + c.reportFile}}, err
}

func (c *commandDriver) read(line []byte) bool {
	var event struct {
		Type, ID, Text, Command, Output, Model string
		ExitCode                               *int `json:"exit_code"`
		Report                                 json.RawMessage
		events.Usage
	}
	if json.Unmarshal(line, &event) != nil {
		if reportLine().Match(line) {
			c.report = "" // An earlier report does not stand in for a torn one.
		}
		return false
	}
	switch event.Type {
	case "session":
		c.setSession(event.ID)
	case "message":
		c.addMessage(event.Text)
	case "tool":
		if event.Command == "" {
			return false
		}
		c.emit(events.Entry{Kind: events.EntryTool, Command: event.Command, ExitCode: event.ExitCode, Output: event.Output})
		c.keepToBudget()
	case "usage":
		c.model = cmp.Or(event.Model, c.model)
		c.setUsage(c.usage.Add(event.Usage))
	case "report":
		c.report = string(event.Report)
		return false
	default:
		return false
	}
	return true
}

func (c *commandDriver) finish() (string, error) {
	if c.report != "" && c.report != "null" {
		return c.report, nil
	}
	// Opening a named pipe would block.
	if info, err := os.Stat(c.reportFile); err != nil || !info.Mode().IsRegular() {
		return "", errors.New("gave no report")
	}
	file, err := os.Open(c.reportFile)
	if err != nil {
		return "", fmt.Errorf("its report cannot be read: %w", err)
	}
	defer file.Close()
	report, err := io.ReadAll(io.LimitReader(file, events.MaxText+1))
	if err != nil {
		return "", fmt.Errorf("its report cannot be read: %w", err)
	}
	if strings.TrimSpace(string(report)) == "" {
		return "", errors.New("gave no report")
	}
	c.addText(string(report))
	return string(report), nil
}
