package verify

import (
	"encoding/json"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/autocode/autocode/engine/internal/host/shell"
	"github.com/autocode/autocode/engine/internal/tree/source"
	"github.com/autocode/autocode/events"
)

// A commandReader follows checks into the scripts of one tree, and notes the files that they run. A file that
// a check only reads, or runs to look at its output, is what is being tested, and is no test.
type commandReader struct {
	*testFinder
	tree      events.Digest
	baseFiles []string
	// read has the scripts that have been followed.
	read map[string]bool
}

var (
	interpreter = pattern(`^((ba|da|z|k)?sh|\.|source|python[0-9.]*|node|tsx|ts-node|ruby|perl|php|lua|tclsh|Rscript)$`)
	testRunner  = pattern(`^(pytest|py\.test|unittest|jest|vitest|mocha|ava|tape?|uvu|rspec|phpunit|bats|prove|cram)$`)
	// wrapper matches a word that comes before the program that matters.
	wrapper = pattern(`^(env|exec|time|timeout|nice|command|npx|bunx|uv|poetry|pipenv|pdm|bundle|coverage|c8|nyc|xvfb-run|run|-.*|\w+=.*|[0-9.]+[smh]?)$`)
	// helperName matches the path of a script that is part of the checks, and not of the product.
	helperName = pattern(`(?i)test|spec|check|lint|verify|validate|assert|(^|/)\.?(ci|scripts?|hack|tools)[/.]`)
	makefiles  = []string{"GNUmakefile", "makefile", "Makefile"}
	// taskFiles are where other task runners keep their commands.
	taskFiles = map[string][]string{"just": {"justfile", "Justfile", ".justfile"}, "task": {"Taskfile.yml", "Taskfile.yaml"}, "rake": {"Rakefile"}}
)

func isMakefile(name string) bool { return slices.Contains(makefiles, path.Base(name)) }

// line reads a command line that starts in dir. Direct says that it is a check's own, and not from a script.
func (c commandReader) line(text, dir string, direct bool) {
	for _, command := range shell.Commands(text) {
		args, at := command.Args, path.Join(dir, command.Dir)
		for _, word := range args {
			c.words[path.Join(at, word)] = true
		}
		for len(args) > 1 && wrapper().MatchString(args[0]) {
			args = args[1:]
		}
		if len(args) > 0 {
			c.command(args, at, direct && !command.Captured && len(command.Writes) == 0, command.Over)
		}
	}
}

// command reads a program and its arguments. Decides says that its exit status is the verdict. Over are the items of the loop around it.
func (c commandReader) command(args []string, dir string, decides bool, over []string) {
	program := path.Base(args[0])
	operands := slices.DeleteFunc(slices.Clone(args[1:]), func(arg string) bool { return strings.HasPrefix(arg, "-") })
	has := func(options ...string) bool {
		return len(operands) > 0 && slices.ContainsFunc(args[1:slices.Index(args[1:], operands[0])+1], func(arg string) bool { return slices.Contains(options, arg) })
	}
	switch {
	case program == "make" || program == "gmake":
		c.makefile(args[1:], dir)
	case taskFiles[program] != nil:
		for _, name := range taskFiles[program] {
			c.script(name, dir, true, nil)
		}
	case slices.Contains([]string{"npm", "pnpm", "yarn", "bun"}, program):
		c.packageScripts(operands, dir)
	case testRunner().MatchString(program), interpreter().MatchString(program) && has("--test"):
		for _, operand := range operands {
			name, _, _ := strings.Cut(operand, "::")
			c.script(name, dir, true, over)
		}
	case interpreter().MatchString(program) && has("-m"):
		if testRunner().MatchString(operands[0]) {
			c.command(operands, dir, decides, over)
		}
	case strings.HasSuffix(program, "sh") && interpreter().MatchString(program) && has("-c", "-ec", "-euc", "-lc"):
		c.line(operands[0], dir, decides)
	case interpreter().MatchString(program):
		if len(operands) > 0 && !has("-n", "-c", "-l", "--check") { // Those only look at its syntax.
			c.script(operands[0], dir, decides, over)
		}
	case strings.Contains(args[0], "/") || args[0] == shell.Unknown:
		c.script(args[0], dir, decides, over)
	}
}

// script notes the base's files that a word names, and follows those that are shell scripts.
func (c commandReader) script(word, dir string, decides bool, over []string) {
	patterns := []string{word}
	if word == shell.Unknown {
		patterns = over
	}
	for _, pattern := range patterns {
		pattern = path.Join(dir, pattern)
		for _, name := range c.baseFiles {
			if matched, _ := path.Match(pattern, name); !matched && name != pattern || !decides && !helperName().MatchString(name) {
				continue
			}
			c.named[name] = true
			if text := c.open(name); path.Ext(name) == ".sh" || strings.HasSuffix(strings.SplitN(text, "\n", 2)[0], "sh") {
				c.line(text, dir, false)
			}
		}
	}
}

// open returns a small file of the tree, the first time that it is asked for.
func (c commandReader) open(name string) string {
	entry, _ := source.Lookup(c.store, c.tree, name) // The comparison of the trees reports damage.
	if c.read[name] || !entry.IsFile() || entry.Ref.Size > events.MaxText {
		return ""
	}
	c.read[name] = true
	text, _ := c.store.Read(entry.Ref)
	return string(text)
}

func (c commandReader) makefile(args []string, dir string) {
	names := makefiles
	for n := 1; n < len(args); n++ {
		switch args[n-1] {
		case "-C":
			dir = path.Join(dir, args[n])
		case "-f":
			names = args[n : n+1]
		}
	}
	if !slices.ContainsFunc(names, func(name string) bool { return slices.Contains(c.baseFiles, path.Join(dir, name)) }) {
		return
	}
	for _, name := range names {
		name = path.Join(dir, name)
		c.named[name] = true
		for line := range strings.Lines(c.open(name)) {
			if recipe, ok := strings.CutPrefix(line, "\t"); ok {
				c.line(strings.NewReplacer("$(MAKE)", "make", "$$", "$").Replace(strings.TrimLeft(recipe, "@+-")), dir, false)
			} else if words := strings.Fields(line); len(words) == 2 && strings.TrimPrefix(words[0], "-") == "include" {
				c.makefile([]string{"-f", words[1]}, dir)
			}
		}
	}
}

// packageScripts follows the scripts of a package.json that a command names, or else the program that it runs.
func (c commandReader) packageScripts(operands []string, dir string) {
	manifest := path.Join(dir, "package.json")
	delete(c.read, manifest)
	var declared struct{ Scripts map[string]string }
	_ = json.Unmarshal([]byte(c.open(manifest)), &declared) // A broken one runs nothing.
	for n, operand := range operands {
		if key := manifest + "\x00" + operand; declared.Scripts[operand] != "" && !c.read[key] {
			c.read[key] = true
			c.line(declared.Scripts[operand], dir, false)
		} else if testRunner().MatchString(operand) {
			c.command(operands[n:], dir, true, nil)
		}
	}
}

// pattern compiles an expression when it is first used, so that no hook has to wait for that.
func pattern(expression string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expression) })
}
