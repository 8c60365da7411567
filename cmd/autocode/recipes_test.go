package main

import (
	"regexp"
	"strings"
	"testing"
)

// withoutGo is a script's first line that leaves only what the demo's session needs on PATH. The demo's replay is then a quick simulation.
const withoutGo = `mkdir ../bin && for tool in autocode git sh sed mv rm cat; do ln -s "$(command -v $tool)" ../bin; done; PATH=$(cd ../bin && pwd)` + "\n"

// inSession runs a script in the project of the demo's session, and fails the test unless each of its lines succeeds.
func (d *userProject) inSession(script string) {
	d.t.Helper()
	d.run("sh", "-exc", "cd session\n"+script)
}

func newDemoSession(t *testing.T) *userProject {
	t.Helper()
	d := newUserProject(t)
	d.run("sh", "-ec", withoutGo+"autocode demo --dir .")
	return d
}

// followInSession is follow in the demo's session. A session's name differs from one folder to the next, so it replaces the page's.
func (d *userProject) followInSession(page string, failing ...string) string {
	d.t.Helper()
	name := regexp.MustCompile(`scripted-[0-9a-f]{8}`)
	own := name.FindString(d.run("autocode", "log", "--workspace", "session", "--grep", "Tidy up"))
	return d.follow("session", name.ReplaceAllString(page, own), failing...)
}

func needSandbox(t *testing.T) {
	t.Helper()
	if !hasNamespaces() {
		t.Skip("verify needs a sandbox")
	}
}

func TestTheDemosSuggestionsCanBePasted(t *testing.T) {
	t.Parallel()
	d := newUserProject(t)
	// As after `go run`, the program is not on PATH and does not last.
	shown := d.run("sh", "-ec", withoutGo+`mv ../bin/autocode ../autocode; ../autocode demo --dir "my demo"; rm ../autocode`)
	_, suggestions, _ := strings.Cut(shown, "not on your PATH")
	script := "PATH=$(cd ../bin && pwd)\n"
	for line := range strings.Lines(suggestions) {
		if strings.HasPrefix(line, "  ") && !strings.Contains(line, "autocode bisect") { // That one needs Go, and is in the debugging page's walk.
			script += line
		}
	}
	printed := d.run("sh", "-ec", script+"cat notes/ideas.md")
	for _, want := range []string{"build#1.3", "report.html", "> Tidy up", "Changed 1 file", "turn#1.3 2) total", "Free shipping"} {
		if !strings.Contains(printed, want) {
			t.Errorf("the lines\n%s\ndid not print %q:\n%s", script, want, printed)
		}
	}
	if touched := d.run("sh", "-c", `cd; find . -name enabled -o ! -type d ! -path './.local/state/autocode/*' ! -name .gitconfig ! -name config.toml`); touched != "" {
		t.Errorf("the demo switched recording on, or wrote settings:\n%s", touched)
	}
}

func TestDocsReadmeWalk(t *testing.T) {
	if testing.Short() {
		t.Skip("it walks through the whole page")
	}
	t.Parallel()
	needSandbox(t)
	d := newDemoSession(t)
	d.inSession("mkdir ~/.claude")
	d.followInSession(readPage(t, "README.md"))
	d.inSession("grep -q 'hook claude' ~/.claude/settings.json\ntest -s notes/ideas.md\ntest $(sh price.sh 10 10) = 90\ngit ls-remote origin | grep -q refs/autocode/")
}

// A recipe is what a section of docs/recipes.md starts from, beyond the demo's session, and what must hold after it.
type recipe struct {
	before, after string
	prints        []string
	failing       []string
	// needs is a command that succeeds where the recipe's tools are installed.
	needs    string
	verifies bool
}

// anotherClone begins the part of a recipe that is followed in a fresh clone of that, with no history.
const anotherClone = "In another clone"

// The key is in two pieces, so that no scanner finds one in this file.
const leakedKey = "ghp_" + "x7Kq2mVt9RbN4cLw8ZsY1dHf6GjP3eUa5oTi"

var recipes = map[string]recipe{
	"Get back what the agent deleted": {
		before: "echo mine >> README",
		after:  "grep -q shipping notes/ideas.md\ngrep -q mine README\ntest $(sh price.sh 10 10) = 100",
	},
	"Find the call that broke the build": {after: "sh test.sh\ntest $(sh price.sh 10 10) = 90"},
	"Who wrote this line":                {prints: []string{"> Take 10% off", "+total=$(($1 + $2))"}},
	"Prove a pull request": {
		verifies: true,
		before:   "autocode undo turn#1.3",
		prints:   []string{"> Take 10% off", "from origin"},
		after:    "test $(git rev-list --count origin/main..HEAD) = 1\ntest -z \"$(git ls-files .autocode)\"",
	},
	"Move to a new machine": {
		before: "autocode undo\ngit commit -qam work\ngit push -q origin main",
		prints: []string{"> Take 10% off"},
		after:  "rm -r ../old-history\nautocode log --grep Tidy | grep -q undone\nautocode show HEAD | grep -qF '+total=$(($1 + $2))'",
	},
	"A Node or Python project's dependencies": {
		verifies: true,
		needs:    "npm --version && python3 -c 'import ensurepip'",
		// Each dependency is a package in the project, so that no registry is asked.
		before: `printf 'offline=true\naudit=false\nupdate-notifier=false\n' > .npmrc
			mkdir dep wheels word-1.dist-info
			echo '{"name": "dep", "version": "1.0.0"}' > dep/package.json
			touch dep/index.js word.py word-1.dist-info/RECORD
			echo '{"dependencies": {"dep": "file:dep"}, "scripts": {"test": "node test.js"}}' > package.json
			echo 'require("dep")' > test.js
			printf 'Metadata-Version: 2.1\nName: word\nVersion: 1\n' > word-1.dist-info/METADATA
			printf 'Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n' > word-1.dist-info/WHEEL
			python3 -m zipfile -c wheels/word-1-py3-none-any.whl word.py word-1.dist-info
			rm -r word.py word-1.dist-info
			printf '%s\n' --no-index '--find-links wheels' word==1 > requirements.txt
			echo 'import word' > test.py`,
		prints: []string{"npm ci", "-r requirements.txt"},
		after:  "rm -r node_modules .venv\nautocode verify > ../proof\ngrep -q 'npm ci --ignore-scripts' ../proof",
	},
	"Remove a leaked key": {
		before: `. "$HOOKED"
			autocode enable --agent claude
			prompt Deploy; call 'echo TOKEN=` + leakedKey + ` > deploy.sh'; call 'rm deploy.sh'; stop Done
			autocode journal grep $(autocode runs | head -1 | cut -d' ' -f1) ` + leakedKey,
		failing: []string{"autocode journal scan"},
		prints:  []string{"deploy.sh"},
		after: "autocode journal cat ../clean.zip turn#1.1 deploy.sh | grep -qxF 'TOKEN=[masked]'\n" +
			"autocode journal grep ../clean.zip " + leakedKey + " && exit 1\nautocode runs | grep -q 'no run'",
	},
	"Retry with another agent": {
		before: `printf '[providers.mine]\ncommand = ["sh", "%s/mine.sh"]\n' "$AGENT" > ~/.config/autocode/config.toml
			cat > "$AGENT/mine.sh" <<-'END'
			grep -q 'Keep the notes' && mv README README.md
			echo '{"type": "report", "report": {"answer": "Renamed README."}}'
			END`,
		prints: []string{"/.local/state/autocode/forks/1/.autocode/runs/fork\n"},
		after:  "test -s notes/ideas.md\ntest -s README.md\ntest ! -e README",
	},
	"Free disk space": {
		before: `. "$HOOKED"
			echo '{"answer": "Done."}' > "$AGENT/turn.json"
			autocode fork --before turn#2 --provider scripted
			test -d ~/.local/state/autocode/forks/1
			autocode enable --agent claude
			prompt Newest; stop Done`,
		prints: []string{"Would delete 0 runs", "Deleted 1 run"},
		after:  "autocode log > ../log\ngrep -q Newest ../log\ngrep -q Tidy ../log && exit 1\ntest ! -e ~/.local/state/autocode/forks",
	},
}

func TestDocsRecipes(t *testing.T) {
	if testing.Short() {
		t.Skip("it follows every recipe")
	}
	t.Parallel()
	sections := strings.Split(readPage(t, "docs/recipes.md"), "\n## ")[1:]
	if len(sections) != len(recipes) {
		t.Errorf("the page has %d recipes, and this test %d", len(sections), len(recipes))
	}
	for _, section := range sections {
		title, _, _ := strings.Cut(section, "\n")
		t.Run(title, func(t *testing.T) {
			t.Parallel()
			r, known := recipes[title]
			if !known {
				t.Fatal("nothing says what this recipe must achieve")
			}
			if r.verifies {
				needSandbox(t)
			}
			if r.needs != "" && newUserProject(t).command("sh", "-c", r.needs).Run() != nil {
				t.Skipf("it needs this to work: %s", r.needs)
			}
			d := newDemoSession(t)
			d.write("hooked.sh", readPage(t, "cmd/autocode/testdata/hooked.sh"))
			d.env = append(d.env, "HOOKED="+d.root+"/hooked.sh")
			d.inSession(r.before)
			here, there, moves := strings.Cut(section, anotherClone)
			printed := d.followInSession(here, r.failing...)
			if moves {
				d.run("sh", "-ec", "rm -rf session ~/.local/state; git clone -q origin session")
				printed += d.follow("session", there)
			}
			for _, want := range r.prints {
				if !strings.Contains(printed, want) {
					t.Errorf("it did not print %q:\n%s", want, printed)
				}
			}
			d.inSession(r.after)
		})
	}
}
