package main

import (
	"fmt"
	"io/fs"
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

// BenchmarkHook times the hook after a call that changed five files, beside a warm shadow index.
func BenchmarkHook(tb *testing.B) {
	const shadow = "export GIT_DIR=../shadow GIT_WORK_TREE=.; git add -A && git write-tree"
	for _, copies := range []int{1, 9} {
		tb.Run(fmt.Sprint(copies, "xGo"), func(tb *testing.B) {
			b := newBench(tb)
			b.multiplyGoTree(copies)
			b.sh("cp -R .git ../shadow; autocode enable --agent claude; (%s); sync", shadow)
			defer b.ReportMetric(b.hook("one", benchPrompt), "first-s")
			step, readOnly := 0, 0.0
			b.against(func() float64 { return b.hook("one", benchAfter) }, func() float64 {
				step++
				readOnly += b.hook("one", `"PostToolUse", "tool_name": "Read", "tool_use_id": "2"`)
				b.hook("one", benchBefore)
				b.sh("STEP=%d; %s", step, benchEdit)
				return first(b.sh(shadow))
			})
			b.ReportMetric(readOnly/float64(step), "read-only-s")
		})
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
