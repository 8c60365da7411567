//go:build browser

package main

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
)

func TestBrowser(t *testing.T) {
	browser := startChromium(t)

	t.Run("keys", func(t *testing.T) {
		tab := openReport(browser, t, reportDemo, "")
		tab.shows("overview", "Milestones")
		tab.press(kb.ArrowRight, "1")
		tab.press("j", "2")
		tab.press("]", "4")
		tab.press(kb.ArrowLeft, "3")
		tab.press("c", "build#1.1")
		tab.press("f", "11")
		tab.shows("11", "--- FAIL: TestTop")
		tab.expect(`document.querySelector(".arc.here").dataset.move === "checks build"`)
		tab.press("[", "9")
		tab.press("k", "8")
		tab.press("G", "16")
		tab.press("j", "16")
		tab.press("d", "changes")
		tab.press("g", "overview")
	})

	t.Run("links", func(t *testing.T) {
		tab := openReport(browser, t, reportDemo, "#build#1.3")
		tab.shows("build#1.3", "approximate")
		tab.expect(`view.querySelector(".row.bad mark").textContent === "strings.ToLower(text)"`)
		tab.expect(`view.querySelector(".row.good i:nth-child(2)").textContent === "15"`)
		tab.click(`#timeline a[href="#11"]`)
		tab.shows("11", "recorded FAIL")
		tab.click("#next")
		tab.shows("12", "Prompt")
		for _, move := range [][2]string{{"back", "11"}, {"back", "build#1.3"}, {"forward", "11"}} {
			tab.value("history." + move[0] + "()")
			tab.shows(move[1], "")
		}
		for fragment, at := range map[string]string{"#build%231.2": "build#1.2", "#build#2": "13", "#end": "16"} {
			tab.value(fmt.Sprintf("location.hash = %q", fragment))
			tab.shows(at, "")
		}
		tab.value(`location.hash = "#99"`)
		tab.shows("overview", "no step 99")
	})

	t.Run("the whole change, and a file's history", func(t *testing.T) {
		tab := openReport(browser, t, reportDemo, "")
		tab.click("#to-changes")
		tab.texts(".diff .label", "README.md", "count.go", "main.go", "top.go", "top_test.go")
		tab.expect(`getComputedStyle(view.querySelector(".row .keyword")).color !== getComputedStyle(view).color`)
		tab.click(`.diff a[href="#file=top.go"]`)
		tab.texts(".touch > .entry > a", "build#1.2", "build#2.1")
	})

	t.Run("a session", func(t *testing.T) {
		tab := openReport(browser, t, sessionReportRun(t, 2, 250), "")
		tab.texts(".line.asked .body", "Raise the limits", "Raise them again, time 2")
		tab.texts(".exchange:first-of-type li", "the limits (https://example.com/a)", "a chart (https://example.com/b.png)")
		tab.expect(`view.querySelector("td") && !view.querySelector("img, a:not([href^='#'])")`)
		tab.click("#search")
		tab.do(chromedp.KeyEvent("CASE-377."))
		tab.texts(".entry > a", "turn#2.127")
		tab.click(".entry > a")
		tab.shows("turn#2.127", "Asked: Raise them again")
		tab.texts(".why .target :is(code, strong)", "Limit", "too low")
		tab.value("history.back()")
		tab.texts("mark", "case-377.")
		tab.value("history.back()")
		tab.shows("overview", "")
		tab.click("#search")
		tab.do(chromedp.KeyEvent("part07"))
		tab.click(`.entry > a[href="#file=part07.go"]`)
		tab.texts("h3", "Changed in 25 steps")
	})

	t.Run("back and reload keep the place", func(t *testing.T) {
		tab := openReport(browser, t, reportDemo, "#10")
		tab.value(`scrollTo(0, 900)`)
		tab.press("j", "11")
		tab.expect(`scrollY < 900`)
		tab.value("history.back()")
		tab.shows("10", "")
		tab.expect(`scrollY === 900`)
		tab.value(`scrollTo(0, 700)`)
		tab.expect(`history.state.scroll === 700`)
		tab.do(chromedp.Reload())
		tab.expect(`scrollY === 700`)
		tab = openReport(browser, t, reportDemo, "#changes/4")
		tab.texts(".target .label", "top_test.go")
		tab.inSight(".target .label")
	})

	t.Run("a failure in long, coloured output", func(t *testing.T) {
		tab := openReport(browser, t, longReportRun(t, 2, strings.Repeat("var a=1;", 3000)), "")
		tab.expect(`proof.className === "bad"`)
		tab.click(".code.bad .heading a")
		tab.shows("4", "the last line")
		tab.texts(".failure", "FAIL counter: want 7")
		tab.inSight(".failure")
		tab.expect(`getComputedStyle(view.querySelector(".failure .c1")).color !== getComputedStyle(view).color && !view.textContent.includes("x1b")`)

		// A minified line is folded.
		tab.value(`location.hash = "#build#1.1"`)
		tab.expect(`view.querySelector(".unfold") && view.querySelector(".output").scrollHeight < 150`)
		tab.click(".unfold")
		tab.expect(`view.querySelector(".output").textContent.length > 24000`)
	})

	t.Run("the timeline on a phone", func(t *testing.T) {
		tab := openReport(browser, t, reportDemo, "#changes")
		tab.do(chromedp.EmulateViewport(360, 740))
		tab.value(`scrollTo(0, 1500)`)
		tab.inSight("#drawer")
		tab.click("#drawer")
		tab.inSight(`#timeline a[href="#2"]`)
		tab.click(`#timeline a[href="#2"]`)
		tab.shows("2", "Prompt")
		tab.inSight("#view h2")
	})

	t.Run("light and dark", func(t *testing.T) {
		tab := openReport(browser, t, reportDemo, "")
		const isDark = `(getComputedStyle(document.body).backgroundColor.match(/\d+/)[0] < 128) === %v`
		for _, scheme := range []string{"light", "dark"} {
			media := emulation.SetEmulatedMediaParams{Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}}}
			if _, err := chromedp.Call(tab.ctx, emulation.SetEmulatedMedia, media); err != nil {
				t.Fatal(err)
			}
			tab.expect(isDark, scheme == "dark")
		}
		tab.click("#theme")
		tab.expect(isDark, false)
		tab.do(chromedp.Reload())
		tab.expect(isDark, false)
		tab.do(chromedp.KeyEvent("t"))
		tab.expect(isDark, true)
	})

	t.Run("hostile text on a phone", func(t *testing.T) {
		dir, shown := hostileReportRun(t)
		tab := openReport(browser, t, dir, "")
		tab.do(chromedp.EmulateViewport(360, 740))
		all := strings.Join(tab.tour("view.textContent"), "\n")
		for _, want := range shown {
			if !strings.Contains(all, want) {
				t.Errorf("no step shows %s", want)
			}
		}
		tab.expect(`document.querySelector("h1").textContent === %q`, shown[0])
		for n, got := range tab.tour(`[document.querySelectorAll("script, img").length, document.documentElement.scrollWidth <= innerWidth]`) {
			if got != "2,true" {
				t.Errorf("at step %d, the count of scripts and images and whether the page fits are %s", n, got)
			}
		}
	})

	t.Run("hundreds of steps", func(t *testing.T) {
		tab := openReport(browser, t, longReportRun(t, 300, "done\n"), "#build#1.250")
		tab.shows("build#1.250", "count 250")
		tab.press("j", "build#1.251")
		tab.expect(`view.querySelector(".row.good span").textContent === "251"`)
		tab.press("f", "4")
		tab.shows("4", "autocode journal show SOURCE 4")
		tab.press("k", "3")
		tab.click("section > .more")
		tab.shows("3", "count 60")
		small := tab.tour(`document.querySelectorAll(":not(.output *)").length < 1000`)
		if len(small) != 304 || strings.Contains(strings.Join(small, ""), "false") {
			t.Errorf("of %d steps, some put 1,000 elements or more in the document", len(small))
		}
	})
}

// BenchmarkBrowserOpensASession times the writing of a page of 2,000 calls, and then its loading up to the overview.
func BenchmarkBrowserOpensASession(b *testing.B) {
	dir := sessionReportRun(b, 40, 50)
	tab := openReport(startChromium(b), b, dir, "")
	var writing, loading time.Duration
	for b.Loop() {
		began := time.Now()
		b.ReportMetric(float64(len(reportOf(b, dir))), "page-bytes")
		written := time.Now()
		tab.do(chromedp.Reload())
		tab.inSight(".exchange")
		writing, loading = writing+written.Sub(began), loading+time.Since(written)
	}
	b.ReportMetric(writing.Seconds()/float64(b.N), "write-s")
	b.ReportMetric(loading.Seconds()/float64(b.N), "load-s")
}
