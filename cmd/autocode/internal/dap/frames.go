package dap

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/google/go-dap"

	"github.com/autocode/autocode/cmd/autocode/internal/term"
	"github.com/autocode/autocode/engine"
	"github.com/autocode/autocode/events"
)

// A document is what the editor shows for a frame: a version of a file or, if there is no path, an account of a point.
type document struct {
	path    string
	version events.Ref
	point   engine.Point
}

const (
	maxDocument = 4 << 20
	// maxFiles is how many of a step's files get a frame.
	maxFiles = 50
)

func (a *adapter) stackTrace(ctx context.Context, page dap.StackTraceArguments) (any, error) {
	here := a.stop.Point
	changes, err := a.changes(ctx)
	if err != nil {
		return nil, err
	}
	var frames []dap.StackFrame
	add := func(name string, source *dap.Source, line int) {
		frames = append(frames, dap.StackFrame{Id: len(frames) + 1, Name: oneLine(name), Source: source, Line: line - 1 + a.lineBase, Column: a.columnBase})
	}
	for n, change := range changes[:min(len(changes), maxFiles)] {
		line, err := a.History.FirstChangedLine(change)
		if err != nil {
			return nil, err
		} else if change.Path == a.stop.Line.Path {
			line = a.stop.Line.Number
		}
		name := a.title(here)
		if n > 0 {
			name = fmt.Sprint(here, " also changed ", change.Path)
		}
		add(name, a.fileSource(change), line)
	}
	if len(frames) == 0 {
		add(a.title(here), a.account(here), 1)
	}
	if here.Tool > 0 {
		start := engine.Point{Seq: here.Seq, Dispatch: here.Dispatch}
		add(string(here.Dispatch)+" "+a.turns[string(here.Dispatch)].Prompt, a.account(start), 1)
	}
	shown := frames[min(max(page.StartFrame, 0), len(frames)):]
	if page.Levels > 0 {
		shown = shown[:min(page.Levels, len(shown))]
	}
	return dap.StackTraceResponseBody{StackFrames: shown, TotalFrames: len(frames)}, nil
}

// changes lists what the current step changed: a breakpoint's file first, and then the agent's files before other people's.
func (a *adapter) changes(ctx context.Context) (changes []engine.Change, err error) {
	here := a.stop.Point
	since := a.History.Since(here)
	if a.stop.Line.Path != "" {
		since = a.History.Before(here)
	}
	const most = 1000
	_, err = a.History.WalkRenames(ctx, since, here, nil, func(change engine.Change) error {
		if len(changes) < most || change.Path == a.stop.Line.Path {
			changes = append(changes, change)
		}
		return nil
	})
	own := a.turns[string(here.Dispatch)].Paths
	rank := func(change engine.Change) int {
		if _, isOwn := slices.BinarySearch(own, change.Path); change.Path == a.stop.Line.Path {
			return 0
		} else if isOwn {
			return 1
		}
		return 2
	}
	slices.SortStableFunc(changes, func(x, y engine.Change) int { return cmp.Compare(rank(x), rank(y)) })
	return changes, err
}

// title names a point. It begins with the position.
func (a *adapter) title(point engine.Point) string {
	if point.Tool > 0 {
		return fmt.Sprint(point, " ", point.Label)
	}
	return a.History.Describe(point)
}

func (a *adapter) reference(shown document) int {
	if !slices.Contains(a.documents, shown) {
		a.documents = append(a.documents, shown)
	}
	return slices.Index(a.documents, shown) + 1
}

func (a *adapter) inScratch(name string) string { return filepath.Join(a.Debugger.Workspace(), name) }

// fileSource shows a deleted file as it last was.
func (a *adapter) fileSource(change engine.Change) *dap.Source {
	name, version := path.Base(change.Path), change.New.Ref
	if !change.New.IsFile() {
		name, version = name+" (deleted)", change.Old.Ref
	}
	return &dap.Source{
		Name: oneLine(name), Path: a.inScratch(change.Path), Origin: "as recorded at " + a.stop.String(),
		SourceReference: a.reference(document{path: change.Path, version: version}),
	}
}

func (a *adapter) account(point engine.Point) *dap.Source {
	name := "step " + strings.ReplaceAll(point.String(), "#", " ") + ".txt"
	return &dap.Source{Name: name, Path: name, SourceReference: a.reference(document{point: point})}
}

func (a *adapter) source(ctx context.Context, wanted dap.SourceArguments) (any, error) {
	number := wanted.SourceReference
	if wanted.Source != nil {
		number = cmp.Or(wanted.Source.SourceReference, number)
	}
	if number < 1 || number > len(a.documents) {
		return nil, fmt.Errorf("there is no source with the reference %d", number)
	}
	shown := a.documents[number-1]
	if shown.path != "" {
		text, err := a.text(shown)
		return dap.SourceResponseBody{Content: text}, err
	}
	text := a.title(shown.point) + "\n"
	known, err := a.describe(shown.point)
	for _, v := range known {
		text += fmt.Sprintf("\n%s:\n%s\n", v.name, term.Block("  ", v.text()))
	}
	return dap.SourceResponseBody{Content: printable(text), MimeType: "text/plain"}, cmp.Or(err, ctx.Err())
}

// text returns a file's version, or says that it is none to show.
func (a *adapter) text(file document) (string, error) {
	if file.version.Size <= maxDocument {
		if text, err := a.payload(file.version, maxDocument); err != nil || !strings.Contains(text, "\x00") {
			return text, err
		}
	}
	return "A binary or huge file of " + term.Size(file.version.Size) + ".", nil
}

// payload returns at most the last so many bytes of one.
func (a *adapter) payload(ref events.Ref, most int64) (string, error) {
	if ref.IsZero() {
		return "", nil
	}
	content, err := a.History.Payload(ref)
	if err != nil {
		return "", err
	}
	defer content.Close()
	var text strings.Builder
	if skipped := ref.Size - most; skipped > 0 {
		fmt.Fprintf(&text, "(%s left out)\n", term.Size(skipped))
		if _, err := io.CopyN(io.Discard, content, skipped); err != nil {
			return "", err
		}
	}
	_, err = io.Copy(&text, content)
	return text.String(), err
}
