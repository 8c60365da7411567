package main

import (
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"
)

// A pageCommand is a command in a page's console block, with what is typed at it and what it is shown to print.
type pageCommand struct {
	line, input string
	output      []string
}

func pageCommands(t *testing.T, path string) (commands []*pageCommand) {
	page, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	debuggerPrompt := regexp.MustCompile(`^\(autocode \S+\) `)
	for _, block := range regexp.MustCompile("(?s)```console\n(.*?)\n```").FindAllSubmatch(page, -1) {
		var last *pageCommand
		for line := range strings.SplitSeq(strings.ReplaceAll(string(block[1]), "\\\n", ""), "\n") {
			switch typed, isCommand := strings.CutPrefix(line, "$ "); {
			case isCommand:
				last = &pageCommand{line: typed}
				commands = append(commands, last)
			case debuggerPrompt.MatchString(line):
				last.input += debuggerPrompt.ReplaceAllString(line, "") + "\n"
			default:
				last.output = append(last.output, line)
			}
		}
	}
	return commands
}

// pattern matches the whole output. Three dots stand for any lines, or for the rest of one, and a time for any time.
func (c *pageCommand) pattern() *regexp.Regexp {
	pattern := `\A`
	for _, line := range c.output {
		start, cut := strings.CutSuffix(line, "...")
		start = regexp.MustCompile(` +\d+:\d\d `).ReplaceAllLiteralString(regexp.QuoteMeta(start), ` +\d+:\d\d `)
		switch {
		case line == "...":
			pattern += `(?:.*\n)*`
		case cut:
			pattern += start + `.*\n`
		default:
			pattern += start + `\n`
		}
	}
	return regexp.MustCompile(pattern + `\z`)
}

func TestDocsDebuggingWalk(t *testing.T) {
	if testing.Short() {
		t.Skip("it compiles and tests the demo's project many times")
	}
	t.Parallel()
	d := newUserProject(t)
	// The demo's checks would otherwise compile the standard library anew.
	cache, err := exec.Command("go", "env", "GOCACHE").Output()
	if err != nil {
		t.Skipf("the walk needs Go: %v", err)
	}
	d.env = append(d.env, "GOCACHE="+strings.TrimSpace(string(cache)))
	// The fork's agent finishes the task as the demo's did, and leaves count.go alone.
	d.write("home/.config/autocode/config.toml", "[providers.mine]\ncommand = ['scripted-agent']\n")
	d.write("agent/build.sh", `for file in top.go main.go README.md; do autocode journal cat ../demo/recording end $file > $file; done`)
	d.write("agent/review_work.json", `{"criteria":[{"id":"C1","met":true,"evidence":"read it"},{"id":"C2","met":true,"evidence":"read it"}],
		"findings":[],"resolved":[],"commands":[]}`)

	commands := pageCommands(t, "../../docs/debugging.md")
	if len(commands) == 0 {
		t.Fatal("the page has no command")
	}
	for _, shown := range commands {
		command := d.command("sh", "-c", shown.line)
		command.Stdin = strings.NewReader(shown.input)
		output, err := command.CombinedOutput()
		status := 0
		if strings.HasPrefix(shown.line, "autocode compare") {
			status = 1
		}
		if command.ProcessState.ExitCode() != status || !shown.pattern().Match(output) {
			t.Fatalf("$ %s\nended with %v and printed:\n%s\nThe page shows:\n%s", shown.line, err, output, strings.Join(shown.output, "\n"))
		}
	}
	if status := d.run("autocode", "status", "--workspace", "demo/workspace", "--json"); !strings.Contains(status, `"completion_current":true`) {
		t.Errorf("the demo has no current proof: %s", status)
	}
}
