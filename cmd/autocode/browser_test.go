//go:build browser

package main

import (
	"fmt"
	"strings"
	"testing"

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
		tab.press("g", "overview")
	})

	t.Run("links", func(t *testing.T) {
		tab := openReport(browser, t, reportDemo, "#build#1.3")
		tab.shows("build#1.3", "approximate")
		tab.expect(`step.querySelector(".row.bad mark").textContent === "strings.ToLower(text)"`)
		tab.expect(`step.querySelector(".row.good i:nth-child(2)").textContent === "15"`)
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
		tab.do(chromedp.KeyEvent("t"))
		tab.expect(isDark, true)
	})

	t.Run("hostile text on a phone", func(t *testing.T) {
		dir, shown := hostileReportRun(t)
		tab := openReport(browser, t, dir, "")
		tab.do(chromedp.EmulateViewport(360, 740))
		all := strings.Join(tab.tour("step.textContent"), "\n")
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

	t.Run("a thousand steps", func(t *testing.T) {
		tab := openReport(browser, t, longReportRun(t, 1000, "done\n"), "#build#1.750")
		tab.shows("build#1.750", "count 750")
		tab.press("j", "build#1.751")
		tab.expect(`step.querySelector(".row.good span").textContent === "751"`)
		tab.press("f", "4")
		tab.shows("4", "autocode journal show SOURCE 4")
		tab.press("k", "3")
		tab.click(".more")
		tab.shows("3", "count 60")
		small := tab.tour(`document.querySelectorAll("*").length < 1000`)
		if len(small) != 1005 || strings.Contains(strings.Join(small, ""), "false") {
			t.Errorf("of %d steps, some put 1,000 elements or more in the document", len(small))
		}
	})
}
