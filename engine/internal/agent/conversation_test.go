package agent

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/autocode/autocode/engine/internal/host/fsutil"
)

func TestAShortenedCopyEndsBeforeThePrompt(t *testing.T) {
	const (
		first  = `{"type":"user","promptId":"p1","sessionId":"old"}` + "\n" + `{"type":"assistant","sessionId":"old","see":"/old/result.txt"}` + "\n"
		queue  = `{"type":"queue-operation","content":"second"}` + "\n"
		second = `{"type":"user","promptId":"p2","sessionId":"old"}` + "\n"
		typed  = `{"type":"attachment","attachment":{"type":"queued_command"}}` + "\n"
		log    = first + queue + second + typed
	)
	for name, c := range map[string]struct {
		mark Bookmark
		want string
		err  error
	}{
		"by its id, in a fork":    {mark: Bookmark{Turn: "p2"}, want: first},
		"by its offset":           {mark: Bookmark{Offset: int64(len(first))}, want: first},
		"typed in mid-turn":       {mark: Bookmark{Turn: "p2", Queued: true}, want: first + second},
		"the first":               {mark: Bookmark{Turn: "p1"}},
		"an unknown id":           {mark: Bookmark{Turn: "p3"}, err: errNoPrompt},
		"an offset inside a line": {mark: Bookmark{Offset: 3}, err: errNoPrompt},
	} {
		dir := t.TempDir()
		original := filepath.Join(dir, "old.jsonl")
		writeFile(t, original, log)
		c.mark.Session, c.mark.Log, c.mark.At = "old", fsutil.Path(original), time.Now()
		id, err := claude().Conversations.Shorten(t.Context(), c.mark, Program{})
		got, _ := os.ReadFile(filepath.Join(dir, id+".jsonl"))
		if want := strings.ReplaceAll(c.want, `"old"`, `"`+id+`"`); !errors.Is(err, c.err) || string(got) != want || id == "old" {
			t.Errorf("%s: got %v and %s, want %s", name, err, got, want)
		}
		if after, _ := os.ReadFile(original); string(after) != log {
			t.Errorf("%s: the original became %s", name, after)
		}
	}
}

func TestACodexThatForksEverythingIsNotTrusted(t *testing.T) {
	program := Program{Run: func(_ context.Context, invocation Invocation) (Exit, error) {
		fmt.Fprintln(invocation.Stdout, `{"id":2,"result":{"thread":{"id":"new","turns":[{"id":"t1"},{"id":"t2"}]}}}`)
		_, err := io.ReadAll(invocation.MoreStdin)
		return Exit{}, err
	}}
	for turn, want := range map[string]string{"t2": "", "t3": "new"} {
		if id, err := forkCodexThread(t.Context(), Bookmark{Session: "old", Turn: turn}, program); id != want || (err == nil) != (want != "") {
			t.Errorf("before %s: got %q and %v", turn, id, err)
		}
	}
}
