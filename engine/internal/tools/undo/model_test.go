package undo_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/autocode/autocode/engine/internal/read/history"
	"github.com/autocode/autocode/engine/internal/supply/session/sessiontest"
	"github.com/autocode/autocode/engine/internal/tools/undo"
	"github.com/autocode/autocode/events"
)

// A world has an agent, a person and a colleague, who each append numbered lines to their own part of a few files. So every line says who wrote it.
type world struct {
	project
	draw  *rapid.T
	count int
	// agents holds the lines that are surely the agent's, and others those of the person and the colleague.
	agents, others []string
}

// add returns the command with which someone writes a line, into a file of their own or into their part of a shared one.
func (w *world) add(who string) (command, path, line string) {
	w.count++
	line = fmt.Sprintf("%s-%d", who, w.count)
	if path = rapid.SampledFrom([]string{"one", "two", line}).Draw(w.draw, "file"); path == line {
		return fmt.Sprintf("echo %s > %[1]s", line), path, line
	}
	return fmt.Sprintf("sed 's/^end of %s$/%s\\\n&/' %s > ../draft; cat ../draft > %[3]s", who, line, path), path, line
}

func (w *world) personWrites(except string) {
	if command, path, line := w.add("person"); path != except {
		w.Sh(command)
		w.others = append(w.others, line)
	}
}

// colleaguePushes returns a command with which Git brings in a colleague's new commit.
func (w *world) colleaguePushes() string {
	command, _, line := w.add("colleague")
	w.Sh("cd ../upstream; " + command + "; git add -A; git commit -qm theirs")
	w.others = append(w.others, line)
	return rapid.SampledFrom([]string{
		"git pull -q --no-rebase --no-edit --autostash", "git pull -q --rebase --autostash",
		"git add -A; git commit -qm work --allow-empty; git pull -q --rebase", "git fetch -q; git stash -qu; git merge -q --no-edit @{u}; git stash pop -q || true",
	}).Draw(w.draw, "pull")
}

func (w *world) act() {
	a := w.agent
	switch rapid.SampledFrom([]string{"shell", "edit", "person", "read", "pull", "pull and edit", "person pulls", "commit", "stash"}).Draw(w.draw, "act") {
	case "shell":
		command, _, line := w.add("agent")
		a.Call(command)
		w.agents = append(w.agents, line)
	case "edit": // The person saves another file while it waits for permission.
		command, path, line := w.add("agent")
		end := a.Begin("Edit", path)
		w.personWrites(path)
		w.Sh(command)
		end("")
		w.agents = append(w.agents, line)
		// A save just after that would pass for a formatter's. So the agent stops, and a notice lets the same turn go on.
		a.Stop()
		a.Send(sessiontest.Input{Event: "UserPromptSubmit", Prompt: "<task-notification>"})
	case "person":
		w.personWrites("")
	case "read":
		end := a.Begin("Bash", "git status && cat one")
		w.personWrites("")
		end("")
	case "pull":
		a.Call(w.colleaguePushes())
	case "pull and edit":
		pull := w.colleaguePushes()
		command, _, line := w.add("agent")
		a.Call(pull + "; " + command)
		w.agents = append(w.agents, line)
	case "person pulls":
		pull, end := w.colleaguePushes(), a.Begin("Bash", "make")
		w.Sh(pull)
		end("")
	case "commit":
		a.Call("git add -A; git commit -qm work --allow-empty")
	case "stash":
		a.Call("git stash -qu")
		a.Call("git stash pop -q || true")
	}
}

// However an agent, a person and Git take turns, undo removes no line of the person's or the colleague's, and every line of the agent's.
func TestUndoTakesBackOnlyAndAllTheAgentsWork(t *testing.T) {
	fewerChecks(t)
	rapid.Check(t, func(draw *rapid.T) {
		p := sessiontest.New(t, `for who in agent person colleague; do seq -f "$who context %g" 4; echo "end of $who"; done > one; cp one two`)
		p.Sh("git clone -q . ../upstream; git remote add origin ../upstream; git fetch -q; git branch -qu origin/$(git branch --show-current)")
		w := &world{project: project{p, p.Agent("one")}, draw: draw}
		w.agent.Prompt("work")
		for range rapid.IntRange(1, 7).Draw(draw, "acts") {
			w.act()
		}
		w.agent.Stop()
		if _, err := w.try(undo.Request{Asked: undo.Asked{Kind: events.OperationUndo, Position: history.Position{At: "turn#1"}}}); err != nil {
			draw.Fatal(err)
		}
		left := strings.Fields(w.Sh("cat *"))
		for _, line := range slices.Concat(w.agents, w.others) {
			if stays := slices.Contains(w.others, line); slices.Contains(left, line) != stays {
				draw.Fatalf("%s should stay: %v. The files hold %v", line, stays, left)
			}
		}
	})
}
