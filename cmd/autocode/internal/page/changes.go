package page

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/autocode/autocode/cmd/autocode/internal/term"
	"github.com/autocode/autocode/engine"
	"github.com/autocode/autocode/events"
)

// wholeChange is the view of one diff from the first tree to the last.
func (r *reader) wholeChange() {
	r.point, r.step = r.timeline[len(r.timeline)-1], step{At: "changes", Title: "Changes"}
	for _, event := range r.history.Events() {
		if activity, _ := event.Activity(); activity.Notes != nil {
			r.notes = *activity.Notes
		}
	}
	r.changes("From start to end", r.timeline[0], true)
	r.notes = events.Notes{}
	if r.step.Files == 0 || r.step.Unlisted || r.mismatch != nil {
		return
	}
	tests, err := r.history.TestChanges()
	r.fail(err)
	for _, test := range tests {
		r.step.Tests = append(r.step.Tests, r.pool.file(test.Path))
	}
	r.changedTests = len(tests)
}

// ownChanges shows what changed since the point before, which is what the histories of files are made of.
func (r *reader) ownChanges(title string) {
	if before := r.history.Before(r.point); before.Source != r.point.Source {
		r.changes(title, before, true)
	}
}

// maxTouched is how many of one step's files get it into their history.
const maxTouched = 20_000

// changes adds a diff. One that is the step's own also names its files as touched.
func (r *reader) changes(title string, since engine.Point, own bool) {
	rest := fmt.Sprintf("autocode journal diff SOURCE %s %s", since, r.point)
	var as role
	if own {
		as = roleChange
	}
	if r.budget.left <= 0 && since.Source != r.point.Source {
		r.step.Unlisted = r.step.Unlisted || own
		r.add(title, as, rest, 1, func(int) block { return block{Kind: gap, Body: leftOut("the changes")} })
		return
	}
	// All are counted, but only those whose paths could fit in one step are kept.
	var changes []engine.Change
	count, kept := 0, 0
	effort, err := r.history.WalkRenames(r.ctx, since, r.point, nil, func(change engine.Change) error {
		if count++; kept < maxStep {
			changes, kept = append(changes, change), kept+64+len(change.Path)
		}
		if own {
			r.touch(change, count)
		}
		return nil
	})
	r.fail(err)
	if r.budget.left -= effort; own {
		r.step.Files = count
	}
	r.add(title, as, rest, count, func(n int) block {
		if n == len(changes)-1 && len(changes) < count {
			r.pool.allowed = 0 // The section ends here, and says how many more there are.
		}
		b := r.diff(changes[n], r.pool.room(min(len(changes)-n, 8)))
		if own {
			b.Owner = r.owner(changes[n])
		}
		return b
	})
}

// touch puts the step into the history of the nth file that it changed.
func (r *reader) touch(change engine.Change, n int) {
	if n > maxTouched || r.pool.left <= 0 {
		r.step.Unlisted = true
		return
	}
	if r.step.Touched = append(r.step.Touched, r.pool.file(change.Path)); change.RenamedFrom != "" {
		r.step.Renamed = append(r.step.Renamed, [2]int{r.pool.file(change.RenamedFrom), r.pool.file(change.Path)})
	}
	if _, known := r.operationBehind(change); known {
		r.step.Reverted = append(r.step.Reverted, r.pool.file(change.Path))
	}
}

func (r *reader) diff(change engine.Change, room int) block {
	b := block{Kind: diff, Label: text(change.Path)}
	switch {
	case change.RenamedFrom != "":
		b.Tag, b.From = "renamed", text(change.RenamedFrom)
	case !change.New.IsFile() && r.notes.LeavesOut(change.Path):
		b.Tag, b.Tone = "not captured", wary
		return b
	case !change.New.IsFile():
		b.Tag = "deleted"
	case !change.Old.IsFile():
		b.Tag = "new"
	}
	// A preview only names a file of more than 4 MiB.
	var versions []events.Ref
	if max(change.Old.Ref.Size, change.New.Ref.Size) <= 4<<20 {
		for _, entry := range []events.TreeEntry{change.Old, change.New} {
			if entry.IsFile() {
				versions = append(versions, entry.Ref)
			}
		}
	}
	if !r.budget.affords(versions...) {
		b.Body = leftOut("the content")
		return b
	}
	r.budget.left -= 1 << 10 // A patch is work even if its files are empty.
	var patch strings.Builder
	stat, err := r.history.Preview(&patch, change)
	if r.fail(errors.Join(err, r.ctx.Err())); stat.Binary {
		b.Note, b.Body = "binary or huge", leftOut("the content")
		return b
	}
	var secrets []map[string]bool
	for _, version := range versions {
		if lines := r.linesWithSecrets(version); len(lines) > 0 {
			secrets, r.masked[change.Path] = append(secrets, lines), true
		}
	}
	b.Note, b.Body = text(fmt.Sprintf("+%d −%d", stat.Added, stat.Removed)), r.hunks(change.Path, patch.String(), room, secrets)
	return b
}

// hunks keeps the start of a patch, since its end has no line numbers without its middle. No one line takes much of the room.
func (r *reader) hunks(path, patch string, room int, secrets []map[string]bool) []passage {
	var p painter
	var cut []passage
	lexer, inHunk, left := r.highlighter.lexer(path), false, len(patch)
	lines := slices.Collect(strings.Lines(patch))
	for n, line := range lines {
		if p.text.Len() >= room {
			cut = leftOut(term.Size(int64(left)))
			break
		}
		left -= len(line)
		sign, words := line[:1], strings.TrimSuffix(line[1:], "\n")
		inHunk = sign == "@" || inHunk && sign != "d"
		if !inHunk && (sign == "-" || sign == "+" || strings.HasPrefix(line, "diff ") || strings.HasPrefix(line, "rename ") || strings.HasSuffix(line, " file mode 100644\n")) {
			continue // The block's heading says as much.
		}
		if !inHunk || sign == "@" || sign == `\` {
			p.add(line, "")
			continue
		}
		if words = r.maskLine(words, secrets); len(words) > longestLine {
			words, cut = shortenLine(words, counterparts(lines, n)), leftOut("parts of long lines")
		}
		p.add(sign, "")
		r.highlighter.line(&p, lexer, string(term.Escape(words)))
	}
	return append([]passage{p.passage()}, cut...)
}

// linesWithSecrets looks at a whole file, since a hunk may show the middle of a key and not the line that gives it away.
func (r *reader) linesWithSecrets(version events.Ref) map[string]bool {
	lines, known := r.secretLines[version]
	if known {
		return lines
	}
	var content strings.Builder
	r.read(version, func(payload io.Reader) error {
		_, err := io.Copy(&content, payload)
		return err
	})
	if masked := r.censor.Secrets(content.String()); masked != content.String() {
		lines = map[string]bool{}
		for line := range strings.SplitSeq(content.String(), "\n") {
			lines[line] = line != ""
		}
		for line := range strings.SplitSeq(masked, "\n") {
			delete(lines, line)
		}
	}
	r.secretLines[version] = lines
	return lines
}

func (r *reader) maskLine(line string, secrets []map[string]bool) string {
	for _, lines := range secrets {
		if !lines[line] {
			continue
		}
		if masked := r.censor.Secrets(line); masked != line {
			return masked
		}
		return "[masked]"
	}
	return line
}
