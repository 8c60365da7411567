package main

import (
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"
)

// hook returns the seconds that one hook takes, as a whole process.
func (b bench) hook(session, keys string) float64 {
	project := filepath.Join(b.root, "project")
	command := exec.Command(filepath.Join(b.root, "autocode"), "hook", "scripted")
	command.Env, command.Stdin = b.env, strings.NewReader(fmt.Sprintf(`{"session_id": %q, "cwd": %q, "hook_event_name": %s}`, session, project, keys))
	began := time.Now()
	if err := command.Run(); err != nil {
		b.Fatal(err)
	}
	b.noteCPU(command)
	return time.Since(began).Seconds()
}

const (
	benchPrompt = `"UserPromptSubmit", "prompt": "Edit"`
	benchBefore = `"PreToolUse", "tool_name": "Bash", "tool_use_id": "1"`
	benchAfter  = `"PostToolUse", "tool_name": "Bash", "tool_use_id": "1"`
)

// turn is a turn of one call.
func (b bench) turn(session string, call func()) {
	b.hook(session, benchPrompt)
	b.hook(session, benchBefore)
	call()
	b.hook(session, benchAfter)
	b.hook(session, `"Stop"`)
}

// stateSize is that of all files in the state folder.
func (b bench) stateSize() (total float64) {
	err := filepath.Walk(filepath.Join(b.root, "home/.local/state"), func(_ string, info fs.FileInfo, err error) error {
		if err == nil && !info.IsDir() {
			total += float64(info.Size())
		}
		return err
	})
	if err != nil {
		b.Fatal(err)
	}
	return total
}

// BenchmarkHook times the hook after each kind of call, beside a warm shadow index. A shell call changes five files.
// The last two kinds leave 5,000 ignored object files among the sources, and change an ignored database at each call.
func BenchmarkHook(tb *testing.B) {
	const shadow = "export GIT_DIR=../shadow GIT_WORK_TREE=.; git add -A && git write-tree"
	const shellCall = `"tool_name": "Bash", "tool_input": {"command": "make"}`
	for _, copies := range []int{1, 9} {
		b := newBench(tb)
		b.multiplyGoTree(copies)
		b.sh("cp -R .git ../shadow; autocode enable --agent claude; (%s); sync", shadow)
		b.hook("one", benchPrompt)
		step := 0
		for _, call := range []struct{ name, keys, script string }{
			{"shell", shellCall, benchEdit},
			{"edit", `"tool_name": "Edit", "tool_input": {"file_path": "fmt/print.go"}`, "echo // $STEP >> fmt/print.go"},
			{"read", `"tool_name": "Bash", "tool_input": {"command": "grep -rn TODO fmt | head"}`, "true"},
			{"objects", shellCall, benchEdit + `; grep -qsxF '*.o' .gitignore || { echo '*.o' >> .gitignore; git ls-files '*.go' | head -n 5000 | sed 's/$/.o/' | xargs touch; }`},
			{"database", shellCall, benchEdit + "; grep -qx dev.sqlite .gitignore || echo dev.sqlite >> .gitignore; head -c 1000000 /dev/urandom > dev.sqlite"},
		} {
			tb.Run(fmt.Sprint(copies, "xGo/", call.name), func(tb *testing.B) {
				b := b.within(tb)
				hook := func(event string) float64 {
					return b.hook("one", fmt.Sprintf(`%q, "tool_use_id": "%d", %s`, event, step, call.keys))
				}
				b.against(func() float64 { return hook("PostToolUse") }, func() float64 {
					step++
					hook("PreToolUse")
					b.sh("STEP=%d; %s", step, call.script)
					return first(b.sh(shadow))
				})
			})
		}
	}
}

func BenchmarkFiftySessions(tb *testing.B) {
	for tb.Loop() {
		b := newBench(tb)
		b.copyGoTree(1)
		b.sh("git init -q; git add -A; git commit -qm go; git gc -q; autocode enable --agent claude")
		var one float64
		for n := range 50 {
			if b.turn(strconv.Itoa(n), func() { b.sh("echo %d >> README.vendor", n) }); n == 0 {
				one = b.stateSize()
			}
		}
		b.ReportMetric(b.stateSize()/one, "of-one")
		b.ReportMetric(b.stateSize()/b.size("project/.git/objects/pack/*.pack"), "of-git")
	}
}

// BenchmarkAThousandSessions times `log` and `runs`, beside `git log` over as many commits.
func BenchmarkAThousandSessions(tb *testing.B) {
	b := newBench(tb)
	b.sh("git init -q; autocode enable --agent claude")
	for n := range 1000 {
		b.turn(strconv.Itoa(n), func() { b.sh("echo %d >> notes; git add -A; git commit -qm %[1]d", n) })
	}
	for _, command := range []string{"log", "log --json", "runs"} {
		tb.Run(command, func(tb *testing.B) {
			b := b.within(tb)
			b.against(func() float64 { return first(b.sh("autocode %s", command)) }, func() float64 { return first(b.sh("git log --name-only")) })
		})
	}
}

// BenchmarkLongSession times commands on a session of 1,000 turns. Their baseline is one of 100.
func BenchmarkLongSession(tb *testing.B) {
	var sizes [2]bench
	for n, turns := range []int{100, 1000} {
		b := newBench(tb)
		b.sh("git init -q; seq 2000 > notes; git add -A; git commit -qm notes; autocode enable --agent claude")
		for turn := 1; turn <= turns; turn++ {
			b.turn("one", func() { b.sh("sed '%d s/$/ edited/' notes > ../edited; cat ../edited > notes", turn*7%2000+1) })
		}
		b.sh("autocode check --check true; autocode share --out ../shared.zip")
		sizes[n] = b
	}
	for _, command := range []string{
		"log", "status", "blame notes", "undo --dry-run", "journal verify", "share --out ../again.zip; rm ../again.zip", "verify ../shared.zip --no-sandbox --yes",
	} {
		name, _, _ := strings.Cut(command, " --")
		tb.Run(strings.TrimSuffix(name, " ../shared.zip"), func(tb *testing.B) {
			small, large := sizes[0].within(tb), sizes[1].within(tb)
			small.cpu = large.cpu
			large.against(func() float64 { return first(large.sh("autocode %s", command)) }, func() float64 { return first(small.sh("autocode %s", command)) })
		})
	}
}

// edit returns the seconds of both hooks of a file tool, which gives a file new content.
func (b bench) edit(name, content string) float64 {
	path := filepath.Join(b.root, "project", name)
	call := fmt.Sprintf(`"tool_name": "Edit", "tool_use_id": "%d", "tool_input": {"file_path": %q}`, time.Now().UnixNano(), path)
	before := b.hook("one", `"PreToolUse", `+call)
	if err := os.WriteFile(path, []byte(content), 0o666); err != nil {
		b.Fatal(err)
	}
	return before + b.hook("one", `"PostToolUse", `+call)
}

// makeFiles is a script that makes so many folders of 100 files each.
const makeFiles = `for d in $(seq %d); do mkdir -p made/$((d / 30))/$d; for f in $(seq 100); do echo "$d $f" > made/$((d / 30))/$d/$f; done; done`

// BenchmarkFileTool times a file tool's two hooks among 100,000 files. Their baseline is the same among 1,000.
func BenchmarkFileTool(tb *testing.B) {
	var sizes [2]bench
	for n, folders := range []int{10, 1000} {
		sizes[n] = newBench(tb)
		sizes[n].sh("git init -q; "+makeFiles+"; git add -A; git commit -qm made; autocode enable --agent claude; sync; sleep 2", folders)
		sizes[n].hook("one", benchPrompt)
	}
	sizes[0].cpu = sizes[1].cpu
	edit := func(b bench) func() float64 {
		return func() float64 { return b.edit("made/0/1/1", time.Now().String()) }
	}
	sizes[1].against(edit(sizes[1]), edit(sizes[0]))
}

// BenchmarkBlame times a file of 2,000 lines after 5,000 calls, beside Git's blame with a commit for each.
func BenchmarkBlame(tb *testing.B) {
	b := newBench(tb)
	b.sh("git init -q; git init -q ../mirror; autocode enable --agent claude")
	lines, commits := make([]string, 2000), new(strings.Builder)
	for call := range 5000 {
		if call%50 == 0 {
			b.hook("one", benchPrompt)
		}
		for n := range lines {
			if call == 0 || n == call*37%len(lines) {
				lines[n] = fmt.Sprintf("\tresult = append(result, transform(item%d, %d))\n", n, call)
			}
		}
		text := strings.Join(lines, "")
		fmt.Fprintf(commits, "commit refs/heads/main\ncommitter Dev <dev@example.invalid> %d +0000\ndata 0\nM 644 inline f\ndata %d\n%s\n", call+1, len(text), text)
		if b.edit("f", text); call%50 == 49 {
			b.hook("one", `"Stop"`)
		}
	}
	if err := os.WriteFile(filepath.Join(b.root, "commits"), []byte(commits.String()), 0o666); err != nil {
		b.Fatal(err)
	}
	commits.Reset()
	b.sh("autocode check --check true; autocode log; cd ../mirror; git fast-import --quiet < ../commits; git gc -q; rm ../commits")
	var seconds, peak float64
	b.against(func() float64 {
		seconds, peak = b.sh("autocode blame f > /dev/null")
		return seconds
	}, func() float64 { return first(b.sh("git -C ../mirror blame -w -M main -- f > /dev/null")) })
	b.ReportMetric(peak, "MiB")
}

// BenchmarkUndo times the undo of a call that made 50,000 files, beside Git's removal of them.
func BenchmarkUndo(tb *testing.B) {
	b := newBench(tb)
	b.sh("git init -q; git commit -q --allow-empty -m empty; git clone -q . ../mirror; autocode enable --agent claude")
	b.sh("cd ../mirror; git switch -qc made; "+makeFiles+"; git add -A; git commit -qm made; cp -R made ..", 500)
	b.against(func() float64 {
		b.turn("one", func() { b.sh("cp -R ../made .; sync") })
		return first(b.sh("autocode undo --all > /dev/null; test ! -e made"))
	}, func() float64 {
		b.sh("cd ../mirror; git switch -q made; git status > /dev/null; sync; sleep 1; git status > /dev/null")
		return first(b.sh("git -C ../mirror switch -q main"))
	})
}

// BenchmarkProof verifies a thin file of 100 turns. Its floor does, with Git's commands and none of AutoCode, what a proof needs besides the
// replay: hash the base, make a repository that shows the sandbox no other commit, and compare the files before and after two rounds.
func BenchmarkProof(tb *testing.B) {
	b := newBench(tb)
	b.multiplyGoTree(1)
	b.sh("autocode enable --agent claude")
	for step := range 100 {
		b.turn("one", func() { b.sh("STEP=%d; %s", step, benchEdit) })
	}
	b.sh("autocode check --check true; git commit -qam work; git gc -q; autocode share --out ../thin.zip --thin --no-verify --allow-secrets")
	clone := func() float64 { return first(b.sh("git clone -q . ../clone; rm -rf ../clone")) }
	tb.Run("verify", func(tb *testing.B) {
		b.within(tb).against(func() float64 { return first(b.sh("autocode verify ../thin.zip --commit HEAD --yes")) }, clone)
	})
	tb.Run("floor", func(tb *testing.B) {
		b.within(tb).against(func() float64 {
			return first(b.sh(`git ls-tree -r HEAD~ | cut -f1 | cut -d' ' -f3 | git cat-file --batch --buffer | openssl sha256
				git clone -q --no-local --depth 2 . ../clone
				for look in 1 2 3 4; do git -C ../clone status --porcelain; done
				rm -rf ../clone`))
		}, clone)
	})
}
