package verify

import (
	"cmp"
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
	tree events.Digest
	// read has the scripts that have been followed.
	read map[string]bool
}

const interpreters = `((ba|da|z|k)?sh|\.|source|python[0-9.]*|node|tsx|ts-node|ruby|perl|php|lua|tclsh|Rscript)`

var (
	interpreter = pattern(`^` + interpreters + `$`)
	// runsInput matches a call of an interpreter that takes its script from standard input.
	runsInput  = pattern(`^` + interpreters + `( -[a-z]*o \w+| -[^nc ]+)*( ?$| (-|-[a-z]*s[a-z]*|/dev/stdin)( |$))`)
	testRunner = pattern(`^(pytest|py\.test|unittest|jest|vitest|mocha|ava|tape?|uvu|rspec|phpunit|bats|prove|cram)$`)
	// scriptRunner matches a program that runs the scripts of a package.json, and inWorkspaces an argument that leads it to other packages.
	scriptRunner = pattern(`^(npm|pnpm|yarn|bun|run-[sp]|npm-run-all)$`)
	inWorkspaces = pattern(`^(-[wrF]|-ws|(--)?workspaces?|--recursive|--filter)(=|$)`)
	// takesValue matches an interpreter and an option that the next word belongs to, and takesLine a shell's option for a command line.
	takesValue = pattern(`^(\w*sh [-+][a-z]*[oO]|python\S* -[WX]|(node|tsx|ts-node) (-r|--require|--import|--loader)|(ruby|perl) -[Ir]|php -d)$`)
	takesLine  = pattern(`^-[a-z]*c[a-z]*$`)
	// forInterpreter matches an argument by which a program of unknown name is taken for an interpreter.
	forInterpreter = pattern(`^-m$|\.(sh|py|[cm]?js|rb|pl|php)$`)
	shellScript    = pattern(`^#!.*sh\b`)
	makeVariable   = pattern(`\$[({].*[)}]`)
	// wrapper matches a word that comes before the program that matters.
	wrapper = pattern(`^(env|exec|time|timeout|nice|command|npx|bunx|uv|poetry|pipenv|pdm|bundle|coverage|c8|nyc|xvfb-run|run|-.*|\w+=.*|[0-9.]+[smh]?)$`)
	// helperName matches the path of a script that is part of the checks, and not of the product.
	helperName  = pattern(`(?i)test|spec|check|lint|verify|validate|assert|(^|/)\.?(ci|scripts?|hack|tools)[/.]`)
	testProgram = pattern(`(?i)^[\w-]*test[\w-]*$`)
	// cmakeTest matches the declaration of a test, and its command.
	cmakeTest = pattern(`(?i)\badd_test\s*\(\s*(?:NAME\s+\S+\s+COMMAND|\S+)\s+([^)]+)\)`)
	makefiles = []string{"GNUmakefile", "makefile", "Makefile"}
	// taskFiles are where other task runners keep their commands.
	taskFiles = map[string][]string{"just": {"justfile", "Justfile", ".justfile"}, "task": {"Taskfile.yml", "Taskfile.yaml"}, "rake": {"Rakefile"}}
)

// line reads a command line that starts in dir. Direct says that it is a check's own, and not from a script.
func (c commandReader) line(text, dir string, direct bool) {
	for _, command := range shell.Commands(text) {
		args, at := command.Partial, path.Join(dir, command.Dir)
		for _, word := range args {
			c.words[path.Join(at, word)] = true
		}
		for len(args) > 1 && wrapper().MatchString(args[0]) {
			args = args[1:]
		}
		if len(args) > 0 {
			decides := direct && !command.Captured && len(command.Writes) == 0
			c.command(args, at, decides, command.Over)
			if runsInput().MatchString(path.Base(args[0]) + " " + strings.Join(args[1:], " ")) {
				for _, word := range command.Input {
					c.script(word, at, decides, command.Over)
				}
			}
		}
	}
}

// command reads a program and its arguments. Decides says that its exit status is the verdict. Over are the items of the loop around it.
func (c commandReader) command(args []string, dir string, decides bool, over []string) {
	switch program := path.Base(args[0]); {
	case program == "make" || program == "gmake":
		c.makefile(args[1:], dir)
	case taskFiles[program] != nil:
		for _, name := range taskFiles[program] {
			c.script(name, dir, true, nil)
		}
	case program == "ctest":
		c.cmakeTests()
	case program == "tsc":
		project := cmp.Or(valueOf(args, "-p", "--project"), ".")
		c.script(project, dir, true, nil)
		c.script(project+"/tsconfig.json", dir, true, nil)
	case scriptRunner().MatchString(program):
		c.packageScripts(args[1:], dir)
	case testRunner().MatchString(program):
		c.testFiles(args[1:], dir, over)
	case interpreter().MatchString(program):
		c.interpreted(program, args[1:], dir, decides, over)
	case args[0] == shell.Unknown && slices.ContainsFunc(args[1:], forInterpreter().MatchString): // As in $(PYTHON) check.py.
		c.interpreted("", args[1:], dir, decides, over)
	case strings.ContainsAny(args[0], "/"+shell.Unknown):
		c.script(args[0], dir, decides, over)
	}
}

// testFiles notes the files among the arguments of a test runner.
func (c commandReader) testFiles(args []string, dir string, over []string) {
	for _, arg := range args {
		name, _, _ := strings.Cut(arg, "::")
		c.script(name, dir, true, over)
	}
}

// interpreted reads the arguments of an interpreter.
func (c commandReader) interpreted(program string, args []string, dir string, decides bool, over []string) {
	var options []string
	for len(args) > 0 && strings.IndexAny(args[0], "-+") == 0 {
		if options, args = append(options, args[0]), args[1:]; len(args) > 0 && takesValue().MatchString(program+" "+options[len(options)-1]) {
			c.script(args[0], dir, false, nil) // It may be a file to load first.
			args = args[1:]
		}
	}
	has := func(wanted ...string) bool {
		return slices.ContainsFunc(options, func(option string) bool { return slices.Contains(wanted, option) })
	}
	switch {
	case len(args) == 0:
	case has("--test"):
		c.testFiles(args, dir, over)
	case has("-m") && testRunner().MatchString(args[0]):
		// Python looks for the module in the current folder first.
		for _, ending := range []string{".py", "/__init__.py", "/__main__.py"} {
			if name := path.Join(dir, args[0]+ending); !slices.Contains(c.baseFiles, name) {
				c.named[name] = true
			}
		}
		c.testFiles(args[1:], dir, over)
	case has("-m"):
		c.script(strings.ReplaceAll(args[0], ".", "/")+".py", dir, false, nil)
	case strings.HasSuffix(program, "sh") && slices.ContainsFunc(options, takesLine().MatchString):
		c.line(strings.ReplaceAll(args[0], shell.Unknown, "${unknown}"), dir, decides)
	case !has("-n", "-c", "-l", "--check"): // Those only look at its syntax.
		c.script(args[0], dir, decides, over)
	}
}

// matching returns the base's files that a word may name. After an expansion, as in "$root/ci/run.sh", only the end of the path is known.
func (c commandReader) matching(word, dir string) (names []string) {
	pattern, anywhere := path.Join(dir, word), strings.Contains(dir+word, shell.Unknown)
	if anywhere {
		whole := dir + "/" + word
		_, end, _ := strings.Cut(whole[strings.LastIndex(whole, shell.Unknown):], "/")
		pattern = path.Clean("/" + end)[1:]
	}
	for _, name := range c.baseFiles {
		end := name
		for anywhere && strings.Count(end, "/") > strings.Count(pattern, "/") {
			_, end, _ = strings.Cut(end, "/")
		}
		if matched, _ := path.Match(pattern, end); matched || end == pattern {
			names = append(names, name)
		}
	}
	return names
}

// script notes the base's files that a word names, and follows those that are links or shell scripts.
func (c commandReader) script(word, dir string, decides bool, over []string) {
	patterns := []string{word}
	if strings.TrimPrefix(word, "./") == shell.Unknown {
		patterns = over
	}
	for _, pattern := range patterns {
		for _, name := range c.matching(pattern, dir) {
			if decides || helperName().MatchString(name) {
				c.follow(name, dir)
			}
		}
		// A test program that is built, such as xmltest, stands for its source.
		if program := path.Base(pattern); testProgram().MatchString(program) {
			for _, ending := range []string{".c", ".cc", ".cpp"} {
				for _, name := range c.matching(program+ending, shell.Unknown) {
					c.named[name] = true
				}
			}
		}
	}
}

func (c commandReader) follow(name, dir string) {
	c.named[name] = true
	entry, _ := source.Lookup(c.store, c.tree, name)
	text := c.open(name)
	if entry.Kind == events.Symlink {
		if target := path.Join(path.Dir(name), text); text != "" && slices.Contains(c.baseFiles, target) {
			c.follow(target, dir)
		}
	} else if first, _, _ := strings.Cut(text, "\n"); path.Ext(name) == ".sh" || path.Ext(name) == ".bash" || shellScript().MatchString(first) {
		c.line(text, dir, false)
	}
}

// open returns a small file of the tree, the first time that it is asked for.
func (c commandReader) open(name string) string {
	if c.read[name] {
		return ""
	}
	c.read[name] = true
	entry, _ := source.Lookup(c.store, c.tree, name) // The comparison of the trees reports damage.
	return string(c.text(entry))
}

func (c commandReader) makefile(args []string, dir string) {
	dir = path.Join(dir, valueOf(args, "-C", "--directory"))
	names := makefiles
	given := valueOf(args, "-f", "--file", "--makefile")
	if given != "" {
		names = []string{given}
	}
	for _, word := range names {
		for _, name := range c.matching(word, dir) {
			if given != "" {
				c.recipes(name, dir)
				continue
			}
			for _, other := range makefiles {
				c.recipes(path.Join(path.Dir(name), other), path.Dir(name))
			}
		}
	}
}

// recipes notes a makefile, and follows its commands and the files that it includes.
func (c commandReader) recipes(name, dir string) {
	c.named[name] = true
	for line := range strings.Lines(strings.ReplaceAll(c.open(name), "\\\n", " ")) {
		line = strings.NewReplacer("$(MAKE)", "make", "${MAKE}", "make", "$$", "$").Replace(line)
		if recipe, ok := strings.CutPrefix(line, "\t"); ok {
			c.line(strings.TrimLeft(recipe, "@+-"), dir, false)
		} else if words := strings.Fields(line); len(words) > 1 && strings.TrimLeft(words[0], "-s") == "include" {
			for _, word := range words[1:] {
				c.makefile([]string{"-f", makeVariable().ReplaceAllString(word, shell.Unknown)}, dir)
			}
		}
	}
}

// cmakeTests follows the commands of the tests that CMake's files declare.
func (c commandReader) cmakeTests() {
	for _, name := range c.matching("CMakeLists.txt", shell.Unknown) {
		for _, match := range cmakeTest().FindAllStringSubmatch(c.open(name), -1) {
			words := strings.Fields(match[1])
			c.script(words[0], path.Dir(name), false, nil) // It may be a target.
			c.line(strings.Join(words, " "), path.Dir(name), false)
		}
	}
}

// packageScripts follows the scripts of a package.json that a command names, or else the program that it runs.
func (c commandReader) packageScripts(args []string, dir string) {
	dir = path.Join(dir, valueOf(args, "--prefix", "--cwd", "--dir", "-C"))
	if slices.ContainsFunc(args, inWorkspaces().MatchString) {
		dir = shell.Unknown
	}
	for _, manifest := range c.matching("package.json", dir) {
		delete(c.read, manifest)
		var declared struct{ Scripts map[string]string }
		_ = json.Unmarshal([]byte(c.open(manifest)), &declared) // A broken one runs nothing.
		for _, arg := range args {
			for _, name := range []string{"pre" + arg, arg, "post" + arg} {
				if key := manifest + "\x00" + name; declared.Scripts[name] != "" && !c.read[key] {
					c.read[key], c.scripts[manifest] = true, append(c.scripts[manifest], name)
					c.line(declared.Scripts[name], path.Dir(manifest), false)
				}
			}
		}
	}
	if at := slices.IndexFunc(args, testRunner().MatchString); at >= 0 {
		c.testFiles(args[at+1:], dir, nil)
	}
}

// valueOf returns the value of the first of these options, or nothing.
func valueOf(args []string, options ...string) string {
	for n, arg := range args {
		if option, value, joined := strings.Cut(arg, "="); joined && slices.Contains(options, option) {
			return value
		} else if slices.Contains(options, arg) && n+1 < len(args) {
			return args[n+1]
		}
	}
	return ""
}

// pattern compiles an expression when it is first used, so that no hook has to wait for that.
func pattern(expression string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expression) })
}
