package checks

import (
	"maps"
	"slices"

	"github.com/autocode/autocode/engine/internal/read/evidence"
	"github.com/autocode/autocode/engine/internal/tree/source"
	"github.com/autocode/autocode/events"
)

// A timeLog follows the order of modification times through the rounds of one history.
type timeLog struct {
	// ranks are those of the round at event seq, and chained counts the rounds on which that one builds.
	ranks        map[string]int
	seq, chained int
	// files are those of the tree that was listed last.
	files []string
	tree  events.Digest
}

// maxChained bounds how many rounds are read to learn the order of one.
const maxChained = 32

// follow brings the log to the last round of a history.
func (l *timeLog) follow(store source.Payloads, history []events.Event) error {
	if l.seq > len(history) {
		*l = timeLog{}
	}
	var unread []events.Summary
	for _, event := range slices.Backward(history[l.seq:]) {
		if round, ok := event.Data.(*events.ChecksFinished); ok {
			summary, err := evidence.Summary(store, round.Summary)
			if err != nil {
				return err
			}
			if unread = append(unread, summary); !inherits(summary.Conditions.Times) || len(unread) > maxChained {
				break
			}
		}
	}
	for _, summary := range slices.Backward(unread) {
		files, err := l.regularFiles(store, summary.Source)
		if err != nil {
			return err
		}
		if l.chained++; !inherits(summary.Conditions.Times) {
			l.chained = 0
		}
		l.ranks = decodeTimes(files, summary.Conditions.Times, l.ranks)
	}
	l.seq = len(history)
	return nil
}

// next encodes groups of files, the oldest first, for the round that follows a history.
func (l *timeLog) next(store source.Payloads, history []events.Event, tree events.Digest, groups [][]string) (events.TimeOrder, error) {
	if err := l.follow(store, history); err != nil {
		return nil, err
	}
	files, err := l.regularFiles(store, tree)
	if l.chained == maxChained {
		return encodeTimes(files, groups, nil), err
	}
	return encodeTimes(files, groups, l.ranks), err
}

// groups returns the files of the log's round, the oldest first.
func (l *timeLog) groups() (groups [][]string) {
	byRank := map[int][]string{}
	for path, rank := range l.ranks {
		byRank[rank] = append(byRank[rank], path)
	}
	for _, rank := range slices.Sorted(maps.Keys(byRank)) {
		groups = append(groups, byRank[rank])
	}
	return groups
}

func (l *timeLog) regularFiles(store source.Payloads, tree events.Digest) ([]string, error) {
	if tree == l.tree {
		return l.files, nil
	}
	paths := make([]string, 0, len(l.files))
	err := source.Walk(store, tree, func(path string, entry events.TreeEntry) error {
		if entry.Kind == events.File || entry.Kind == events.Executable {
			paths = append(paths, path)
		}
		return nil
	})
	if err == nil {
		l.files, l.tree = paths, tree
	}
	return paths, err
}

func inherits(order events.TimeOrder) bool {
	for pair := range slices.Chunk(order, 2) {
		if pair[1] == 0 {
			return true
		}
	}
	return false
}

func encodeTimes(files []string, groups [][]string, before map[string]int) (order events.TimeOrder) {
	// The oldest groups need no rank for as long as they stand as they did before.
	for newest := 0; len(groups) > 0; groups = groups[1:] {
		rank := before[groups[0][0]]
		if rank <= newest || slices.ContainsFunc(groups[0], func(path string) bool { return before[path] != rank }) {
			break
		}
		newest = rank
	}
	ranks := map[string]int{}
	for n, group := range groups {
		for _, path := range group {
			ranks[path] = n + 1
		}
	}
	for _, path := range files {
		if rank := ranks[path]; len(order) > 0 && order[len(order)-1] == rank {
			order[len(order)-2]++
		} else {
			order = append(order, 1, rank)
		}
	}
	return order
}

// decodeTimes gives no rank to files for which the order is too short.
func decodeTimes(files []string, order events.TimeOrder, before map[string]int) map[string]int {
	newest, ranks := 0, make(map[string]int, len(files))
	for _, rank := range before {
		newest = max(newest, rank)
	}
	for pair := range slices.Chunk(order, 2) {
		count := min(pair[0], len(files))
		for _, path := range files[:count] {
			if pair[1] == 0 {
				ranks[path] = before[path]
			} else {
				ranks[path] = newest + pair[1]
			}
		}
		files = files[count:]
	}
	return ranks
}
