package owner

import (
	"strconv"
	"strings"
	"testing"
	"time"
)

// timeline reads calls such as "runs a.txt began=0 ended=30 duration=1 background". Times are in seconds.
func timeline(t *testing.T, lines ...string) (calls []Call) {
	for _, line := range lines {
		words := strings.Fields(line)
		call := Call{Kind: Kind(words[0])}
		for _, word := range words[1:] {
			key, value, _ := strings.Cut(word, "=")
			seconds, _ := strconv.ParseFloat(value, 64)
			switch key {
			case "began":
				call.Began = at(seconds)
			case "ended":
				call.Ended = at(seconds)
			case "interrupted":
				call.Interrupted = at(seconds)
			case "duration":
				call.Duration = new(at(seconds).Sub(at(0)))
			case "session":
				call.Session = value
			case "changed":
				call.Changed = strings.Split(value, ",")
			case "captured", "background", "passed", "unlikely":
				*map[string]*bool{"captured": &call.Captured, "background": &call.Background, "passed": &call.Passed, "unlikely": &call.Unlikely}[key] = true
			case "f", "g":
				call.Names = append(call.Names, key)
			default:
				t.Fatalf("%q has the unknown word %q", line, word)
			}
		}
		calls = append(calls, call)
	}
	return calls
}

func at(seconds float64) time.Time {
	return time.Unix(1_000_000, 0).Add(time.Duration(seconds * float64(time.Second)))
}

// Each timeline has the calls, what became of the file f and when, and whose change that is.
func TestTimelines(t *testing.T) {
	for name, c := range map[string][]string{
		"no call":                             {"written 1", "outside"},
		"a file tool's own file":              {"edits f began=0 ended=600", "written 599", "0"},
		"another file during a file tool":     {"edits g began=0 ended=600", "written 1", "outside"},
		"a formatter after a file tool":       {"edits f began=0 ended=1 captured", "written 5", "0"},
		"too late for a formatter":            {"edits f began=0 ended=1 captured", "written 7", "outside"},
		"a command after a file tool":         {"edits f began=0 ended=1 captured", "runs began=2 ended=3", "written 2.5", "1"},
		"an edit that was denied":             {"edits f began=0", "written 60", "0 doubtful"},
		"an edit that failed":                 {"edits f began=0 ended=60 unlikely", "written 30", "0 doubtful"},
		"a reading call":                      {"reads f began=0 ended=2", "written 1", "outside"},
		"the wait for permission":             {"runs began=0 ended=60 duration=2", "written 30", "outside"},
		"a deletion in that wait":             {"runs began=0 ended=60 duration=2", "deleted 30", "outside"},
		"after that wait":                     {"runs began=0 ended=60 duration=2", "written 59", "0"},
		"early in a long command":             {"runs began=0 ended=600", "written 9", "0"},
		"late in a long command":              {"runs began=0 ended=600", "written 11", "0 doubtful"},
		"late, and named":                     {"runs f began=0 ended=600", "written 599", "0"},
		"late, and deleted":                   {"runs began=0 ended=600", "deleted 599", "0"},
		"after a command's end":               {"runs f began=0 ended=1", "written 60", "outside"},
		"a command with no end":               {"runs f began=0", "written 60", "0 doubtful"},
		"a denied command, passed by another": {"runs began=0 passed", "deleted 5", "0 doubtful"},
		"a denied command beside a real one":  {"runs began=0 passed", "runs began=2 ended=3", "written 2.5", "1"},
		"after an interrupt":                  {"runs began=0 interrupted=3", "written 6", "outside"},
		"a command with no first hook":        {"runs ended=60", "written 59", "0 doubtful"},
		"in the background":                   {"runs f began=0 ended=1 background captured", "written 60", "0 doubtful"},
		"deleted beside the background":       {"runs began=0 ended=1 background captured", "deleted 60", "0 doubtful"},
		"a command beside the background":     {"runs began=0 ended=1 background captured", "runs began=60 ended=62", "written 61", "1 inexact"},
		"a command that runs elsewhere":       {"runs began=0 ended=2 unlikely", "written 1", "0 doubtful"},
		"two calls":                           {"runs began=0 ended=3", "runs began=1 ended=3", "written 2", "1 inexact"},
		"two calls, of which one names it":    {"runs f began=0 ended=3", "runs began=1 ended=3", "written 2", "0"},
		"two sessions":                        {"runs began=0 session=b", "runs began=1 ended=3", "written 2", "1 doubtful"},
		"two sessions, of which one names it": {"runs began=0 ended=4000", "edits f began=3000 ended=3001 session=b", "written 3000.5", "1"},
		"another session that left it alone":  {"runs began=0 ended=3", "runs began=1 ended=2 session=b changed=g", "written 1.5", "0"},
		"over another session's edit":         {"runs f began=0 ended=60", "edits f began=1 ended=2 session=b changed=f", "written 50", "0 doubtful"},
		"a call abandoned long ago":           {"runs began=0 session=b", "runs began=4000 ended=4002", "written 4001", "1"},
	} {
		calls, what, want := timeline(t, c[:len(c)-2]...), strings.Fields(c[len(c)-2]), c[len(c)-1]
		seconds, _ := strconv.ParseFloat(what[1], 64)
		verdict := Decide(Change{Path: "f", Deleted: what[0] == "deleted", Written: at(seconds)}, calls)
		got := strconv.Itoa(verdict.Call)
		switch {
		case verdict.Call == Outside:
			got = "outside"
		case verdict.Doubtful:
			got += " doubtful"
		case verdict.Inexact:
			got += " inexact"
		}
		if got != want {
			t.Errorf("%s: got %s, want %s", name, got, want)
		}
	}
}
