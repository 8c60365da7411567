package history_test

import (
	"errors"
	"fmt"
	"slices"
	"testing"

	"github.com/autocode/autocode/engine/internal/read/history"
	"github.com/autocode/autocode/engine/internal/supply/session/sessiontest"
)

func TestAnOpenTurnReadsLikeAnyOther(t *testing.T) {
	agent := sessiontest.New(t, "").Agent("one")
	agent.Prompt("go")
	agent.Call("touch a")
	agent.Sh("touch mine")
	agent.Call("touch b")
	open := func() *history.History {
		h, err := history.Open(agent.Dir())
		agent.Must(err)
		t.Cleanup(func() { h.Close() })
		return h
	}
	h := open()
	timeline, err := h.Timeline()
	agent.Must(err)
	var got []string
	for _, point := range timeline {
		changes, err := h.Changes(h.Before(point), point)
		located, locateErr := h.Locate(point.String())
		if agent.Must(errors.Join(err, locateErr)); located != point {
			t.Errorf("%s is found as %s", point, located)
		}
		got = append(got, fmt.Sprint(point, history.PathsOf(changes)))
	}
	if want := []string{"1 []", "2 []", "turn#1.1 [a]", "turn#1.2-before [mine]", "turn#1.2 [b]", "3 []"}; !slices.Equal(got, want) {
		t.Errorf("got %q\nwant %q", got, want)
	}
	standing, err := h.Standing()
	if agent.Must(err); standing.Status != history.Running || standing.Unexportable != nil || h.Journalled() != 2 || open().Digest() != h.Digest() {
		t.Errorf("it stands at %+v, with %d events journalled, or reads differently each time", standing, h.Journalled())
	}
}
