package main

import (
	"cmp"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/pflag"
)

// A pageCommand is a command in a page's console block, with what is typed at it and what it is shown to print.
type pageCommand struct {
	line, input string
	output      []string
}

func readPage(t *testing.T, path string) string {
	t.Helper()
	page, err := os.ReadFile(filepath.Join(moduleRoot, path))
	if err != nil {
		t.Fatal(err)
	}
	return string(page)
}

func pageCommands(page string) (commands []*pageCommand) {
	debuggerPrompt := regexp.MustCompile(`^\(autocode \S+\) `)
	for _, block := range regexp.MustCompile("(?s)```console\n(.*?)\n```").FindAllStringSubmatch(page, -1) {
		var last *pageCommand
		for line := range strings.SplitSeq(strings.ReplaceAll(block[1], "\\\n", ""), "\n") {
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

// follow runs the console blocks of a page in a folder of the project. Each line must print
// what the page shows and exit 0, or 1 if it is among the failing. It returns all that they printed.
func (d *userProject) follow(dir, page string, failing ...string) (printed string) {
	d.t.Helper()
	commands := pageCommands(page)
	if len(commands) == 0 {
		d.t.Fatal("the page has no command")
	}
	for _, shown := range commands {
		command := d.command("sh", "-c", shown.line)
		command.Dir, command.Stdin = filepath.Join(command.Dir, dir), strings.NewReader(shown.input)
		output, err := command.CombinedOutput()
		status := 0
		if slices.Contains(failing, shown.line) {
			status = 1
		}
		if command.ProcessState.ExitCode() != status || !shown.pattern().Match(output) {
			d.t.Fatalf("$ %s\nended with %v and printed:\n%s\nThe page shows:\n%s", shown.line, err, output, strings.Join(shown.output, "\n"))
		}
		printed += string(output)
	}
	return printed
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

	d.follow(".", readPage(t, "docs/debugging.md"), "autocode compare demo/recording retry/.autocode/runs/fork")
	d.follow(".", readPage(t, "docs/reading.md"))
	if status := d.run("autocode", "status", "--workspace", "demo/workspace", "--json"); !strings.Contains(status, `"completion_current":true`) {
		t.Errorf("the demo has no current proof: %s", status)
	}
}

func TestDocsLinksLeadSomewhere(t *testing.T) {
	link, heading := regexp.MustCompile(`\]\(([^):#]*)(?:#([^)]*))?\)`), regexp.MustCompile(`(?m)^#+ (.*)`)
	punctuation := regexp.MustCompile(`[^\w -]`)
	for _, pattern := range []string{"*.md", "docs/*.md"} {
		pages, _ := fs.Glob(os.DirFS(moduleRoot), pattern)
		for _, page := range pages {
			for _, found := range link.FindAllStringSubmatch(readPage(t, page), -1) {
				target := filepath.Join(filepath.Dir(page), cmp.Or(found[1], filepath.Base(page)))
				text, err := os.ReadFile(filepath.Join(moduleRoot, target))
				if err != nil || found[2] != "" && !slices.ContainsFunc(heading.FindAllStringSubmatch(string(text), -1), func(title []string) bool {
					return strings.ReplaceAll(punctuation.ReplaceAllString(strings.ToLower(title[1]), ""), " ", "-") == found[2]
				}) {
					t.Errorf("%s has a stale link: %s", page, found[0])
				}
			}
		}
	}
}

func TestDocsNameEveryCommand(t *testing.T) {
	page := readPage(t, "docs/commands.md")
	for _, c := range commands() {
		if !regexp.MustCompile("`" + c.name + "[ `]").MatchString(page) {
			t.Errorf("docs/commands.md does not name %s", c.name)
		}
	}
}

// A flag is named on a line with its command, or before the first heading. Those of the commands that drive a task are left to `help`.
func TestDocsNameEveryFlag(t *testing.T) {
	common, rest, _ := strings.Cut(readPage(t, "docs/commands.md"), "\n## ")
	for _, group := range groups() {
		for _, c := range group.commands {
			named := common + strings.Join(regexp.MustCompile("(?m)^.*`"+c.name+"[ `].*$").FindAllString(rest, -1), "\n")
			if c.name == "push" { // It has most of the flags of share.
				named += regexp.MustCompile("(?m)^.*`share .*$").FindString(rest)
			}
			flags, _ := c.flags(new(bool))
			flags.VisitAll(func(flag *pflag.Flag) {
				if flag.Name != "help" && group.title != "Drive a task" && !regexp.MustCompile("--"+flag.Name+"[ `]").MatchString(named) {
					t.Errorf("docs/commands.md does not name --%s of %s", flag.Name, c.name)
				}
			})
		}
	}
}
