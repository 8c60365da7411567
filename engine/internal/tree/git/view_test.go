package git

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/autocode/autocode/engine/internal/tree/source"
	"github.com/autocode/autocode/events"
)

// questions are what a check may ask Git. Only the ids of commits are left out of the answers.
const questions = `git status --porcelain -uall; git ls-files; git branch --show-current
	git diff-files --name-status; git diff --stat; git diff --cached --stat; git diff-index --name-status HEAD 2>&1 || true
	for flag in --long --tags; do git describe $flag 2>/dev/null | sed 's/-g[0-9a-f]*$//'; done
	test -z "$BASE" || git diff --name-status "$BASE" HEAD`

// replayed returns a copy of dir's files with a stand-in for its repository.
func replayed(t *testing.T, dir string, format events.ObjectFormat, base events.CommitID) (*StandIn, *events.GitView) {
	store, again := memory{}, t.TempDir()
	view, err := new(Viewer).View(t.Context(), Checkout{Dir: dir, Store: store, Source: store.capture(t, dir).SHA256, Base: base})
	must(t, err)
	must(t, events.Conditions{Git: view}.Validate())
	sh(t, dir, "cp -R . '"+again+"'; cd '"+again+"'; find . -name .git -prune -exec rm -rf {} +")
	standIn := &StandIn{Dir: again, Store: store, Format: format, Base: base}
	must(t, standIn.Show(t.Context(), view, nil))
	return standIn, view
}

func TestAStandInAnswersAsTheRepositoryDid(t *testing.T) {
	for name, work := range map[string]string{
		"clean":       "",
		"edited":      "echo more >>a0; rm a.txt; chmod -x run; echo new >new",
		"staged":      "echo more >>a0; git rm -q a.txt; echo new >new; git add -A; echo again >>a0",
		"committed":   "echo more >>a0; git mv a/b a/d; git commit -qam two; git commit -q --allow-empty -m three",
		"amended":     "echo more >>a0; git commit -qa --amend -m two",
		"tags":        "git tag -am one v1-rc; for n in 1 2 3; do git commit -q --allow-empty -m $n; done; git tag light/x HEAD~1; git pack-refs --all",
		"branch":      "git checkout -qb topic/é",
		"detached":    "git checkout -q --detach",
		"intended":    "echo new >new; git add -N new",
		"file to dir": "rm a0; mkdir a0; echo 1 >a0/f; git add -A",
		"converted":   `echo '*.txt eol=crlf ident' >.gitattributes; echo '$Id$' >id.txt; git add -A; git commit -qm two; rm *.txt; git checkout -q .`,
		"submodule":   "git init -q --object-format=$(git rev-parse --show-object-format) sub; echo 1 >sub/f; (cd sub; git add f; git commit -qm one); git add sub; git commit -qm two",
	} {
		t.Run(name, func(t *testing.T) {
			format := events.ObjectFormatSHA1
			if name == "staged" || name == "tags" {
				format = events.ObjectFormatSHA256
			}
			dir := workspace(t)
			commitSample(t, dir, format)
			base, err := Head(t.Context(), dir)
			must(t, err)
			if name == "submodule" { // A view gives each of its trees the submodules of the index.
				base = ""
			}
			t.Setenv("BASE", string(base))
			sh(t, dir, work)
			standIn, _ := replayed(t, dir, format, base)
			if got, want := sh(t, standIn.Dir, questions+"; git fsck --no-dangling"), sh(t, dir, questions); got != want {
				t.Errorf("got\n%s\nwant\n%s", got, want)
			}
		})
	}
}

func TestAStandInBeforeTheFirstCommitAndOfALinkedWorktree(t *testing.T) {
	dir := workspace(t)
	linked := filepath.Join(t.TempDir(), "linked")
	for _, step := range [][2]string{
		{dir, sample + "git init -q -b trunk; git add a0"},
		{linked, "git commit -qm one; git worktree add -q '" + linked + "'; cd '" + linked + "'; echo 1 >new; git add new"},
	} {
		sh(t, dir, step[1])
		standIn, _ := replayed(t, step[0], events.ObjectFormatSHA1, "")
		if got, want := sh(t, standIn.Dir, questions), sh(t, step[0], questions); got != want {
			t.Errorf("got\n%s\nwant\n%s", got, want)
		}
	}
}

func TestAViewHoldsNothingThatTheRunLeftOut(t *testing.T) {
	dir, store := workspace(t), memory{}
	sh(t, dir, `git init -q; mkdir .autocode; for f in kept on-disk deleted .autocode/config.toml; do echo "secret $f" >$f; done
		echo kept >kept; git add -A; git commit -qm one; rm -r deleted .autocode; mv on-disk ..`)
	tree := store.capture(t, dir).SHA256
	sh(t, dir, "echo changed >on-disk")
	exclude, err := source.NewGlobs([]string{"deleted"})
	must(t, err)
	view, err := new(Viewer).View(t.Context(), Checkout{Dir: dir, Store: store, Source: tree, Exclude: exclude})
	if must(t, err); view.Head != tree || view.Index != tree || len(store) != 2 {
		t.Errorf("the view is %+v, and the store has %q", view, store)
	}
}

func TestAViewRunsNothingAndKnowsAnLFSFile(t *testing.T) {
	dir, store := workspace(t), memory{}
	sh(t, dir, `git init -q; printf 'version 1\noid sha256:`+events.Sum([]byte("large\n")).String()+`\nsize 6\n' >a0; git add a0; git commit -qm one; echo large >a0`)
	tree := store.capture(t, dir).SHA256
	sprung := setTraps(t, dir, "--local")
	view, err := new(Viewer).View(t.Context(), Checkout{Dir: dir, Store: store, Source: tree})
	if must(t, err); view.Index != tree || sprung() {
		t.Errorf("the file counts as changed, or a program of the repository ran: %+v", view)
	}
}

func TestAViewerLooksAgainOnlyAfterAChange(t *testing.T) {
	dir, store, viewer := workspace(t), memory{}, Viewer{}
	commitSample(t, dir, events.ObjectFormatSHA1)
	var last *events.GitView
	for n, work := range []string{"", "echo edit >a0", "git add a0", "git commit -qm two", "git tag v1", "git checkout -qb other"} {
		sh(t, dir, work)
		view, err := viewer.View(t.Context(), Checkout{Dir: dir, Store: store, Source: store.capture(t, dir).SHA256})
		if must(t, err); (view == last) != (n == 1) {
			t.Errorf("after %q, the view is the earlier one: %v", work, view == last)
		}
		last = view
	}
}

func TestShowUndoesWhatACheckDidToTheRepository(t *testing.T) {
	dir := workspace(t)
	commitSample(t, dir, events.ObjectFormatSHA1)
	standIn, view := replayed(t, dir, events.ObjectFormatSHA1, "")
	elsewhere := t.TempDir()
	for _, harm := range []string{
		"git rm -q --cached a0; git commit -qm mine; git tag mine; git config core.fsmonitor false",
		"git gc -q", "rm -rf .git", "mv .git '" + elsewhere + "/git'; ln -s '" + elsewhere + "/git' .git",
	} {
		sh(t, standIn.Dir, harm)
		must(t, standIn.Show(t.Context(), view, nil))
		if got, want := sh(t, standIn.Dir, questions+"; git config core.fsmonitor || git fsck"), sh(t, dir, questions); got != want {
			t.Errorf("after %q: got\n%s\nwant\n%s", harm, got, want)
		}
	}
	_, err := os.Stat(filepath.Join(elsewhere, "git/HEAD"))
	must(t, err)
}
