package blame_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/autocode/autocode/engine/internal/host/caller"
	"github.com/autocode/autocode/engine/internal/read/blame"
	"github.com/autocode/autocode/engine/internal/read/catalog"
	"github.com/autocode/autocode/engine/internal/supply/session/sessiontest"
)

func blamed(p *sessiontest.Project, path string) string {
	known, err := catalog.Of(p.Root, p.Host)
	p.Must(err)
	turns, err := known.Log(p.Context(), catalog.Filter{}, caller.Observer{})
	p.Must(err)
	content, err := os.ReadFile(filepath.Join(p.Root, path))
	p.Must(err)
	lines, err := blame.File(p.Context(), turns, p.Root, path, content)
	p.Must(err)
	var words []string
	for _, line := range lines {
		who := string(line.By)
		if line.By == blame.Agent {
			who = line.Turn.Prompt + "/" + line.Position.At
		}
		words = append(words, line.Text+"="+who)
	}
	return strings.Join(words, " ")
}

func TestEachLineKeepsItsAuthor(t *testing.T) {
	for name, c := range map[string]struct {
		work       func(one, two *sessiontest.Agent)
		path, want string
	}{
		"with nothing recorded": {func(_, _ *sessiontest.Agent) {}, "f", "a=earlier b=earlier"},
		"through a stash": {func(one, two *sessiontest.Agent) {
			one.Turn("add", "true", "echo c >> f")
			one.Sh("echo mine >> f")
			two.Turn("look", "git stash -q", "git stash pop -q")
			one.Sh("sed -i.old s/a/A/ f")
		}, "f", "A=outside b=earlier c=add/turn#1.2 mine=outside"},
		"edited before any agent touched it": {func(one, _ *sessiontest.Agent) {
			one.Turn("other", "touch g")
			one.Sh("echo mine >> f")
			one.Turn("add", "echo c >> f")
		}, "f", "a=earlier b=earlier mine=outside c=add/turn#2.1"},
		"in sessions that take turns": {func(one, two *sessiontest.Agent) {
			one.Prompt("first")
			two.Turn("second", "echo c >> f")
			one.Call("echo d >> f")
		}, "f", "a=earlier b=earlier c=second/turn#1.1 d=first/turn#1.1"},
		"through a rename and new line ends": {func(one, _ *sessiontest.Agent) {
			one.Turn("add", "echo c >> f")
			one.Turn("move", "mv f g", `printf 'a\r\nb\r\nc\r\nd\r\n' > g`)
		}, "g", "a=earlier b=earlier c=add/turn#1.1 d=move/turn#2.2"},
		"through the move of a large folder": {func(one, _ *sessiontest.Agent) {
			one.Turn("add", "mkdir old; for n in $(seq 100 400); do echo $n > old/$n; done")
			one.Turn("move", "mv old new")
		}, "new/400", "400=add/turn#1.1"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := sessiontest.New(t, `printf 'a\nb\n' > f`)
			if c.work(p.Agent("one"), p.Agent("two")); blamed(p, c.path) != c.want {
				t.Errorf("got  %s\nwant %s", blamed(p, c.path), c.want)
			}
		})
	}
}

func BenchmarkFiveHundredVersions(b *testing.B) {
	p := sessiontest.New(b, "seq 2000 > f")
	agent, lines := p.Agent("one"), strings.Fields(p.Sh("cat f"))
	for version := range 500 {
		if version%10 == 0 {
			agent.Prompt(fmt.Sprint("edit ", version))
		}
		end := agent.Begin("Edit", "f")
		lines[version*37%2000] = fmt.Sprintf("\tresult = append(result, transform(item, %d))", version)
		p.Must(os.WriteFile(filepath.Join(p.Root, "f"), []byte(strings.Join(lines, "\n")), 0o666))
		end("")
	}
	agent.Stop()
	for b.Loop() {
		if got := strings.Count(blamed(p, "f"), "=edit "); got != 500 {
			b.Fatalf("%d lines are an agent's", got)
		}
	}
}
