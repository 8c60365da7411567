package agent

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/autocode/autocode/events"
)

// cutSteps is how many replies in a row may end for no known reason. OpenCode itself asks again for ever, with no pause.
const cutSteps = 10

// opencodeDriver drives `opencode run --format json`.
type opencodeDriver struct {
	*Dispatch
	reply string
	// ended is why the last step ended, if nothing has happened since. The stream has no final event.
	ended string
	cut   int
	// gaveUp says that the stream has told of an error, which ends the run.
	gaveUp bool
	// subagents are the sessions that the log told of, and waits has a timer for each session that met a rate limit.
	subagents []string
	waits     map[string]*time.Timer
}

func (o *opencodeDriver) invoke(ctx context.Context, _ string) (Invocation, error) {
	if o.Session.ID != "" && o.Session.Dir != "" && o.Session.Dir != o.Dir {
		o.startAfresh("it ran in another directory, from which OpenCode would hang")
	}
	o.sessionDir = o.Dir
	agent, config, err := opencodeConfig(o.Request)
	// Without --title, OpenCode spends a model call on one.
	args := slices.Concat([]string{"run", "--format", "json", "--print-logs", "--log-level", "INFO", "--dir", o.Dir, "--title", "AutoCode " + string(o.Stage), "--agent", agent},
		option("-m", o.Route.Model), option("--variant", o.variant(ctx)), option("--session", o.Session.ID))
	return Invocation{Args: args, Env: []string{opencodeVariable + "=" + config}, Stdin: o.Prompt}, err
}

// variant returns the model's nearest variant to an effort above high. OpenCode
// ignores a variant that the model lacks, so a climb would otherwise be a fall.
func (o *opencodeDriver) variant(ctx context.Context) events.Effort {
	wanted := o.Route.Effort
	vendor, _, named := strings.Cut(o.Route.Model, "/")
	if !named || wanted != events.EffortXHigh && wanted != events.EffortMax {
		return wanted
	}
	listing, _ := o.program.ask(ctx, "models", vendor, "--verbose") // If this fails, the run itself will say why.
	_, description, _ := strings.Cut("\n"+listing, "\n"+o.Route.Model+"\n")
	var model struct {
		Variants map[events.Effort]json.RawMessage
	}
	_ = json.NewDecoder(strings.NewReader(description)).Decode(&model)
	for _, distance := range []int{0, 1, -1, -2, -3} {
		if _, ok := model.Variants[wanted.Climb(distance)]; ok {
			return wanted.Climb(distance)
		}
	}
	return wanted
}

type opencodePart struct {
	Type, Text, Tool, Reason string
	State                    struct {
		Status, Output, Error string
		Input, Metadata       json.RawMessage
	}
	Tokens struct {
		Input, Output, Reasoning int64
		Cache                    struct{ Read, Write int64 }
	}
	Cost float64
}

func (o *opencodeDriver) read(line []byte) bool {
	var event struct {
		Type, SessionID string
		Part            opencodePart
		Error           struct {
			Name string
			Data struct {
				Message    string
				StatusCode int
			}
		}
	}
	err := json.Unmarshal(line, &event)
	o.setSession(event.SessionID)
	if event.Type == "error" {
		o.ended, o.gaveUp, o.lastError = "", true, cmp.Or(event.Error.Data.Message, event.Error.Name)
		if code := event.Error.Data.StatusCode; code != 0 {
			o.lastError += fmt.Sprintf(" (HTTP %d)", code)
		}
		if o.lastError != "" {
			o.addText(o.lastError) // The event itself has the response's headers, which may hold cookies.
		}
		return o.lastError != ""
	}
	if err != nil {
		return false
	}
	switch event.Type {
	case "step_start":
		o.ended, o.reply = "", ""
	case "text":
		o.ended, o.reply = "", event.Part.Text
		o.addMessage(event.Part.Text)
	case "tool_use":
		o.ended = ""
		o.emit(event.Part.call())
	case "step_finish":
		o.stepFinished(event.Part)
	default:
		return false
	}
	return true
}

func (part opencodePart) call() events.Entry {
	entry := toolCall(part.Tool, part.State.Input)
	entry.Output = cmp.Or(part.State.Output, part.State.Error)
	// The status is "completed" for any exit code. A command that was refused earns no receipt.
	if part.Tool == "bash" && part.State.Status == "completed" {
		var metadata struct{ Exit *int }
		if entry.Tool = ""; json.Unmarshal(part.State.Metadata, &metadata) == nil {
			entry.ExitCode = metadata.Exit
		}
	}
	return entry
}

func (o *opencodeDriver) stepFinished(part opencodePart) {
	o.ended = part.Reason
	if o.setUsage(o.usage.Add(part.usage())); part.Reason != "stop" {
		o.keepToBudget()
	}
	if o.cut++; part.Reason != "unknown" {
		o.cut = 0
	}
	if o.cut == cutSteps {
		o.stop(fmt.Errorf("the model's reply broke off %d times in a row", cutSteps))
	}
}

func (o *opencodeDriver) finish() (string, error) {
	switch {
	case o.ended == "length":
		return "", errors.New("its reply was cut off by the model's token limit")
	case o.ended == "tool-calls":
		return "", errors.New("it stopped after a tool call, as it does when a permission is refused")
	case o.ended != "stop":
		return "", fmt.Errorf("its last step did not end normally (%.50s)", cmp.Or(o.ended, "unfinished"))
	case strings.TrimSpace(o.reply) == "":
		return "", errors.New("gave no final message")
	}
	return o.reply, nil
}
