package agent

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/autocode/autocode/events"
)

var logField = lazyRegexp(`([\w.]+)=("(?:\\.|[^"\\])*"|\S*)`)

// readError takes OpenCode's log, which alone tells of the model, of subagents and of a request that will be tried again.
func (o *opencodeDriver) readError(line string) bool {
	const fallback = "Falling back to default agent"
	if !o.Stage.Writable() && strings.Contains(line, fallback) && !strings.HasPrefix(line, "timestamp=") {
		o.stop(fmt.Errorf("it was stopped for saying %q, which would lift the limits of this stage", fallback))
	}
	if !strings.HasPrefix(line, "timestamp=") {
		return false
	}
	fields := map[string]string{}
	for _, field := range logField().FindAllStringSubmatch(line, -1) {
		unquoted, _ := strconv.Unquote(field[2]) // A plain value stands as it is.
		fields[field[1]] = cmp.Or(unquoted, field[2])
	}
	session := fields["session.id"]
	switch message := fields["message"]; {
	case fields["small"] == "true": // A lesser model writes titles and summaries.
	case message == "stream":
		if o.endWait(session); !o.gaveUp {
			o.lastError = ""
		}
		if fields["mode"] != "subagent" {
			o.model = fields["providerID"] + "/" + fields["modelID"]
		} else if !slices.Contains(o.subagents, session) {
			o.subagents, o.private = append(o.subagents, session), append(o.private, session)
		}
	case message == "stream error":
		// The stream has the last word, if OpenCode has given up.
		if !o.gaveUp {
			o.noteError(fields["error.error"])
		}
		if rateLimited().MatchString(" " + fields["error.error"]) {
			o.endWait(session)
			o.waits[session] = time.AfterFunc(o.patience(), func() { o.stop(errLongWait) })
		}
	case fields["level"] == "ERROR":
		return false
	}
	return true
}

func (o *opencodeDriver) endWait(session string) {
	if wait := o.waits[session]; wait != nil {
		wait.Stop()
	}
}

// gather adds the calls and the usage of each subagent, which the stream leaves out.
func (o *opencodeDriver) gather(ctx context.Context) {
	for session := range o.waits {
		o.endWait(session)
	}
	for _, session := range o.subagents {
		var exported struct {
			Messages []struct {
				Info  struct{ Time struct{ Created int64 } }
				Parts []opencodePart
			}
		}
		if err := exportOpencodeSession(ctx, o.program, o.scratch, session, &exported); err != nil {
			o.addText("The calls of a subagent could not be read: " + err.Error())
		}
		for _, message := range exported.Messages {
			if message.Info.Time.Created < o.began.UnixMilli() { // A subagent can be resumed.
				continue
			}
			for _, part := range message.Parts {
				switch part.Type {
				case "tool":
					o.emit(part.call())
				case "step-finish":
					o.setUsage(o.usage.Add(part.usage()))
				}
			}
		}
	}
}

func (part opencodePart) usage() events.Usage {
	return events.Usage{
		InputTokens: part.Tokens.Input + part.Tokens.Cache.Write, CachedTokens: part.Tokens.Cache.Read,
		OutputTokens: part.Tokens.Output + part.Tokens.Reasoning, CostUSD: part.Cost,
	}
}
