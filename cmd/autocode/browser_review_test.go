//go:build browser

package main

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/autocode/autocode/events"
)

// awkwardReportRun is a session with all that once misled a reviewer. Its first check fails, and is then replaced.
func awkwardReportRun(t testing.TB) string {
	r := newReportRun(t)
	numbered := func(word string, count int) (lines string) {
		for n := 1; n <= count; n++ {
			lines += fmt.Sprintf("%s number %d.\n", word, n)
		}
		return lines
	}
	files := map[string]string{"long.txt": strings.Repeat("word ", 255) + "final\n", "old.txt": numbered("kept", 9), "sum_test.go": "want 6\n"}
	tree := func() events.Digest {
		var entries events.Tree
		for _, name := range slices.Sorted(maps.Keys(files)) {
			entries = append(entries, events.TreeEntry{Name: name, Kind: events.File, Ref: r.put(files[name])})
		}
		return r.put(string(entries.Encode())).SHA256
	}
	r.create(events.RunCreated{Brief: "Tidy up", Workdir: ".", Workflow: events.WorkflowSession, Source: tree()}, events.Route{Provider: "scripted"})
	var steps []events.Step
	var calls []events.Entry
	call := func(output string, exit int) {
		steps = append(steps, events.Step{Source: tree(), Label: "work", Exact: true, Call: len(steps) + 1})
		calls = append(calls, events.Entry{Kind: events.EntryTool, Command: "work", Output: output, ExitCode: &exit})
	}
	files["long.txt"], files["new.txt"] = strings.Repeat("word ", 255)+"last\n", files["old.txt"]+"one more\n"
	delete(files, "old.txt")
	call("", 0)
	files["rows.txt"], files["sum_test.go"] = numbered("row", 400), "want 5\n"
	call(numbered("printed", 400), 0)
	call(numbered("before", 200)+"a.c:3: error: the reason\n"+numbered("after", 200), 1)
	for n := range 700 {
		files[fmt.Sprintf("many%03d", n)] = fmt.Sprintln(n)
	}
	call("", 0)
	r.dispatch("", events.AnswerReport{Answer: "**Done**: __init__.py has 2*3*4, and ~~this~~."}, steps, calls...)
	r.add(&events.DecisionMade{Kind: events.DecisionCheck, Checks: []string{"make test"}})
	noise := numbered(strings.Repeat("noise ", 12), 1500)
	r.checks(1, "0 jobs FAILED\n"+noise+"FAIL: sums differ\n"+noise)
	r.add(&events.DecisionMade{Kind: events.DecisionCheck, Checks: []string{"true"}})
	r.checks(0, "")
	return r.dir
}

func TestBrowserAsAReviewer(t *testing.T) {
	browser, dir := startChromium(t), awkwardReportRun(t)

	t.Run("the real failure, and the way to the next", func(t *testing.T) {
		tab := openReport(browser, t, dir, "#5")
		tab.texts(".failure", "FAIL: sums differ")
		tab.inSight(".failure")
		tab.do(chromedp.KeyEvent("n"))
		tab.texts(".failure", "0 jobs FAILED")
		tab.inSight(".failure")
		tab.value(`location.hash = "#turn#1.3"`)
		tab.texts(".failure", "a.c:3: error: the reason")
		tab.inSight(".failure")
	})

	t.Run("a word in a long line, and a rename", func(t *testing.T) {
		tab := openReport(browser, t, dir, "#turn#1.1")
		tab.texts(".row mark", "final", "last")
		tab.inSight(".row.good mark")
		tab.texts(".diff .tag", "renamed")
		tab.texts(".row.good > span:not(:has(mark))", "one more")
		tab.click(`a[href="#file=old.txt"]`)
		tab.texts(".touch .label", "new.txt")
	})

	t.Run("a search result opens at its match", func(t *testing.T) {
		for _, query := range []string{"printed number 300.", "row number 300.", "__init__.py", "~~this"} {
			tab := openReport(browser, t, dir, "")
			tab.click("#search")
			tab.do(chromedp.KeyEvent(query + kb.Enter + kb.Enter))
			tab.texts("mark.found", query)
			tab.inSight("mark.found")
		}
	})

	t.Run("the overview", func(t *testing.T) {
		tab := openReport(browser, t, dir, "")
		tab.texts(".markdown", "Done: __init__.py has 2*3*4, and this.")
		tab.click(".original")
		tab.texts(".formatted", "As written**Done**: __init__.py has 2*3*4, and ~~this~~.")
		tab.texts(".chips > .aside", "3 of 4 calls changed")
		tab.texts(".reply .output", "make test", "true")
		tab.texts(".code.bad .label", "make test")
		tab.expect(`proof.className === "wary" && proof.textContent.includes("no longer runs: make test")`)
		tab.texts(".tests .entry", "sum_test.go+1 −1")
		tab.click(".tests a")
		tab.texts(".target .row.good mark", "5")
		tab.value(`location.hash = "#file=many699"`)
		tab.texts("h3", "Changed in 1 step")
		tab.texts(".row.good span", "699")

		hostile, _ := hostileReportRun(t)
		openReport(browser, t, hostile, "").expect(`/question.*answer/.test(view.querySelector(".reply").textContent)`)
	})
}

func TestBrowserFollowsARename(t *testing.T) {
	d, play := newRecordedProject(t)
	play(`prompt Move; call 'seq 20 > a'; echo mine >> a; call 'mv a b'; call 'seq 50 70 > a'; call 'mv a c'; call 'echo 21 >> b'; stop Done.`)
	d.run("autocode", "replay", "--export", "../recording")

	tab := openReport(startChromium(t), t, filepath.Join(d.root, "recording"), "#file=b")
	tab.texts(".touch .label", "a", "a", "b", "b")
	tab.value(`location.hash = "#file=c"`)
	tab.texts(".touch .label", "a", "c")
	tab.value(`location.hash = "#changes"`)
	tab.texts(".list .tag.wary", "outside edit")
}

func TestBrowserOnARange(t *testing.T) {
	d := newUserProject(t)
	scripts, err := filepath.Abs("testdata")
	if err != nil {
		t.Fatal(err)
	}
	d.env = append(d.env, "HOOKED="+filepath.Join(scripts, "hooked.sh"))
	d.run("sh", filepath.Join(scripts, "range.sh"))
	d.run("autocode", "replay", "main..HEAD", "--export", "../range")

	tab := openReport(startChromium(t), t, filepath.Join(d.root, "range"), "")
	tab.texts(".commits .entry > :not(code)", "Count to ten", "turn#1", "Add a greeting", "turn#2", "Write a README", "no recorded turn")
	tab.texts(".sessions .chip", "turn#1", "turn#2")
	tab.value(`location.hash = view.querySelector(".sessions .entry + .entry code").textContent + ":turn#1.2"`)
	tab.shows("turn#2.2", "undone")
}
