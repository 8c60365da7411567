package agent

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/google/renameio/v2"
)

// logCopy shortens the conversation of an agent that keeps it in one file of JSON lines, and only appends to that.
type logCopy struct {
	// reply is the type of the lines that hold the model's replies.
	reply string
	// path returns where the agent looks for the session id, given another session's file.
	path func(original, id string) string
	// startsPrompt, if set, finds the prompt's first line, given each line's offset. Otherwise the bookmark's offset is trusted.
	startsPrompt func(mark Bookmark, line []byte, offset int64) bool
	// moves is true if the agent moves a session's file to a neighbouring folder when it goes to another project.
	moves bool
	// leaveOut lists the types of lines that the copy must not have.
	leaveOut []string
}

func besideOriginal(original, id string) string {
	return filepath.Join(filepath.Dir(original), id+".jsonl")
}

func (l logCopy) shorten(_ context.Context, mark Bookmark, _ Program) (string, error) {
	original := string(mark.Log)
	file, _ := openRegular(original)
	if file == nil && l.moves && filepath.IsAbs(original) {
		file, _ = openRegular(cmp.Or(filesIn(filepath.Join(original, "../.."), "*/"+filepath.Base(original))...))
	}
	if file == nil {
		return "", fmt.Errorf("the agent's own log %q cannot be read", original)
	}
	defer file.Close()
	kept, replied, err := l.linesBefore(mark, bufio.NewReader(file))
	if err != nil || !replied {
		return "", err
	}
	// Only a string that is all id is replaced, so that paths still lead to the original's other files.
	id, old := newUUID(), []byte(jsonString(mark.Session))
	if !bytes.Contains(kept, old) {
		return "", fmt.Errorf("%s does not name its session, so its form is not known", original)
	}
	path := l.path(original, id)
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return "", err
	}
	return id, renameio.WriteFile(path, bytes.ReplaceAll(kept, old, []byte(jsonString(id))), 0o600)
}

// linesBefore returns the lines that come before the prompt, and whether the model has a reply among them.
func (l logCopy) linesBefore(mark Bookmark, log *bufio.Reader) (kept []byte, replied bool, err error) {
	for offset := int64(0); ; {
		line, err := log.ReadBytes('\n')
		kind := decode[struct{ Type string }](line).Type
		found := offset == mark.Offset
		if l.startsPrompt != nil {
			found = l.startsPrompt(mark, line, offset)
		}
		switch {
		case found:
			return kept, replied, nil
		case errors.Is(err, io.EOF):
			return nil, false, errNoPrompt
		case err != nil:
			return nil, false, err
		case !slices.Contains(l.leaveOut, kind):
			kept = append(kept, line...)
		}
		offset, replied = offset+int64(len(line)), replied || kind == l.reply
	}
}

// newUUID returns a random one, of version 4.
func newUUID() string {
	var b [16]byte
	_, _ = rand.Read(b[:]) // It never fails.
	b[6], b[8] = b[6]&0x0f|0x40, b[8]&0x3f|0x80
	return fmt.Sprintf("%x-%x-%x-%x-%x", b[:4], b[4:6], b[6:8], b[8:10], b[10:])
}
