package term

import (
	"fmt"
	"time"
)

// A status is one line on standard error that is redrawn in place, and makes way for other output.
type status struct {
	text  func() string
	shown bool
	timer *time.Timer
}

// redraw is also how long work must last before its status appears at all.
const redraw = 250 * time.Millisecond

// Status shows what text returns, afresh a few times a second, until the next call. Nil shows
// nothing. Off a terminal it does nothing. Text runs under the terminal's lock, so it must not print.
func (t *Terminal) Status(text func() string) {
	if !t.Err.capable {
		return
	}
	t.mutex.Lock()
	defer t.mutex.Unlock()
	t.status.text = text
	if text == nil {
		t.eraseStatus()
	} else if t.status.timer == nil {
		t.status.timer = time.AfterFunc(redraw, t.drawStatus)
	}
}

func (t *Terminal) drawStatus() {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	if t.status.text == nil || t.paging() {
		t.status.timer = nil
		return
	}
	fmt.Fprintf(t.Err.file, "\r\x1b[K%s", t.Err.Paint(Dim, Fit(t.status.text(), t.Err.Width()-1)))
	t.status.shown = true
	t.status.timer.Reset(redraw)
}

func (t *Terminal) eraseStatus() {
	if t.status.shown {
		fmt.Fprint(t.Err.file, "\r\x1b[K")
		t.status.shown = false
	}
}
