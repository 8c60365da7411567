package page

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"io"
	"regexp"
	"slices"
	"sync"
)

// A failure is a line of output that seems to tell what went wrong.
type failure struct {
	// at is where the line begins.
	at int64
	certainty
}

// A certainty ranks failures. Passing tests and harmless logs also say "error" and "FAILED".
type certainty int

const (
	// mention is a line that only has such a word in it.
	mention certainty = iota + 1
	// likely is one that begins with it, or a stack trace.
	likely
	// reported is one in the form that a test runner or a compiler gives to a failure.
	reported
)

var failureForms = sync.OnceValue(func() map[certainty]*regexp.Regexp {
	return map[certainty]*regexp.Regexp{
		reported: regexp.MustCompile(`^(?:\s*--- FAIL: |(?:FAIL|ERROR): \w+ \(\S+\)|E {3,}\S|panic: |\s*not ok \d|\s*● .* › |thread '.*panicked|` +
			`error\[E\d+\]|\S+[:(]\d+(?:[:,]\d+)?\)?: (?:fatal )?error\b|\S+\.go:\d+:\d+: )`),
		likely:  regexp.MustCompile(`^\s*(?:FAIL(?:ED)?(?::|\t|$| \S*[:/.]|\s\s)|Traceback \(most|[\w.]*(?:Error|Exception)(?::| \[|$)|(?:error|fatal): |[✕✗×] )`),
		mention: regexp.MustCompile(`FAIL|ERROR|[Ee]rror:|not found|No such file|denied`),
	}
})

// failureClues has a part of every form, so that most lines need no regular expression.
var failureClues = []string{"FAIL", "ERROR", "rror", "Exception", "E   ", "panic", "Traceback", "fatal", "not ", "No such", "denied", ".go:", "=== ", "●", "✕", "✗", "×"}

var (
	goTestName = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^\s*(?:=== [A-Z]+|--- FAIL:) +(\S+)`) })
	goTestLog  = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^\s+\S+\.go:\d+: `) })
)

// A failureFinder reads output a line at a time.
type failureFinder struct {
	found map[certainty][]failure
	// goTest is the test that `go test -v` is running, and lastLog where each test last logged. Its reason comes before its verdict.
	goTest  string
	lastLog map[string]int64
	// traceback is the index, among the reported ones, of unittest's heading whose reason is still to come, or -1.
	traceback int
}

// findFailures returns at most so many, in order, and the index of the one to show first.
func findFailures(output io.Reader, most int) (failures []failure, first int, err error) {
	f := failureFinder{found: map[certainty][]failure{}, lastLog: map[string]int64{}, traceback: -1}
	lines := bufio.NewReaderSize(output, 64<<10)
	for at := int64(0); err == nil || errors.Is(err, bufio.ErrBufferFull); {
		var line []byte
		line, err = lines.ReadSlice('\n')
		if start := line[:min(len(line), 400)]; slices.ContainsFunc(failureClues, func(clue string) bool { return bytes.Contains(start, []byte(clue)) }) {
			f.read(bytes.TrimRight(terminalCodes().ReplaceAll(start, nil), "\r\n"), at)
		}
		at += int64(len(line))
	}
	failures, first = f.best(most)
	return failures, first, err
}

func (f *failureFinder) read(line []byte, at int64) {
	if name := goTestName().FindSubmatch(line); name != nil {
		f.goTest = string(name[1])
		if logged, ok := f.lastLog[f.goTest]; ok && bytes.Contains(line, []byte("--- FAIL")) {
			at = logged
		}
	} else if goTestLog().Match(line) && len(f.lastLog) < 1<<16 {
		f.lastLog[f.goTest] = at
		return
	}
	for level := reported; level >= mention; level-- {
		if !failureForms()[level].Match(line) {
			continue
		}
		switch {
		case level == likely && f.traceback >= 0 && bytes.HasPrefix(line, []byte("Traceback")):
		case level == likely && f.traceback >= 0:
			f.found[reported][f.traceback].at, f.traceback = at, -1
		case level == reported && len(f.found[level]) >= maxFailures:
			f.traceback = -1
		default:
			if level == reported {
				f.traceback = -1
			}
			if level == reported && (bytes.HasPrefix(line, []byte("FAIL: ")) || bytes.HasPrefix(line, []byte("ERROR: "))) {
				f.traceback = len(f.found[level])
			}
			f.found[level] = append(f.found[level][max(0, len(f.found[level])-maxFailures):], failure{at, level})
		}
		return
	}
}

const maxFailures = 50

// best prefers a runner's first report. Where there is none it prefers the last sign of one, since a script ends at its failure.
func (f *failureFinder) best(most int) (failures []failure, first int) {
	byPlace := func(a, b failure) int { return cmp.Compare(a.at, b.at) }
	slices.SortFunc(f.found[reported], byPlace)
	slices.Reverse(f.found[likely])
	slices.Reverse(f.found[mention])
	failures = slices.Concat(slices.Compact(f.found[reported]), f.found[likely], f.found[mention])
	if failures = failures[:min(len(failures), most)]; len(failures) == 0 {
		return nil, 0
	}
	shownFirst := failures[0]
	// What lies just after a surer failure is part of it.
	const nearby = 200
	var apart []failure
	for _, each := range failures {
		if !slices.ContainsFunc(apart, func(kept failure) bool {
			return kept.at == each.at || kept.certainty > each.certainty && each.at > kept.at && each.at-kept.at < nearby
		}) {
			apart = append(apart, each)
		}
	}
	slices.SortFunc(apart, byPlace)
	return apart, slices.Index(apart, shownFirst)
}
