package git

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/autocode/autocode/events"
	"github.com/autocode/autocode/refusal"
)

func commitAll(ctx context.Context, dir string, store memory, format events.ObjectFormat, tree events.Digest) error {
	return (&StandIn{Dir: dir, Store: store, Format: format}).Show(ctx, Committed(tree), nil)
}

func initFrom(t *testing.T, dir string, format events.ObjectFormat) (memory, events.Digest) {
	store := memory{}
	source := store.capture(t, dir).SHA256
	must(t, commitAll(t.Context(), dir, store, format, source))
	return store, source
}

func TestAStandInCommitsTheExactBytes(t *testing.T) {
	inEachFormat(t, func(t *testing.T, dir string, format events.ObjectFormat) {
		sh(t, dir, sample+`printf 'a\r\n$Id: x $\r\n' >crlf; echo a0 >.gitignore; head -c 2000000 /dev/zero >large
			printf '* text eol=lf ident working-tree-encoding=UTF-16\n' >.gitattributes
			git config --global init.defaultBranch other; git config --global core.autocrlf true`)
		names := []string{"line\nbreak", `"quoted"`, " -space ", "é"}
		if runtime.GOOS == "linux" {
			names = append(names, "\xff")
		}
		for _, name := range names {
			must(t, os.WriteFile(filepath.Join(dir, name), []byte(name), 0o644))
		}
		sprung := setTraps(t, dir, "--global")
		store, source := initFrom(t, dir, format)
		if commit, err := PristineCommit(t.Context(), dir, store, source); err != nil || commit == nil || sprung() {
			t.Fatalf("the commit is not the source, or something ran: %v", err)
		}
		got := sh(t, dir, `git config --global --remove-section core; mkdir .autocode; : >.autocode/f
			git diff-index HEAD; git status --porcelain; git fsck --full; git verify-pack .git/objects/pack/*.idx; test ! -e .git/hooks
			git log --format='%D %an %at'; git rev-parse --show-object-format`)
		if want := "HEAD -> main AutoCode 946684800\n" + string(format); got != want || sprung() {
			t.Errorf("got %q, want %q and no filter run", got, want)
		}
	})
}

func TestAStandInOfManyFilesIsWhole(t *testing.T) {
	dir := workspace(t)
	sh(t, dir, "seq 1000 | split -l 1 -a 3; cp xaaa same")
	initFrom(t, dir, events.ObjectFormatSHA1)
	if got := sh(t, dir, "git status --porcelain; git fsck --full; git grep -h . HEAD | sort -un | sed -n '$='"); got != "1000" {
		t.Errorf("got %q", got)
	}
}

func TestAStandInOfNothing(t *testing.T) {
	dir := workspace(t)
	initFrom(t, dir, events.ObjectFormatSHA1)
	if got := sh(t, dir, "git status --porcelain; git rev-list --count HEAD"); got != "1" {
		t.Errorf("got %q", got)
	}
}

func TestAStandInLeavesOutWhatGitRejects(t *testing.T) {
	dir := workspace(t)
	sh(t, dir, `ln -s kept .gitmodules; : >kept`)
	initFrom(t, dir, events.ObjectFormatSHA1)
	if got := sh(t, dir, "git status --porcelain; git ls-tree -r --name-only HEAD"); got != "kept" {
		t.Errorf("got %q", got)
	}
}

func TestGitSeesAnEditThatKeepsSizeAndTime(t *testing.T) {
	dir := workspace(t)
	sh(t, dir, "echo 1 >f; touch -t 200101010000 f")
	initFrom(t, dir, events.ObjectFormatSHA1)
	if got := sh(t, dir, "echo 2 >f; touch -t 200101010000 f; git -c core.trustCtime=false status --porcelain"); got != "M f" {
		t.Errorf("status is %q", got)
	}
}

func TestAFailedShowLeavesNoRepository(t *testing.T) {
	dir, store := workspace(t), memory{}
	sh(t, dir, sample)
	source := store.capture(t, dir).SHA256
	delete(store, events.Sum([]byte("3\n")))
	if err := commitAll(t.Context(), dir, store, events.ObjectFormatSHA1, source); refusal.As(err) == nil || IsRepository(dir) {
		t.Errorf("a lost payload: %v, .git left: %v", err, IsRepository(dir))
	}
}

func TestGitReadsOffsetsPast2GiB(t *testing.T) {
	h, err := newHasher(nil, events.ObjectFormatSHA1)
	must(t, err)
	var objects []packed
	want := ""
	for n, offset := range []uint64{1 << 35, 12, 1 << 31, 1<<31 - 1} {
		objects = append(objects, packed{bytes.Repeat([]byte{byte(85 * n)}, 20), 7, offset})
		want += fmt.Sprintf("%d %x (00000007)\n", offset, objects[n].id)
	}
	cmd := Command(t.Context(), workspace(t), "show-index")
	cmd.Stdin = bytes.NewReader(h.packIndex(objects, make([]byte, 20)))
	if got, err := output(cmd); err != nil || string(got) != want {
		t.Errorf("got %s, %v", got, err)
	}
}

// BenchmarkRepository has 11,500 files of 11 kB.
func BenchmarkRepository(b *testing.B) {
	dir, store := workspace(b), memory{}
	for n := range 11_500 {
		folder := filepath.Join(dir, fmt.Sprint(n/8))
		must(b, os.MkdirAll(folder, 0o755))
		must(b, os.WriteFile(filepath.Join(folder, fmt.Sprint(n)), []byte(strings.Repeat(fmt.Sprintf("line %05d\n", n), 1000)), 0o644))
	}
	source := store.capture(b, dir).SHA256
	must(b, commitAll(b.Context(), dir, store, events.ObjectFormatSHA1, source))
	b.Run("Show", func(b *testing.B) {
		for b.Loop() {
			b.StopTimer()
			must(b, os.RemoveAll(filepath.Join(dir, ".git")))
			b.StartTimer()
			must(b, commitAll(b.Context(), dir, store, events.ObjectFormatSHA1, source))
		}
	})
	b.Run("PristineCommit", func(b *testing.B) {
		for b.Loop() {
			if commit, err := PristineCommit(b.Context(), dir, store, source); commit == nil {
				b.Fatal("not pristine:", err)
			}
		}
	})
}
