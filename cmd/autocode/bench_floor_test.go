package main

import (
	"crypto/sha256"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/klauspost/compress/zstd"
	"golang.org/x/sync/errgroup"
	"golang.org/x/sys/unix"
)

// BenchmarkFloor times, on every core, only the work that no recorder of this format can leave out.
func BenchmarkFloor(tb *testing.B) {
	b := newBench(tb)
	b.copyGoTree(1)
	project, folders := filepath.Join(b.root, "project"), map[string][]string{}
	if err := filepath.WalkDir(project, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			folders[filepath.Dir(path)] = append(folders[filepath.Dir(path)], entry.Name())
		}
		return err
	}); err != nil {
		b.Fatal(err)
	}
	eachFolder := func(do func(folder string, names []string) error) float64 {
		began := time.Now()
		var group errgroup.Group
		group.SetLimit(2 * runtime.GOMAXPROCS(0))
		for folder, names := range folders {
			group.Go(func() error { return do(folder, names) })
		}
		if err := group.Wait(); err != nil {
			b.Fatal(err)
		}
		return time.Since(began).Seconds()
	}

	encoder, _ := zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithEncoderCRC(false))

	// A first capture reads, hashes and compresses each file.
	tb.Run("capture", func(tb *testing.B) {
		b := b.within(tb)
		b.against(func() float64 { return first(b.capture()) }, func() float64 {
			return eachFolder(func(folder string, names []string) error {
				var packed []byte
				for _, name := range names {
					content, err := os.ReadFile(filepath.Join(folder, name))
					if err != nil {
						return err
					}
					digest := sha256.Sum256(content)
					packed = encoder.EncodeAll(content, append(packed[:0], digest[:]...))
				}
				return nil
			})
		})
	})

	// A hook asks for the status of each file.
	look := func() float64 {
		return eachFolder(func(folder string, names []string) error {
			fd, err := unix.Open(folder, unix.O_DIRECTORY, 0)
			if err != nil {
				return err
			}
			defer unix.Close(fd)
			for _, name := range names {
				if err := unix.Fstatat(fd, name, new(unix.Stat_t), unix.AT_SYMLINK_NOFOLLOW); err != nil {
					return err
				}
			}
			return nil
		})
	}
	tb.Run("look", func(tb *testing.B) {
		for tb.Loop() {
			look()
		}
	})

	// A replay decompresses, hashes and writes each file.
	tb.Run("replay", func(tb *testing.B) {
		const steps = 100
		b := b.within(tb)
		b.sh("rm -rf .autocode")
		b.record(steps)
		packed := map[string][]byte{}
		for folder, names := range folders {
			for _, name := range names {
				content, err := os.ReadFile(filepath.Join(folder, name))
				if err != nil {
					b.Fatal(err)
				}
				packed[filepath.Join(folder, name)] = encoder.EncodeAll(content, nil)
			}
		}
		decoder, _ := zstd.NewReader(nil)
		defer decoder.Close()
		b.against(func() float64 { return first(b.replay()) }, func() float64 {
			if err := os.RemoveAll(filepath.Join(b.root, "written")); err != nil {
				b.Fatal(err)
			}
			unix.Sync()
			return eachFolder(func(folder string, names []string) error {
				into := filepath.Join(b.root, "written", strings.TrimPrefix(folder, project))
				if err := os.MkdirAll(into, 0o777); err != nil {
					return err
				}
				var content []byte
				for _, name := range names {
					var err error
					if content, err = decoder.DecodeAll(packed[filepath.Join(folder, name)], content[:0]); err != nil {
						return err
					}
					_ = sha256.Sum256(content)
					if err := os.WriteFile(filepath.Join(into, name), content, 0o666); err != nil {
						return err
					}
				}
				return nil
			})
		})
	})
}
