package main

import (
	"path/filepath"
	"strconv"
	"testing"
	"time"
)

// withRemote makes the project a repository that records sessions, with a bare one as its origin.
func (b bench) withRemote() {
	b.sh(`git init -q; git add -A; git commit -qm start; git gc -q; git clone -q --bare . ../origin
		git remote add origin ../origin; git fetch -q; git remote set-head origin main; autocode enable --agent claude`)
}

// BenchmarkRange times `log` for a branch of 20 commits of one session each, after 1,000 other sessions.
// The commits of one branch each change five of Go's files, and those of the other add one line to a small file.
func BenchmarkRange(tb *testing.B) {
	b := newBench(tb)
	b.copyGoTree(10)
	b.withRemote()
	for n := range 1020 {
		if n == 1000 {
			b.sh("git commit -qam earlier; git checkout -qb feature")
		}
		b.turn(strconv.Itoa(n), func() { b.sh("STEP=%d; %s; [ $STEP -lt 1000 ] || git commit -qam $STEP", n, benchEdit) })
	}
	b.sh("git checkout -qb lines")
	for n := range 20 {
		b.turn("line"+strconv.Itoa(n), func() { b.sh("echo %d >> notes; git add notes; git commit -qm line", n) })
	}
	// A session that has just been written is always read anew.
	time.Sleep(2 * time.Second)
	cold, _ := b.sh("autocode log main..feature | grep -c '> Edit' | grep -qx 20")
	for name, commits := range map[string]string{"files": "main..feature", "lines": "feature..lines"} {
		tb.Run(name, func(tb *testing.B) {
			b := b.within(tb)
			b.against(func() float64 { return first(b.sh("exec autocode log %s", commits)) }, func() float64 { return first(b.sh("exec git log -p %s", commits)) })
			b.ReportMetric(cold, "first-s")
		})
	}
}

// BenchmarkPushSize measures what the remote gains by the history of a one-line change to Go's source tree.
func BenchmarkPushSize(tb *testing.B) {
	b := newBench(tb)
	b.copyGoTree(1)
	b.withRemote()
	b.sh("git checkout -qb feature; git -C ../origin config receive.unpackLimit 1")
	b.turn("one", func() { b.sh("echo '// edited' >> net/http/server.go; git commit -qam edit") })
	before := b.size("origin/objects/pack/*.pack")
	var push float64
	for tb.Loop() {
		push += first(b.sh("autocode push --yes"))
	}
	b.ReportMetric(b.size("origin/objects/pack/*.pack")-before, "bytes")
	b.ReportMetric(push/float64(tb.N), "push-s")
	b.sh("git clone -q ../origin ../colleague")
	b.ReportMetric(first(b.sh("cd ../colleague; autocode pull | grep -q Imported")), "pull-s")
}

// BenchmarkPushedBranches works in a clone, after 1,000 branches were pushed with their histories and merged. Ten of them changed each file.
func BenchmarkPushedBranches(tb *testing.B) {
	b := newBench(tb)
	b.sh("for n in $(seq 0 99); do seq 50 > file$n; done")
	b.withRemote()
	for n := range 1000 {
		b.sh("git checkout -qb branch%d", n)
		b.turn(strconv.Itoa(n), func() { b.sh("echo line %d >> file%d; git commit -qam %[1]d", n, n%100) })
		b.sh("autocode push --yes; git push -q origin HEAD HEAD:main; autocode prune --all --yes")
	}
	b.sh("git -C ../origin gc -q; git clone -q file://$PWD/../origin ../colleague")
	cold, _ := b.sh("cd ../colleague; autocode pull | grep -c Imported | grep -qx 1000")
	tb.Run("pull", func(tb *testing.B) {
		b := b.within(tb)
		b.against(func() float64 { return first(b.sh("cd ../colleague; exec autocode pull")) }, func() float64 { return first(b.sh("cd ../colleague; exec git fetch")) })
		b.ReportMetric(cold, "first-s")
	})
	tb.Run("blame", func(tb *testing.B) {
		b := b.within(tb)
		b.sh("cd ../colleague; autocode blame file7 | grep -c '> Edit' | grep -qx 10")
		// Reading an import leaves a summary in its folder, so those count the ones that were read.
		b.sh("rm ~/.local/state/autocode/stores/*/imports/*/summary-turns")
		b.against(func() float64 { return first(b.sh("cd ../colleague; exec autocode blame file7")) }, func() float64 { return first(b.sh("cd ../colleague; exec git blame file7")) })
		read, _ := filepath.Glob(filepath.Join(b.root, "home/.local/state/autocode/stores/*/imports/*/summary-turns"))
		b.ReportMetric(float64(len(read)), "recordings-read")
	})
}
