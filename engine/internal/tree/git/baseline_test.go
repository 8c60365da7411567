package git

import (
	"errors"
	"strings"
	"testing"

	"github.com/autocode/autocode/events"
	"github.com/autocode/autocode/refusal"
)

func TestPristineCommit(t *testing.T) {
	for _, c := range []struct {
		name, script string
		pristine     bool
	}{
		{"clean", ":", true},
		{"second commit", "echo 4 >new; git add .; git commit -qm two", true},
		{"no file", "git rm -qr .; git commit -qm two", true},
		{"worktree", `mv .git "$HOME/main"; rm -r ./*; git -C "$HOME/main" worktree add -q "$PWD" -b other; test -f .git`, true},
		{"edited", "echo 9 >a/b/c", false},
		{"edit hidden from status", "git update-index --assume-unchanged a0; echo 9 >a0", false},
		{"edit behind a replacement", "old=$(git rev-parse HEAD); echo 9 >a0; git commit -qam two; git replace $old HEAD; git reset -q --soft $old", false},
		{"untracked", ": >new", false},
		{"deleted", "rm a-", false},
		{"mode", "chmod -x run", false},
		{"autocrlf", "git config core.autocrlf true; rm a0; git checkout -q a0", false},
		{"filter", "git config filter.f.clean 'tr 2 7'; echo 'a0 filter=f' >.gitattributes; git add --renormalize .; git add .; git commit -qm two", false},
		{"submodule", "git update-index --add --cacheinfo 160000,$(git rev-parse HEAD),empty; git commit -qm two", false},
		{"no commit", "git checkout -q --orphan other", false},
		{"no repository", "rm -rf .git", false},
	} {
		t.Run(c.name, func(t *testing.T) {
			inEachFormat(t, func(t *testing.T, dir string, format events.ObjectFormat) {
				commitSample(t, dir, format)
				sh(t, dir, c.script)
				store := memory{}
				source := store.capture(t, dir).SHA256
				commit, err := PristineCommit(t.Context(), dir, store, source)
				if err != nil || (commit != nil) != c.pristine {
					t.Fatalf("PristineCommit = %q, %v", commit, err)
				}
				if c.pristine {
					if id, err := Authenticate(store, format, commit, source); err != nil || id != sh(t, dir, "git rev-parse HEAD") {
						t.Errorf("Authenticate = %s, %v", id, err)
					}
				}
			})
		})
	}
}

func TestAuthenticateRejects(t *testing.T) {
	dir, store := workspace(t), memory{}
	commitSample(t, dir, events.ObjectFormatSHA1)
	source, commit := store.capture(t, dir).SHA256, sh(t, dir, "git cat-file commit HEAD")
	treeLine, rest, _ := strings.Cut(commit, "\n")
	otherTree := "tree " + strings.Repeat("1", 40) + "\n"
	for forged, want := range map[string]error{
		"":                                 errMalformed,
		treeLine + "\n":                    errMalformed,
		"\n" + commit:                      errMalformed,
		treeLine + "\nparent 1\n" + rest:   errMalformed,
		otherTree + rest + "\n" + treeLine: errOtherTree,
		strings.Replace(commit, "Test", "\x00", 1):              errMalformed,
		strings.Replace(commit, "\n\n", "\n"+otherTree+"\n", 1): errMalformed,
	} {
		if _, err := Authenticate(store, events.ObjectFormatSHA1, []byte(forged), source); !errors.Is(err, want) {
			t.Errorf("%q: %v", forged, err)
		}
	}
	for _, format := range []events.ObjectFormat{events.ObjectFormatSHA256, "md5"} {
		if _, err := Authenticate(store, format, []byte(commit), source); err == nil {
			t.Errorf("a SHA-1 commit passed as %s", format)
		}
	}
	for _, lost := range []events.Digest{events.Sum([]byte("2\n")), source} {
		delete(store, lost)
		if _, err := Authenticate(store, events.ObjectFormatSHA1, []byte(commit), source); refusal.As(err) == nil || refusal.As(err).Reason != refusal.Payload {
			t.Errorf("a lost payload: %v", err)
		}
	}
}

func TestATreeThatExpandsWithoutEndIsHashedOnce(t *testing.T) {
	store := memory{}
	entry := events.TreeEntry{Name: "f", Kind: events.File, Ref: store.put(nil)}
	top := store.put(events.Tree{entry}.Encode())
	for depth := 1; depth <= events.MaxTreeDepth+1; depth++ {
		top = store.put(events.Tree{{Name: "a", Kind: events.Directory, Ref: top}, {Name: "b", Kind: events.Directory, Ref: top}}.Encode())
		if depth >= events.MaxTreeDepth {
			h, err := newHasher(store, events.ObjectFormatSHA1)
			must(t, err)
			if _, err := h.source(top.SHA256); (refusal.As(err) != nil) != (depth > events.MaxTreeDepth) {
				t.Errorf("at depth %d: %v", depth, err)
			}
		}
	}
}
