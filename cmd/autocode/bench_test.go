package main

import (
	"bufio"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"strings"
	"syscall"
	"testing"
	"time"
)

// A bench is a built autocode, and a project that holds Go's own source tree. The
// benchmarks run the binary as a user would, and time Git's way beside it.
type bench struct {
	*testing.B
	root string
	env  []string
	// cpu is the processor time of the last command, in seconds.
	cpu *float64
}

// benchEdit is one Builder step: it appends a line to five files that no earlier step touched, while there are any.
const benchEdit = `tail -n +$((STEP * 5 % $(wc -l < ../files) + 1)) ../files | head -n 5 | while read -r f; do echo "// $STEP" >> "$f"; done`

func newBench(b *testing.B) bench {
	root := b.TempDir()
	env, err := testEnv(root)
	if err != nil {
		b.Fatal(err)
	}
	if output, err := exec.Command("go", "build", "-o", root+"/", ".").CombinedOutput(); err != nil {
		b.Fatalf("%v: %s", err, output)
	}
	return bench{b, root, append(env, "PATH="+root+":"+os.Getenv("PATH"), "GIT_CONFIG_COUNT=1", "GIT_CONFIG_KEY_0=gc.auto", "GIT_CONFIG_VALUE_0=0"), new(float64)}
}

// sh runs a script in the project, and returns its seconds and the peak memory of its processes in MiB.
func (b bench) sh(format string, args ...any) (seconds, peak float64) {
	b.Helper()
	command := exec.Command("sh", "-ec", fmt.Sprintf(format, args...))
	command.Dir, command.Env = filepath.Join(b.root, "project"), b.env
	_ = forgetPeak() // Only Linux can.
	began := time.Now()
	if output, err := command.CombinedOutput(); err != nil {
		b.Fatalf("%s: %v\n%s", command.Args[2], err, output[max(0, len(output)-2000):])
	}
	b.noteCPU(command)
	peak = float64(command.ProcessState.SysUsage().(*syscall.Rusage).Maxrss) / 1024
	if runtime.GOOS == "darwin" {
		peak /= 1024
	}
	return time.Since(began).Seconds(), peak
}

// forgetPeak brings this process's peak memory down to what it holds now, since Linux starts a child's peak at its parent's.
func forgetPeak() error {
	debug.FreeOSMemory()
	return os.WriteFile("/proc/self/clear_refs", []byte("5"), 0)
}

func (b bench) noteCPU(command *exec.Cmd) {
	*b.cpu = (command.ProcessState.UserTime() + command.ProcessState.SystemTime()).Seconds()
}

// within returns the same bench for a part of its benchmark.
func (b bench) within(part *testing.B) bench {
	b.B = part
	return b
}

// copyGoTree fills the project with one in every so many of the files in GOROOT/src.
func (b bench) copyGoTree(every int) {
	b.sh(`here=$PWD; cd "$(go env GOROOT)/src"; find -L . -type f | sort | awk 'int(NR / 100) %% %d == 0' | tar -chf - -T - | tar -xf - -C "$here"
		cd "$here"; chmod -R u+w .; find . -name '*.go' | sort | awk 'NR %% 13 == 0' > ../files; sync`, every)
}

// multiplyGoTree makes the project a Git repository of so many copies of the tree. All but the first have only empty files.
func (b bench) multiplyGoTree(copies int) {
	b.copyGoTree(1)
	b.sh(`find . -type d > ../folders; find . -type f > ../names
		for n in $(seq 2 %d); do (mkdir copy$n; cd copy$n; xargs mkdir -p < ../../folders; xargs touch < ../../names); done
		git init -q; sleep 2; git add -A; git commit -qm go`, copies)
}

// record runs that many Builder steps and exports them to ../recording. It returns the seconds that the run took.
func (b bench) record(steps int) float64 {
	script := fmt.Sprintf(`STEP=$(wc -l < "$AGENT/calls"); %s; [ $STEP -lt %d ] || touch finished`, benchEdit, steps)
	for _, name := range []string{"build.sh", "build#1.sh"} {
		if err := os.WriteFile(filepath.Join(b.root, "agent", name), []byte(script), 0o666); err != nil {
			b.Fatal(err)
		}
	}
	seconds, _ := b.sh("autocode run Edit --name steps --workflow direct --check 'test -f finished' --max-builds %d", steps)
	b.sh("autocode replay .autocode/runs/steps --export ../recording")
	return seconds
}

// commit makes the same steps as commits in ../mirror, and bundles them.
func (b bench) commit(steps int) {
	b.sh(`cp -R . ../mirror; cd ../mirror; git init -q; git add -A; git commit -qm 0
		for STEP in $(seq %d); do %s; git commit -qam $STEP; done
		git bundle create -q ../history.bundle main; git rev-list --reverse main > ../commits`, steps, benchEdit)
}

func (b bench) replay() (seconds, peak float64) {
	b.sh("rm -rf ../again; sync")
	return b.sh("autocode replay ../recording --into ../again/.autocode/runs/replay --recorded-checks")
}

func (b bench) capture() (seconds, peak float64) {
	b.sh("rm -rf .autocode; sync")
	return b.sh("autocode run Look --workflow discuss")
}

// against reports our mean seconds, the baseline's, and their ratio. If each ends with a command, it compares their processor times too.
func (b bench) against(ours, baseline func() float64) {
	var mine, theirs, myCPU, theirCPU float64
	for b.Loop() {
		*b.cpu = 0
		theirs += baseline()
		theirCPU, *b.cpu = theirCPU+*b.cpu, 0
		mine += ours()
		myCPU += *b.cpu
	}
	if myCPU > 0 {
		b.ReportMetric(myCPU/float64(b.N), "cpu-s")
	}
	if myCPU > 0 && theirCPU > 0 {
		b.ReportMetric(myCPU/theirCPU, "cpu-ratio")
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(mine/float64(b.N), "s")
	b.ReportMetric(theirs/float64(b.N), "baseline-s")
	b.ReportMetric(mine/theirs, "ratio")
}

func first(seconds, _ float64) float64 { return seconds }

func BenchmarkCaptureOfAGibibyte(tb *testing.B) {
	b := newBench(tb)
	b.sh("head -c 1073741824 /dev/urandom > large")
	var most float64
	for b.Loop() {
		_, peak := b.capture()
		most = max(most, peak)
	}
	b.ReportMetric(most, "peak-MiB")
}

func BenchmarkFirstCapture(tb *testing.B) {
	b := newBench(tb)
	b.copyGoTree(1)
	b.against(func() float64 { return first(b.capture()) }, func() float64 {
		b.sh("rm -rf .autocode ../shadow; git init -q --bare ../shadow; sync")
		return first(b.sh("export GIT_DIR=../shadow GIT_WORK_TREE=.; git add -A; git write-tree"))
	})
}

func BenchmarkHundredSteps(tb *testing.B) {
	b := newBench(tb)
	b.copyGoTree(1)
	b.commit(100)
	b.record(100)
	b.Run("replay", func(tb *testing.B) {
		b, most := b.within(tb), 0.0
		b.against(func() float64 {
			seconds, peak := b.replay()
			most = max(most, peak)
			return seconds
		}, func() float64 {
			b.sh("rm -rf ../clone; sync")
			return first(b.sh(`git clone -q -n -b main ../history.bundle ../clone; cd ../clone
				for c in $(cat ../commits); do git checkout -q $c; test -z "$(git status --porcelain)"; done`))
		})
		b.ReportMetric(most, "peak-MiB")
		b.ReportMetric(b.size("recording/*")/b.size("history.bundle"), "size-ratio")
	})
	b.Run("debugger step", func(tb *testing.B) {
		b := b.within(tb)
		move := b.debugger()
		const steps = 20
		b.against(func() float64 {
			began := time.Now()
			for n := range steps {
				move(fmt.Sprintf("goto build#%d", 50+min(n+1, steps-n-1)))
			}
			return time.Since(began).Seconds() / steps
		}, func() float64 {
			b.sh("cd ../mirror; git checkout -q main~50; git status --porcelain")
			return first(b.sh(`cd ../mirror; for n in $(seq 49 -1 40) $(seq 41 50); do git checkout -q main~$n; git status --porcelain; done`)) / steps
		})
	})
}

func (b bench) size(pattern string) (total float64) {
	files, _ := filepath.Glob(filepath.Join(b.root, pattern))
	for _, file := range files {
		if info, err := os.Stat(file); err == nil {
			total += float64(info.Size())
		}
	}
	return total
}

// debugger starts one on the recording, half way through, and returns the function that has it carry out a command.
func (b bench) debugger() func(line string) {
	command := exec.Command(filepath.Join(b.root, "autocode"), "debug", filepath.Join(b.root, "recording"), "--json")
	command.Env = b.env
	in, _ := command.StdinPipe()
	out, _ := command.StdoutPipe()
	if err := command.Start(); err != nil {
		b.Fatal(err)
	}
	b.Cleanup(func() { in.Close(); _ = command.Wait() })
	replies := bufio.NewReader(out)
	move := func(line string) {
		fmt.Fprintln(in, line)
		if reply, err := replies.ReadString('\n'); err != nil || strings.Contains(reply, `"error"`) {
			b.Fatalf("%s: %s %v", line, reply, err)
		}
	}
	move("goto build#50")
	return move
}

// BenchmarkTenfold gives, as its ratio, the time of ten times the files or steps against the time of one tenth.
func BenchmarkTenfold(tb *testing.B) {
	for _, c := range []struct {
		name         string
		every, steps [2]int
	}{{"files", [2]int{10, 1}, [2]int{100, 100}}, {"steps", [2]int{1, 1}, [2]int{100, 1000}}} {
		tb.Run(c.name, func(tb *testing.B) {
			var sizes [2]bench
			var recording [2]float64
			for n := range sizes {
				sizes[n] = newBench(tb)
				sizes[n].copyGoTree(c.every[n])
				recording[n] = sizes[n].record(c.steps[n])
			}
			small, large := sizes[0], sizes[1]
			large.against(func() float64 { return first(large.replay()) }, func() float64 { return first(small.replay()) })
			tb.ReportMetric(recording[1]/recording[0], "record-ratio")
			tb.ReportMetric(first(large.capture())/first(small.capture()), "capture-ratio")
		})
	}
}

// BenchmarkStatus times `status` of a task that is done, which compares every file with the one that was checked.
func BenchmarkStatus(tb *testing.B) {
	b := newBench(tb)
	b.multiplyGoTree(9)
	b.sh("autocode record --check true -- true; autocode status --json | grep -q '\"completion_current\":true'; git status; sync")
	b.against(func() float64 { return first(b.sh("autocode status")) }, func() float64 { return first(b.sh("git status")) })
}

// BenchmarkVersionsInATask gives the size of a run's pack after 50 edits of a file that does not compress, over the size of the file.
func BenchmarkVersionsInATask(tb *testing.B) {
	const edit = "head -c 4096 /dev/urandom | dd of=data bs=4096 seek=$((STEP * 37)) conv=notrunc 2> /dev/null"
	for name, work := range map[string]string{
		"record": "autocode record --name it --check true -- sh -c 'for STEP in $(seq 50); do " + edit + "; autocode mark; done'",
		"run": `echo 'STEP=$(wc -l < "$AGENT/calls"); ` + edit + `; [ $STEP -lt 50 ] || touch finished' | tee "$AGENT/build.sh" > "$AGENT/build#1.sh"
			autocode run Edit --name it --workflow direct --check 'test -f finished' --max-builds 50`,
	} {
		tb.Run(name, func(tb *testing.B) {
			for tb.Loop() {
				b := newBench(tb)
				b.sh("head -c 8000000 /dev/urandom > data; %s", work)
				b.ReportMetric(b.size("project/.autocode/runs/it/payloads.pack")/b.size("project/data"), "of-file")
			}
		})
	}
}
