package journal

import (
	"bytes"
	"fmt"
	"iter"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/autocode/autocode/events"
)

// BenchmarkHook opens a store of over 100,000 payloads, puts new versions of 5 files and 10 directories, and commits.
func BenchmarkHook(b *testing.B) {
	dir, source := b.TempDir(), goSource()
	store := must(OpenStore(dir))
	var nodes [][]byte
	for i, ref := range source.refs {
		must(store.Pack().Put(source.payloads[ref]))
		for _, data := range tiny(i, 9) {
			must(store.Pack().Put(data))
		}
		if i%1000 == 0 && len(nodes) < 10 {
			nodes = append(nodes, noise(byte(len(nodes)), 3000))
			must(store.Pack().Put(nodes[len(nodes)-1]))
		}
	}
	check(b, store.Commit())
	check(b, store.Close())
	b.ReportAllocs()
	for step := 0; b.Loop(); step++ {
		store := must(OpenStore(dir))
		for i := range 5 {
			ref := source.refs[(step*5+i)*13%len(source.refs)]
			must(store.Pack().PutVersion(fmt.Append(bytes.Clone(source.payloads[ref]), step), ref))
		}
		for _, node := range nodes {
			previous := events.RefTo(node)
			copy(node[step*50%2900:], noise(byte(step), 32))
			must(store.Pack().PutVersion(node, previous))
		}
		check(b, store.Commit())
		check(b, store.Close())
	}
}

// BenchmarkVersions gives the size of many versions of one file in a store, in a recording and in a Git bundle.
func BenchmarkVersions(b *testing.B) {
	for name, versions := range map[string]iter.Seq[[]byte]{"200 lock files": lockFiles(5500, 200), "50 databases": databases(20e6, 50)} {
		b.Run(name, func(b *testing.B) {
			var store *Store
			var recording string
			for b.Loop() {
				store = closing(b, must(OpenStore(b.TempDir())))
				s := &sample{history: historyOf(1), refs: []events.Ref{emptyPayload}}
				for data := range versions {
					s.refs = append(s.refs, must(store.Pack().PutVersion(data, s.refs[len(s.refs)-1])))
					check(b, store.Commit())
				}
				recording = s.exportWith(b, withDeltas, store.Pack().Open)
			}
			b.ReportMetric(float64(packSize(store.file.dir))/1e6, "store-MB")
			b.ReportMetric(float64(packSize(recording))/1e6, "recording-MB")
			b.ReportMetric(float64(bundleSize(b, versions))/1e6, "git-MB")
		})
	}
}

func bundleSize(b *testing.B, versions iter.Seq[[]byte]) int64 {
	dir := b.TempDir()
	git := func(args ...string) {
		command := exec.Command("git", append([]string{"-c", "user.name=Dev", "-c", "user.email=dev@example.invalid", "-c", "core.looseCompression=0"}, args...)...)
		command.Dir, command.Env = dir, []string{"HOME=" + dir, "PATH=" + os.Getenv("PATH")}
		must(command.Output())
	}
	git("init", "-b", "main")
	for data := range versions {
		check(b, os.WriteFile(filepath.Join(dir, "file"), data, 0o600))
		git("add", "file")
		git("commit", "-m", "Update")
	}
	git("bundle", "create", "bundle", "main")
	return must(os.Stat(filepath.Join(dir, "bundle"))).Size()
}
