package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

// TestMain puts this test binary on PATH as autocode.
func TestMain(m *testing.M) {
	testscript.Main(withSignals{m}, map[string]func(){"autocode": main})
}

// withSignals keeps the tests' children from inheriting an ignored signal, as they would under nohup or in a script's background.
type withSignals struct{ *testing.M }

func (m withSignals) Run() int {
	for _, each := range []os.Signal{syscall.SIGHUP, syscall.SIGINT, syscall.SIGTSTP} {
		if signal.Ignored(each) {
			signal.Notify(make(chan os.Signal, 1), each)
		}
	}
	return m.M.Run()
}

// installAgent builds internal/scripted, and puts it on PATH beside autocode as `scripted-agent` and `tool`.
var installAgent = sync.OnceValue(func() error {
	// Reading the program's folder makes `go test` drop its cached results when a file in it changes.
	if _, err := os.ReadDir("internal/scripted"); err != nil {
		return err
	}
	bin := filepath.SplitList(os.Getenv("PATH"))[0]
	if output, err := exec.Command("go", "build", "-o", filepath.Join(bin, "scripted-agent"), "./internal/scripted").CombinedOutput(); err != nil {
		return fmt.Errorf("build the scripted agent: %w\n%s", err, output)
	}
	return os.Symlink("scripted-agent", filepath.Join(bin, "tool"))
})

// testEnv prepares root/home, root/agent and root/project, and returns an environment in which
// `scripted` is the configured provider and Git has an author. It holds nothing of the developer's.
func testEnv(root string) ([]string, error) {
	home, agent := filepath.Join(root, "home"), filepath.Join(root, "agent")
	config := filepath.Join(home, ".config", "autocode")
	err := errors.Join(
		installAgent(),
		os.MkdirAll(config, 0o777), os.MkdirAll(agent, 0o777), os.MkdirAll(filepath.Join(root, "project"), 0o777),
		os.WriteFile(filepath.Join(config, "config.toml"), []byte("provider = 'scripted'\n[providers.scripted]\ncommand = ['scripted-agent']\n"), 0o666),
		os.WriteFile(filepath.Join(home, ".gitconfig"), []byte("[user]\nname = Dev\nemail = dev@example.invalid\n[init]\ndefaultBranch = main\n"), 0o666),
	)
	return []string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + home, "AGENT=" + agent, "GIT_CONFIG_NOSYSTEM=1",
		"GORACE=atexit_sleep_ms=0",              // The race detector otherwise holds each exit up for a second.
		"GOCOVERDIR=" + os.Getenv("GOCOVERDIR"), // Under -cover, a program without it warns at each exit.
	}, err
}

// TestScripts runs each scenario in $WORK/project, with the scripted agent's files in $WORK/agent.
func TestScripts(t *testing.T) {
	t.Parallel()
	testscript.Run(t, scriptParams("testdata/script"))
}

func scriptParams(dir string) testscript.Params {
	commands := maps.Clone(scenarioCommands)
	commands["exits"], commands["field"], commands["keep"] = exits, field, keep
	return testscript.Params{
		Dir: dir, RequireExplicitExec: true,
		Setup: func(env *testscript.Env) error {
			variables, err := testEnv(env.WorkDir)
			hooked, absErr := filepath.Abs("testdata/hooked.sh")
			err = errors.Join(err, absErr)
			env.Vars = append(append(env.Vars, variables...), "HOOKED="+hooked)
			env.Cd = filepath.Join(env.WorkDir, "project")
			return err
		},
		Cmds: commands,
		Condition: func(name string) (bool, error) {
			switch name {
			case "namespaces":
				return hasNamespaces(), nil
			case "quick":
				return testing.Short(), nil
			}
			return false, errors.New("unknown condition " + name)
		},
	}
}

func hasNamespaces() bool {
	return exec.Command("unshare", "-Urmpfn", "--mount-proc", "true").Run() == nil
}

// exits STATUS COMMAND... runs a command that must end with that status.
func exits(ts *testscript.TestScript, negated bool, args []string) {
	if negated || len(args) < 2 {
		ts.Fatalf("usage: exits STATUS COMMAND...")
	}
	status := 0
	err := ts.Exec(args[1], args[2:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		status = exit.ExitCode()
	} else {
		ts.Check(err)
	}
	if strconv.Itoa(status) != args[0] {
		ts.Fatalf("exit status %d, want %s", status, args[0])
	}
}

// field FILE PATH VALUE compares a value in the last JSON line of stdout, stderr or a file. A path reads as view.needs.kind or paths.0.
func field(ts *testscript.TestScript, negated bool, args []string) {
	if len(args) != 3 {
		ts.Fatalf("usage: field FILE PATH VALUE")
	}
	if got := lookUp(ts, args[0], args[1]); (got == args[2]) == negated {
		ts.Fatalf("%s is %s", args[1], got)
	}
}

// keep NAME FILE PATH sets a variable to what field would compare.
func keep(ts *testscript.TestScript, negated bool, args []string) {
	if negated || len(args) != 3 {
		ts.Fatalf("usage: keep NAME FILE PATH")
	}
	ts.Setenv(args[0], lookUp(ts, args[1], args[2]))
}

func lookUp(ts *testscript.TestScript, file, path string) string {
	text := strings.TrimSpace(ts.ReadFile(file))
	value := json.RawMessage(text[strings.LastIndex(text, "\n")+1:])
	for key := range strings.SplitSeq(path, ".") {
		var object map[string]json.RawMessage
		var array []json.RawMessage
		if index, err := strconv.Atoi(key); err == nil && json.Unmarshal(value, &array) == nil && index < len(array) {
			value = array[index]
		} else if json.Unmarshal(value, &object) == nil && object[key] != nil {
			value = object[key]
		} else {
			ts.Fatalf("there is no %s in %s", key, value)
		}
	}
	var plain string
	if value[0] == '"' && json.Unmarshal(value, &plain) == nil {
		return plain
	}
	return string(value)
}
