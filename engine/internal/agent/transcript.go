package agent

import (
	"bufio"
	"io"
	"strings"
	"time"

	"github.com/autocode/autocode/events"
)

// Transcript is what hooks do not tell of a turn.
type Transcript struct {
	// Model is the last one that answered.
	Model string
	Usage events.Usage
	// Messages are all that the agent said, in order. The last is usually the turn's answer.
	Messages []Message
}

// Message is something that an agent said.
type Message struct {
	Text string
	// At is zero if the agent gave no time.
	At time.Time
}

// ReadTranscript reads what the named agent's transcript file gained during
// one turn. The file's format is no promise, so a line that cannot be read
// costs only itself.
func ReadTranscript(name string, transcript io.Reader) (read Transcript) {
	format := hookFormat(name)
	if format.newTranscriptReader == nil {
		return read
	}
	readLine := format.newTranscriptReader(&read)
	reader := bufio.NewReader(transcript)
	for {
		line, err := reader.ReadBytes('\n')
		if readLine(line); err != nil {
			read.Usage = plausible(read.Usage)
			return read
		}
	}
}

// addMessage adds a message that is not blank. Its time is in the format of RFC 3339.
func (t *Transcript) addMessage(text, timestamp string) {
	if strings.TrimSpace(text) != "" {
		at, _ := time.Parse(time.RFC3339, timestamp) // A message is worth keeping without its time.
		t.Messages = append(t.Messages, Message{Text: text, At: at})
	}
}

// plausible keeps an agent's figures within what the journal accepts.
func plausible(u events.Usage) events.Usage {
	return events.Usage{
		InputTokens: max(u.InputTokens, 0), CachedTokens: max(u.CachedTokens, 0),
		OutputTokens: max(u.OutputTokens, 0), CostUSD: min(max(u.CostUSD, 0), 1e9),
	}
}
