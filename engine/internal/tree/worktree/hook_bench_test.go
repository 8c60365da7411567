package worktree

import (
	"errors"
	"fmt"
	"testing"
	"time"
)

// wideTree is a committed repository of small files, ten to a directory.
func wideTree(b *testing.B, files int) (f *folder, paths []string) {
	f = openFolder(b, scratch(b), newPack(b), Selection{Lenient: true})
	for i := range files {
		paths = append(paths, fmt.Sprintf("module%d/package%d/source_%d.go", i/1000, i/10%100, i))
	}
	f.touch(paths...)
	f.touch("build/output")
	f.write(".gitignore", "*.o\n/build\n")
	f.sh("git init -q; git -c core.compression=0 add -A; git -c gc.auto=0 commit -qm all")
	// Git reads a file again while it is of the same second as the index.
	time.Sleep(time.Second)
	f.sh("git status")
	return f, paths
}

// BenchmarkWarmCache opens the workspace and loads the cache anew each time, as a
// hook or a status does. Git's figures include starting it, and ours do not.
func BenchmarkWarmCache(b *testing.B) {
	isolateGit(b)
	for _, files := range []int{10_000, 100_000} {
		b.Run(fmt.Sprint(files), func(b *testing.B) {
			f, paths := wideTree(b, files)
			cache, edits := scratch(b), 0
			asProcess := func(do func(w *Worktree) error) {
				w, err := Open(f.path, f.store, f.selection)
				check(b, err)
				w.LoadCache(cache)
				w.TrustPrevious()
				check(b, errors.Join(do(w), w.SaveCache(), w.Close()))
			}
			capture := func(w *Worktree) (err error) { f.last, err = w.Capture(b.Context(), f.last); return err }
			compare := func(w *Worktree) error { _, err := w.Compare(b.Context(), f.last); return err }
			for _, c := range []struct {
				name string
				do   func()
			}{
				{"capture", func() { asProcess(capture) }},
				{"git add and write-tree", func() { f.sh("git add -A; git write-tree") }},
				{"compare", func() { asProcess(compare) }},
				{"git status", func() { f.sh("git status --porcelain") }},
			} {
				b.Run(c.name, func(b *testing.B) {
					c.do()
					b.ReportAllocs()
					start := processorTime(b)
					for b.Loop() {
						for range 5 {
							edits++
							f.write(paths[edits*1237%files], fmt.Sprint(edits))
						}
						c.do()
					}
					b.ReportMetric((processorTime(b)-start).Seconds()*1000/float64(b.N), "cpu-ms/op")
				})
			}
		})
	}
}
