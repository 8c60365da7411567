//go:build browser

package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"
)

// startChromium returns the context of a headless browser, from which tabs are made.
func startChromium(t testing.TB) context.Context {
	program, err := exec.LookPath("chromium")
	if err != nil {
		t.Fatalf("these tests need Chromium, which .ci/browser installs: %v", err)
	}
	// The browser has to outlive the test's own context, which ends before the tabs are checked and closed.
	allocator, release := chromedp.NewExecAllocator(context.WithoutCancel(t.Context()), append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(program), chromedp.Env("HOME="+t.TempDir()), chromedp.DisableGPU,
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true))...)
	t.Cleanup(release)
	browser, stop := chromedp.NewContext(allocator)
	t.Cleanup(stop)
	if err := chromedp.Do(browser); err != nil {
		t.Fatal(err)
	}
	return browser
}

// A reportTab shows one report. Its test fails if the page makes a request, raises an error or opens a dialog.
type reportTab struct {
	ctx context.Context
	t   testing.TB
}

func openReport(browser context.Context, t testing.TB, history, fragment string) reportTab {
	path := filepath.Join(t.TempDir(), "report.html")
	if err := os.WriteFile(path, []byte(reportOf(t, history)), 0o666); err != nil {
		t.Fatal(err)
	}
	url := "file://" + path
	var loads atomic.Int32
	ctx, closeTab := chromedp.NewContext(browser, chromedp.WithListener(func(event any) {
		switch e := event.(type) {
		case *network.EventRequestWillBeSent:
			if loads.Add(1); e.Request.URL != url {
				t.Errorf("the page asked for %s", e.Request.URL)
			}
		case *runtime.EventExceptionThrown:
			t.Errorf("script error: %+v", e.ExceptionDetails.Exception)
		case *log.EventEntryAdded:
			t.Errorf("the browser says: %s", e.Entry.Text)
		case *page.EventJavascriptDialogOpening:
			t.Errorf("the page opened a dialog: %s", e.Message)
		}
	}))
	ctx, cancel := context.WithTimeout(ctx, 3*time.Minute)
	t.Cleanup(cancel)
	t.Cleanup(closeTab)
	tab := reportTab{ctx, t}
	t.Cleanup(func() {
		// A tab's messages come in order, so the listener has seen every event once this is answered.
		if tab.value(`"the end"`); loads.Load() == 0 {
			t.Error("the page was not watched: not even its own request was seen")
		}
	})
	tab.do(chromedp.EmulateViewport(1280, 800), chromedp.Navigate(url+fragment))
	return tab
}

func (tab reportTab) do(actions ...chromedp.Action[chromedp.Void]) {
	tab.t.Helper()
	if err := chromedp.Do(tab.ctx, actions...); err != nil {
		tab.t.Fatal(err)
	}
}

func evaluate[T any](tab reportTab, expression string) T {
	tab.t.Helper()
	value, err := chromedp.Run(tab.ctx, chromedp.Evaluate[T](expression))
	if err != nil {
		tab.t.Fatalf("%s: %v", expression, err)
	}
	return value
}

func (tab reportTab) value(expression string) string {
	tab.t.Helper()
	return evaluate[string](tab, "String("+expression+")")
}

// expect waits until a script expression is true. The library's own polling needs eval, which the page forbids.
func (tab reportTab) expect(expression string, args ...any) {
	tab.t.Helper()
	expression = fmt.Sprintf(expression, args...)
	for began := time.Now(); !evaluate[bool](tab, "Boolean("+expression+")"); time.Sleep(10 * time.Millisecond) {
		if time.Since(began) > 20*time.Second {
			tab.t.Fatalf("never %s\nat %s", expression, tab.value(`location.hash + " " + view.innerText.slice(0, 500)`))
		}
	}
}

// shows waits until the page is at a position and holds some text.
func (tab reportTab) shows(at, text string) {
	tab.t.Helper()
	tab.expect(`document.querySelector("[aria-current], #toolbar .here")?.hash === %q && view.textContent.includes(%q)`, "#"+at, text)
}

// press types a key, which must lead to a position.
func (tab reportTab) press(key, at string) {
	tab.t.Helper()
	tab.do(chromedp.KeyEvent(key))
	tab.shows(at, "")
	tab.expect(`location.hash === %q`, "#"+at)
}

func (tab reportTab) click(selector string) {
	tab.t.Helper()
	tab.do(chromedp.Click(chromedp.CSS(selector)))
}

// inSight waits until nothing covers the start of an element, and it needs no scrolling.
func (tab reportTab) inSight(selector string) {
	tab.t.Helper()
	tab.expect(`(e => e?.contains(document.elementFromPoint(e.getBoundingClientRect().left + 8, e.getBoundingClientRect().top + 8)))(document.querySelector(%q))`, selector)
}

// texts waits until the elements of the view that a selector finds hold these.
func (tab reportTab) texts(selector string, want ...string) {
	tab.t.Helper()
	tab.expect(`[...view.querySelectorAll(%q)].map(e => e.textContent).join("|") === %q`, selector, strings.Join(want, "|"))
}

// tour visits every step, and returns the value of an expression at each.
func (tab reportTab) tour(expression string) []string {
	tab.t.Helper()
	return evaluate[[]string](tab, `Array.from({length: slider.max - slider.min + 1}, (_, n) => {
		slider.value = +slider.min + n;
		slider.dispatchEvent(new Event("input"));
		return String(`+expression+`);
	})`)
}
