package ui

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/autocode/autocode/cmd/autocode/internal/term"
	"github.com/autocode/autocode/engine"
	"github.com/autocode/autocode/events"
)

// Detail is how much of a turn is printed.
type Detail int

// The levels of detail.
const (
	// ChangingCalls gives the prompt, the answer and each call that changed something a line.
	ChangingCalls Detail = iota
	// AllCalls also lists those that changed nothing.
	AllCalls
	// WholeTurn also has the prompt and the answer in full.
	WholeTurn
)

// PrintTurn prints a turn for `log` or `show`. Here is the workspace that the reader is in.
func PrintTurn(out *term.Stream, turn engine.Turn, here string, detail Detail) {
	facts := []string{turn.At.Local().Format("2006-01-02 15:04"), cmp.Or(turn.Model, turn.Agent)}
	if turn.Branch != "" {
		facts = append(facts, "on "+turn.Branch)
	}
	if turn.From != "" {
		facts = append(facts, "from "+turn.From)
	}
	if one, _ := os.Stat(here); turn.Worktree != "" {
		if other, _ := os.Stat(turn.Worktree); !os.SameFile(one, other) {
			facts = append(facts, "in "+ShortPath(turn.Worktree))
		}
	}
	if turn.Usage.Tokens() > 0 {
		facts = append(facts, turn.Usage.String())
	}
	var undone term.Safe
	if turn.Undone {
		undone = "  " + out.Paint(term.Cyan, "undone")
	}
	out.Printf("%s  %s%s\n", out.Paint(term.Yellow, term.Escape(turn.Position.String())), out.Paint(term.Dim, term.Escape(strings.Join(facts, "  "))), undone)
	line := func(sign, text string) {
		if text = strings.Join(strings.Fields(text), " "); text != "" {
			out.Printf("  %s %s\n", sign, term.Fit(text, out.Width()-3-len(sign)))
		}
	}
	said := line
	if detail == WholeTurn {
		said = func(sign, text string) {
			if text = strings.TrimSpace(text); text != "" {
				out.Printf("  %s %s\n", sign, term.Block("    ", text)[len("    "):])
			}
		}
	}
	said(">", turn.Prompt)
	quiet, unsure, told := 0, false, map[string]bool{}
	for _, call := range turn.Calls {
		effects := effectsOf(call, call.Undone && !turn.Undone)
		if len(effects) == 0 && detail < AllCalls {
			// Its changes may be in the capture of an earlier call, or in none yet.
			quiet, unsure = quiet+1, unsure || !call.Exact && (len(told) > 0 || turn.Open)
			continue
		}
		// A call of a turn that went on after its end has a position of its own.
		line(fmt.Sprintf(" %-3s", strings.TrimPrefix(call.Position.At, turn.Position.At)), call.Label)
		for _, effect := range effects {
			out.Printf("       %s\n", out.Paint(term.Dim, term.Fit(effect, out.Width()-7)))
		}
		for _, path := range call.Paths {
			told[path] = true
		}
	}
	if rest := slices.DeleteFunc(slices.Clone(turn.Paths), func(path string) bool { return told[path] }); len(rest) > 0 {
		line(" ", "changed "+strings.Join(rest, ", "))
	}
	if known := " changed nothing"; quiet > 0 {
		switch {
		case (events.Notes{NotCaptured: turn.NotCaptured}).Gap() != "":
			known = " may have changed files"
		case unsure:
			known = " showed no change"
		case len(turn.NotCaptured) > 0:
			known = " changed no captured file"
		}
		out.Printf("   %s\n", out.Paint(term.Dim, term.Safe(Plural(quiet, "call")+known)))
	}
	for _, commit := range turn.Commits {
		line(" commit", fmt.Sprintf("%.7s %s", commit.ID, commit.Subject))
	}
	for _, left := range turn.NotCaptured {
		if left.Path == events.WholeTree {
			line("!", "not captured: "+left.Why)
		} else {
			line("!", "not captured: "+left.Path+" ("+left.Why+")")
		}
	}
	said("<", turn.Answer)
	line("!", turn.Trouble)
	out.Printf("\n")
}

// PrintWatchedCall prints a call on one line, and before it the turn's prompt if that is asked for.
func PrintWatchedCall(out *term.Stream, turn engine.Turn, call engine.Call, withPrompt bool) {
	oneLine := func(text string, room int) term.Safe { return term.Fit(strings.Join(strings.Fields(text), " "), room) }
	if withPrompt && turn.Prompt != "" {
		out.Printf("%s\n", out.Paint(term.Bold, oneLine("> "+turn.Prompt, out.Width())))
	}
	position := term.Escape(call.Position.String())
	room := out.Width() - len(position) - 2
	var effects term.Safe
	if all := effectsOf(call, call.Undone); len(all) > 0 {
		effects = "  " + oneLine(strings.Join(all, "; "), room/2)
	}
	out.Printf("%s  %s%s\n", out.Paint(term.Yellow, position), oneLine(call.Label, room-len(effects)), out.Paint(term.Dim, effects))
}

// effectsOf has a line for each kind of change that a call made.
func effectsOf(call engine.Call, undone bool) (effects []string) {
	add := func(what string, paths []string) {
		if len(paths) > 0 {
			effects = append(effects, what+" "+strings.Join(paths, ", "))
		}
	}
	changed := "changed"
	if !call.Exact && len(call.Doubtful) == 0 {
		changed = "may have changed"
	}
	if undone {
		changed = "undone: " + changed
	}
	add(changed, slices.DeleteFunc(slices.Clone(call.Paths), func(path string) bool {
		_, doubtful := slices.BinarySearch(call.Doubtful, path)
		return doubtful
	}))
	add("doubtful, since someone else may have changed", call.Doubtful)
	add("Git changed", call.Git)
	ignored := map[string][]string{}
	for _, change := range call.Ignored {
		what := map[bool]string{true: "deleted", false: "wrote"}[change.Deleted] + map[bool]string{true: " the ignored", false: ", with no copy, the ignored"}[change.Copied]
		ignored[what] = append(ignored[what], change.Path)
	}
	for _, what := range slices.Sorted(maps.Keys(ignored)) {
		add(what, ignored[what])
	}
	if call.RemovedWorktree {
		effects = append(effects, "removed this worktree; to get its files back, add a new one and run there:", "autocode restore --before "+call.Position.String())
	}
	return effects
}
