package agent

import (
	"bufio"
	"cmp"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/autocode/autocode/events"
)

// lagLimit bounds the wait for an agent that writes its transcript late.
const lagLimit = time.Second

// Transcript is what hooks do not tell of a turn.
type Transcript struct {
	// Model is the last one that answered.
	Model string       `json:"model,omitzero"`
	Usage events.Usage `json:"usage,omitzero"`
	// Messages are all that the agent said, in order. The last is usually the turn's answer.
	Messages []Message `json:"messages,omitempty"`
	// InterruptedAt is when the user stopped the agent, if only the transcript tells and the agent has not gone on since.
	InterruptedAt time.Time `json:"interrupted_at,omitzero"`
	// Until is the time of the latest line that was read, in the agent's file or a subagent's.
	Until time.Time `json:"until,omitzero"`
}

// Message is something that an agent said.
type Message struct {
	Text string `json:"text"`
	// At is zero if the agent gave no time.
	At time.Time `json:"at,omitzero"`
}

// ReadTranscript reads what the named agent's transcript file gained during
// one turn. The file's format is no promise, so a line that cannot be read
// costs only itself. [Hook.Complete] does this too, and counts subagents.
func ReadTranscript(name string, transcript io.Reader) Transcript {
	turn := newTurnReader(hookFormat(name), time.Time{})
	if turn.format.readLine != nil {
		turn.eachLine(transcript, turn.add)
	}
	return turn.result()
}

// transcriptLine is what one line of a transcript file tells. Most tell nothing but their time.
type transcriptLine struct {
	timestamp string
	// reply is the id of the model's reply. A later line of the same reply replaces its usage, and may repeat its text.
	reply, model, text string
	usage              events.Usage
	interrupted        bool
	// endsTurn marks the agent's own record of calling the hook that ends a turn.
	endsTurn bool
}

// turnReader gathers the lines of one turn.
type turnReader struct {
	format HookFormat
	read   Transcript
	// since is as in [Hook], and began is the time of the first later line.
	since, began time.Time
	// ended says that no reply has followed a line that ends the turn.
	ended bool
	usage map[string]events.Usage
	texts map[string]string
}

func newTurnReader(format HookFormat, since time.Time) *turnReader {
	return &turnReader{format: format, since: since, read: Transcript{Until: since}, usage: map[string]events.Usage{}, texts: map[string]string{}}
}

func (t *turnReader) eachLine(transcript io.Reader, visit func(transcriptLine, time.Time)) {
	reader := bufio.NewReader(transcript)
	for {
		text, err := reader.ReadBytes('\n')
		line := t.format.readLine(text)
		at, _ := time.Parse(time.RFC3339, line.timestamp) // A message is worth keeping without its time.
		if at.IsZero() || at.After(t.since) || line.interrupted {
			visit(line, at)
		}
		if at.After(t.read.Until) {
			t.read.Until = at
		}
		if err != nil {
			return
		}
	}
}

// eachLineOfFile passes over a file that cannot be read.
func (t *turnReader) eachLineOfFile(path string, offset int64, visit func(transcriptLine, time.Time)) {
	if file, size := openRegular(path); file != nil {
		defer file.Close()
		t.eachLine(io.NewSectionReader(file, offset, max(size-offset, 0)), visit)
	}
}

func (t *turnReader) add(line transcriptLine, at time.Time) {
	if t.began.IsZero() {
		t.began = at
	}
	if line.interrupted {
		t.read.InterruptedAt = at
	} else if line.reply != "" && at.After(t.read.InterruptedAt) {
		t.read.InterruptedAt = time.Time{}
	}
	t.ended = line.endsTurn || t.ended && line.reply == ""
	t.read.Model = cmp.Or(line.model, t.read.Model)
	t.addUsage(line)
	if strings.TrimSpace(line.text) != "" && (line.reply == "" || line.text != t.texts[line.reply]) {
		t.texts[line.reply] = line.text
		t.read.Messages = append(t.read.Messages, Message{Text: line.text, At: at})
	}
}

func (t *turnReader) addUsage(line transcriptLine) {
	if line.usage != (events.Usage{}) {
		t.usage[cmp.Or(line.reply, strconv.Itoa(len(t.usage)))] = plausible(line.usage)
	}
}

func (t *turnReader) result() Transcript {
	read := t.read
	for _, usage := range t.usage {
		read.Usage = read.Usage.Add(usage)
	}
	read.Usage = plausible(read.Usage)
	return read
}

// lastMessage is empty if there is none.
func (t Transcript) lastMessage() string {
	if len(t.Messages) == 0 {
		return ""
	}
	return t.Messages[len(t.Messages)-1].Text
}

// completeTurn reads the turn that the hook ends from the agent's files.
func (f HookFormat) completeTurn(hook *Hook, offset int64) {
	var turn *turnReader
	var answered bool
	for deadline := time.Now().Add(f.lag); ; time.Sleep(lagLimit / 40) {
		turn = newTurnReader(f, hook.Since)
		turn.eachLineOfFile(hook.TranscriptPath, offset, turn.add)
		last := strings.TrimSpace(turn.read.lastMessage())
		answered = last != "" && strings.HasSuffix(strings.TrimSpace(hook.Answer), last)
		behind := !answered && hook.Answer != ""
		if f.logsItsHooks {
			behind = !turn.ended && hook.Kind != HookInterrupted && exists(filepath.Dir(hook.TranscriptPath))
		}
		if !behind || !time.Now().Before(deadline) {
			break
		}
	}
	if answered && f.answerHoldsAllMessages {
		hook.Answer = turn.read.lastMessage()
	}
	if turn.since.IsZero() && !turn.began.IsZero() {
		turn.since = turn.began.Add(-time.Nanosecond)
	}
	if f.subagentFiles != nil && !turn.since.IsZero() {
		turn.addSubagents(f.subagentFiles(hook, turn.since))
	}
	hook.Transcript = turn.result()
}

// addSubagents counts what subagents used since the last count. One may have worked on after an earlier turn, or been resumed.
func (t *turnReader) addSubagents(paths []string) {
	for _, path := range paths {
		if info, err := os.Stat(path); err != nil || info.ModTime().Before(t.since.Add(-time.Second)) {
			continue
		}
		t.eachLineOfFile(path, 0, func(line transcriptLine, at time.Time) {
			if !at.IsZero() {
				t.addUsage(line)
			}
		})
	}
}

// openRegular returns no file for anything else, because opening a named pipe would block.
func openRegular(path string) (file *os.File, size int64) {
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() {
		return nil, 0
	}
	file, _ = os.Open(path) // The file is nil after an error.
	return file, info.Size()
}

// filesIn matches a pattern below dir, whose own name is no pattern.
func filesIn(dir, pattern string) []string {
	paths, _ := fs.Glob(os.DirFS(dir), pattern) // A bad pattern matches nothing.
	for i, name := range paths {
		paths[i] = filepath.Join(dir, name)
	}
	return paths
}

// plausible keeps an agent's figures within what the journal accepts.
func plausible(u events.Usage) events.Usage {
	return events.Usage{
		InputTokens: max(u.InputTokens, 0), CachedTokens: max(u.CachedTokens, 0),
		OutputTokens: max(u.OutputTokens, 0), CostUSD: min(max(u.CostUSD, 0), 1e9),
	}
}
