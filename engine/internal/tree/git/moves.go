package git

import (
	"context"
	"slices"
	"strconv"
	"strings"

	"github.com/autocode/autocode/engine/internal/host/shell"
	"github.com/autocode/autocode/engine/internal/tree/git/gitdir"
	"github.com/autocode/autocode/events"
)

// StateOf returns the state of the worktree whose top is dir. It starts Git only where Git's files cannot be read.
func StateOf(ctx context.Context, dir string) gitdir.State {
	state, known := gitdir.Of(dir).State()
	if !known {
		r := repository{ctx, dir}
		state.Head, state.Branch = r.commit("HEAD"), r.ask("symbolic-ref", "--quiet", "--short", "HEAD")
		state.Picking = r.commit("CHERRY_PICK_HEAD")
		for _, id := range slices.Backward(strings.Fields(r.ask("log", "-g", "--format=%H", "-n", strconv.Itoa(gitdir.MaxStashes), "refs/stash", "--"))) {
			state.Stashes = append(state.Stashes, events.CommitID(id))
		}
	}
	return state
}

// IsAncestor reports whether a commit is HEAD, or one that led to it.
func IsAncestor(ctx context.Context, dir string, id events.CommitID) bool {
	return id.Validate() == nil && unfiltered(ctx, dir, "merge-base", "--is-ancestor", string(id), "HEAD").Run() == nil
}

// A repository answers questions about commits. What Git cannot tell is the empty string.
type repository struct {
	ctx context.Context
	dir string
}

func (r repository) ask(args ...string) string {
	printed, _ := unfiltered(r.ctx, r.dir, args...).Output()
	return strings.TrimSpace(string(printed))
}

func (r repository) commit(revision events.CommitID) events.CommitID {
	return events.CommitID(r.ask("rev-parse", "--quiet", "--verify", "--end-of-options", string(revision)+"^{commit}"))
}

func (r repository) mergeBase(a, b events.CommitID) events.CommitID {
	return events.CommitID(r.ask("merge-base", string(a), string(b)))
}

// A move is Git applying to the files the difference between two commits. An empty id is the empty tree.
type move struct {
	from, to events.CommitID
	// optional says that the same change of state can also leave the files alone, as a soft reset or a dropped stash does.
	optional bool
	// removes says that Git takes changes away here, so no conflict can remain.
	removes bool
	// overwrites says that Git merges nothing here. If an uncommitted edit clashed, the call has destroyed that.
	overwrites bool
}

// moves works out what Git did to the files between two states. Commands are those of Git that calls were running.
func (r repository) moves(was, now gitdir.State, commands []shell.Command) (moves []move) {
	for _, id := range now.Stashes {
		if !slices.Contains(was.Stashes, id) {
			for _, applied := range r.stash(id) {
				moves = append(moves, move{from: applied.to, to: applied.from, removes: true})
			}
		}
	}
	unfinished := was.Merging != "" || was.Picking != ""
	ofHead, finished := r.headMoves(was.Head, now.Head, unfinished, commands)
	changed := was.Merging != now.Merging || was.Picking != now.Picking
	if unfinished && changed && !finished {
		aborted := r.bringing(was)
		moves = append(moves, move{from: aborted.to, to: aborted.from, removes: true})
	}
	if moves = append(moves, ofHead...); changed && (now.Merging != "" || now.Picking != "") {
		moves = append(moves, r.bringing(now))
	}
	for _, id := range was.Stashes {
		if !slices.Contains(now.Stashes, id) {
			moves = append(moves, r.stash(id)...)
		}
	}
	for _, command := range commands {
		moves = append(moves, r.traceless(command.Git(), was, now)...)
	}
	return moves
}

// stash returns the moves that apply a stash: its changes, and its untracked files.
func (r repository) stash(id events.CommitID) []move {
	moves := []move{{from: id + "^1", to: id, optional: true}}
	if untracked := r.commit(id + "^3"); untracked != "" {
		moves = append(moves, move{to: untracked, optional: true})
	}
	return moves
}

// bringing returns the move of a merge or a pick that has stopped at a conflict.
func (r repository) bringing(state gitdir.State) move {
	if state.Merging != "" {
		return move{from: r.mergeBase(state.Head, state.Merging), to: state.Merging}
	}
	return move{from: r.commit(state.Picking + "^1"), to: state.Picking}
}

// headMoves follows HEAD's log. A commit that was written meanwhile is no move, since its changes were in the files first.
// Finished says that one of them ended a merge or a pick that was unfinished at the start.
func (r repository) headMoves(was, now events.CommitID, unfinished bool, commands []shell.Command) (moves []move, finished bool) {
	if was == now || now == "" {
		return nil, false
	}
	var entries []string
	logged := was == ""
	for line := range strings.Lines(r.ask("log", "-g", "-n", "2000", "--format=%H %gs", "HEAD", "--")) {
		if was != "" && strings.HasPrefix(line, string(was)) {
			logged = true
			break
		}
		entries = append(entries, line)
	}
	if !logged || len(entries) == 0 {
		// With no log, only the commands tell a commit from a move.
		if slices.ContainsFunc(commands, func(c shell.Command) bool { return c.Git()[0] == "commit" }) && !slices.ContainsFunc(commands, shell.Command.BringsFiles) || r.commit(was) == "" && was != "" {
			return nil, unfinished
		}
		return []move{{from: was, to: now}}, false
	}
	at := was
	for _, entry := range slices.Backward(entries) {
		id, message, _ := strings.Cut(entry, " ")
		action, _, _ := strings.Cut(message, ":")
		next, last := events.CommitID(id), len(moves)-1
		concludes := action == "commit (merge)" || action == "commit (cherry-pick)" || strings.HasSuffix(action, "(continue)")
		switch {
		case unfinished && !finished && (concludes || action == "commit"):
			finished = true
		case action == "commit (merge)":
			moves = append(moves, move{from: r.mergeBase(at, next+"^2"), to: next + "^2"})
		case !concludes && (strings.HasPrefix(action, "commit") || action == "revert" || action == "am"):
		case action == "reset": // What it drops from the branch is not Git's doing.
			moves = append(moves, move{from: r.mergeBase(at, next), to: next, optional: true, overwrites: true})
		case last >= 0 && moves[last].to == at && !moves[last].optional:
			moves[last].to, moves[last].overwrites = next, moves[last].overwrites && action == "checkout"
		default:
			moves = append(moves, move{from: at, to: next, overwrites: action == "checkout"})
		}
		at = next
	}
	return moves, finished
}

// traceless returns the moves of a command that brings in files and leaves no trace in the state.
func (r repository) traceless(args []string, was, now gitdir.State) (moves []move) {
	var revisions []events.CommitID
	for _, arg := range args[1:] {
		if !strings.HasPrefix(arg, "-") && arg != "apply" && arg != "pop" && !strings.ContainsRune(arg, 0) {
			revisions = append(revisions, events.CommitID(arg))
		}
	}
	switch {
	case args[0] == "stash" && (slices.Contains(args, "apply") || slices.Contains(args, "pop") && slices.Equal(was.Stashes, now.Stashes)):
		// A pop that meets a conflict keeps its stash.
		name := append(revisions, "stash")[0]
		if _, err := strconv.Atoi(string(name)); err == nil {
			name = "stash@{" + name + "}"
		}
		if id := r.commit(name); id != "" {
			return r.stash(id)
		}
	case args[0] == "pull" && slices.Contains(args, "--squash"):
		revisions = []events.CommitID{"FETCH_HEAD"}
		fallthrough
	case args[0] == "merge" && slices.Contains(args, "--squash"):
		for _, revision := range revisions {
			if id := r.commit(revision); id != "" {
				moves = append(moves, move{from: r.mergeBase(was.Head, id), to: id})
			}
		}
	case args[0] == "cherry-pick" && (slices.Contains(args, "-n") || slices.Contains(args, "--no-commit")):
		for _, revision := range revisions {
			if id := r.commit(revision); id != "" {
				moves = append(moves, move{from: r.commit(id + "^1"), to: id})
			}
		}
	}
	return moves
}
