package worktree

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/autocode/autocode/events"
)

const (
	manifest = `{"events":1,"head":"00","kind":"autocode-recording","version":1}`
	pemKey   = "-----BEGIN EC " + "PRIVATE KEY-----\nAAAA\n"
)

func TestWithoutGitOnlyTheTreesOwnPatternsApply(t *testing.T) {
	home := isolateGit(t)
	outer := newFolder(t, Selection{})
	outer.sh("git init -q; echo '*' > .gitignore; mkdir project; mkdir -p " + home + "/.config/git; echo '*' > " + home + "/.config/git/ignore")
	f := openFolder(t, outer.at("project"), outer.store, Selection{})
	f.write(".gitignore", "*.o\nbuild/\n")
	f.touch("a.c", "a.o", "build/x", "objects/b.o", ".autocode/runs/x", "sub/.autocode/x")
	f.sh("mkdir empty; mkfifo pipe sub/.gitignore sub/recording.json")
	f.selects(".gitignore", "a.c", "empty/", "objects/", "sub/.autocode/x")
	equal(t, f.LeftOut(), []string{"a.o", "build/", "objects/b.o", "pipe", "sub/.gitignore", "sub/recording.json"})
}

func TestReservedNamesAreNeverSelected(t *testing.T) {
	f := newFolder(t, Selection{Include: []string{"*"}})
	f.touch("a/.GIT/config", "b/.g\u200cit", "c/git~1", "d/.git. ", ".AutoCode/x", ".github/x", ".gitx")
	f.selects("a/", "b/", "c/", "d/", ".github/x", ".gitx")
}

func TestASelectedPathStaysWhileItExists(t *testing.T) {
	f := newFolder(t, Selection{})
	f.touch("out/a", "b")
	f.sh("mkdir empty")
	f.capture()
	f.write(".gitignore", "out/\nb\nempty\n")
	f.touch("out/new")
	f.selects(".gitignore", "b", "empty/", "out/a")
	f.sh("rm b out/a")
	f.selects(".gitignore", "empty/")
	f.touch("b")
	f.selects(".gitignore", "empty/")
}

func TestIncludeExcludeAndNever(t *testing.T) {
	isolateGit(t)
	f := newFolder(t, Selection{Include: []string{"/dist/js/*.js", "vendor/", ".env"}, Exclude: []string{"*.big", "data/"}, Never: []string{"./conf/s[1]"}})
	f.write(".gitignore", "dist\nvendor\ncache\n")
	f.touch("dist/js/a.js", "dist/js/a.map", "dist/css/b", "vendor/x/y", "vendor/z.big", "cache/c", ".env", "data/d", "t.big", "conf/s[1]", "conf/s1")
	f.sh("git init -q; git add data t.big conf")
	f.selects(".env", ".gitignore", "conf/s1", "dist/js/a.js", "vendor/x/y")
	if _, err := Open(f.path, f.store, Selection{Exclude: []string{"[a"}}); err == nil || !strings.Contains(err.Error(), `"[a"`) {
		t.Errorf("a malformed glob gave %v", err)
	}
}

func TestDefaultsYieldToTracking(t *testing.T) {
	isolateGit(t)
	f := newFolder(t, Selection{})
	f.touch(".env", "app/.env.local", ".env.example", "id_rsa", "id_rsa.pub", "cert.pem", "__pycache__/m.pyc", "CLAUDE.local.md",
		".claude/settings.json", ".claude/settings.local.json", ".codex/auth.json", "venv/.env/python", "id_work.go")
	f.write("server.key", pemKey)
	f.write("id_work", pemKey)
	f.write("id_work.go", pemKey)
	always := []string{".claude/settings.json", ".codex/", ".env.example", "app/", "cert.pem", "id_rsa.pub", "id_work.go", "venv/.env/python"}
	f.selects(always...)
	equal(t, f.LeftOut(), []string{
		".codex/auth.json", ".env", "app/.env.local", "id_rsa", "id_work", "server.key",
		".claude/settings.local.json", "CLAUDE.local.md", "__pycache__/",
	})
	f.sh("git init -q; git add .env server.key __pycache__")
	f.selects(append(always, ".env", "server.key", "__pycache__/m.pyc")...)
}

func TestLeftOutIsBoundedAndKeepsCredentials(t *testing.T) {
	f := newFolder(t, Selection{})
	f.write(".gitignore", "*.o\n.env\n")
	for i := range 2 * maxLeftOut {
		f.touch(fmt.Sprint(i, ".o"))
	}
	f.touch("z/.env")
	want := []string{"z/.env", "0.o"}
	if accepts(t, "\xff") {
		f.touch("!\xff.o")
		want[1] = "!\ufffd.o"
	}
	f.capture()
	equal(t, len(f.LeftOut()), maxLeftOut)
	equal(t, f.LeftOut()[:2], want)
}

func TestRecordingsAreLeftOutUnlessIncluded(t *testing.T) {
	isolateGit(t)
	f := newFolder(t, Selection{Include: []string{"/wanted"}})
	f.touch("late/payloads.pack", "other/recording.json")
	f.capture()
	for _, dir := range []string{"", "late/", "tracked/", "wanted/"} {
		f.write(dir+"recording.json", "\ufeff"+manifest)
		f.touch(dir+"payloads.pack", dir+"notes")
	}
	f.sh("git init -q; git add -A")
	f.selects("notes", "other/recording.json", "wanted/notes", "wanted/payloads.pack", "wanted/recording.json")
}

func TestGitsViewIsFollowedAsItChanges(t *testing.T) {
	home := isolateGit(t)
	f := newFolder(t, Selection{})
	cache := scratch(t)
	fresh := func(script string, paths ...string) {
		t.Helper()
		settle()
		f.capture()
		f.hook(cache).captureAndSave()
		f.sh(script)
		f.last = events.Digest{}
		equal(t, f.leaves(f.hook(cache).captureAndSave()), paths)
		f.selects(paths...)
	}
	f.touch("a.log", "b.TMP", "out/c", "out/d")
	fresh("mkdir .git", "a.log", "b.TMP", "out/c", "out/d")
	fresh("git init -q --template=; git config core.ignoreCase false; mkdir .git/info; echo out > .git/info/exclude", "a.log", "b.TMP")
	fresh("git add -f out/c", "a.log", "b.TMP", "out/c")
	fresh("printf '*.log\\n*.tmp' > "+home+"/mine; git config core.excludesFile '~/mine'", "b.TMP", "out/c")
	fresh("git config core.ignoreCase true", "out/c")
	fresh("mv out OUT", "OUT/c")
	fresh("mv OUT out; git config --unset core.excludesFile; git config --global include.path more", "a.log", "b.TMP", "out/c")
	fresh("git config -f "+home+"/more core.excludesFile '~/mine'", "out/c")
	fresh("echo '*.log' > "+home+"/mine", "b.TMP", "out/c")
	fresh("git rm -q --cached out/c", "b.TMP")
	fresh("rm -rf .git", "a.log", "b.TMP", "out/c", "out/d")
}

func TestAReplayAsksNothingOfGit(t *testing.T) {
	isolateGit(t)
	f := newFolder(t, Selection{IgnoreGit: true})
	f.write(".gitignore", "tracked\n")
	f.touch("tracked", "private")
	f.sh("git init -q; git add -f tracked; mkdir -p .git/info; echo private > .git/info/exclude")
	t.Setenv("PATH", "")
	f.selects(".gitignore", "private")
}

func TestWorktreesSubmodulesAndNestedRepositories(t *testing.T) {
	isolateGit(t)
	top := newFolder(t, Selection{})
	top.sh(`git init -q lib; cd lib; touch code kept.o; git add .; git commit -qm lib; cd ..
		git init -q main; cd main; printf '*.o\ndeps/\n' > .gitignore; touch main.o; git add -f .
		git -c protocol.file.allow=always submodule -q add -f ../lib deps/lib; git commit -qm main
		mkdir -p .git/info; echo private > .git/info/exclude; git worktree add -q ../tree; touch ../tree/private
		git clone -q ../lib nested; git clone -q ../lib deps/clone; touch nested/new nested/new.o deps/lib/dirty deps/lib/dirty.o
		mkdir broken; echo nonsense > broken/.git; touch broken/file`)
	main := openFolder(t, top.at("main"), top.store, Selection{})
	before := onDisk(t, main.path)
	main.selects(".gitignore", ".gitmodules", "main.o", "broken/file", "deps/lib/code", "deps/lib/dirty", "deps/lib/kept.o",
		"nested/code", "nested/kept.o", "nested/new")
	equal(t, onDisk(t, main.path), before)
	openFolder(t, top.at("tree"), top.store, Selection{}).selects(".gitignore", ".gitmodules", "main.o", "deps/lib/")
}

func TestADamagedIndexIsAnError(t *testing.T) {
	isolateGit(t)
	f := newFolder(t, Selection{})
	f.sh("git init -q; echo nonsense > .git/index")
	if _, err := f.Capture(t.Context(), events.Digest{}); err == nil || !strings.Contains(err.Error(), "index") {
		t.Fatalf("got %v, want Git's complaint", err)
	}
	check(t, os.Remove(f.at(".git/index")))
	f.selects()
}

func TestInstalledEnvironmentsAndClutterAreLeftOut(t *testing.T) {
	isolateGit(t)
	f := newFolder(t, Selection{SkipInstalled: true, SkipClutter: true, Include: []string{"/wanted"}})
	f.touch("CACHEDIR.TAG", "env/pyvenv.cfg", "env/lib/x", "target/CACHEDIR.TAG", "target/kept", "web/node_modules/a/b", "web/app",
		"wanted/pyvenv.cfg", ".DS_Store", "web/.DS_Store", ".claude/worktrees/one/file", ".claude/settings.json")
	f.sh("git init -q; git add target/kept web/.DS_Store")
	f.selects("CACHEDIR.TAG", "target/kept", "web/app", "wanted/pyvenv.cfg", "web/.DS_Store", ".claude/settings.json")
	equal(t, f.LeftOut(), []string{".DS_Store", ".claude/worktrees/", "env/", "target/CACHEDIR.TAG", "web/node_modules/"})

	replica := f.replica()
	replica.moveTo(f.last)
	replica.touch("env/pyvenv.cfg", "env/lib/y", "web/node_modules/c", "target/CACHEDIR.TAG", "target/built")
	replica.differs(f.last)
	replica.moveTo(events.Digest{})
	replica.holds("env", "env/pyvenv.cfg", "env/lib", "env/lib/y", "web", "web/node_modules", "web/node_modules/c",
		"target", "target/CACHEDIR.TAG", "target/built")
}

func TestWhatWasIgnoredStaysOutOfItsRun(t *testing.T) {
	isolateGit(t)
	f, cache := newFolder(t, Selection{}), scratch(t)
	var ignored []string
	step := func(script string, paths ...string) {
		t.Helper()
		f.sh(script)
		hook := f.hook(cache)
		hook.KeepOut(ignored)
		f.last, ignored = hook.captureAndSave(), hook.Ignored()
		equal(t, f.leaves(f.last), paths)
		hook.differs(f.last)
	}
	f.touch("data/a", "data/b", "src/secret", "src/other")
	step("git init -q; printf 'data\\nsecret\\n' > .gitignore", ".gitignore", "src/other")
	equal(t, ignored, []string{"data/", "src/secret"})
	step("rm .gitignore src/secret; touch data/new", "src/other")
	step("touch src/secret secret", "secret", "src/other")

	other := f.hook(cache)
	other.KeepOut(nil)
	equal(t, len(f.leaves(other.captureAndSave())), 6)

	step("git add data/a", "data/a", "secret", "src/other")
	f.selection.Include = []string{"secret"}
	step("", "data/a", "secret", "src/other", "src/secret")
	equal(t, ignored, []string{"data/"})
}

func TestSettingsAreLeftOutOnlyIfTheyHoldAToken(t *testing.T) {
	isolateGit(t)
	const files = `mkdir web; echo 'npmAuthToken: 0b1c-plain-77' > .yarnrc.yml; echo 'npmAuthToken: ${TOKEN}' > web/.yarnrc.yml`
	f := newFolder(t, Selection{SkipTokens: true})
	f.sh(files)
	f.selects("web/.yarnrc.yml")
	equal(t, f.LeftOut(), []string{".yarnrc.yml"})

	earlier := newFolder(t, Selection{})
	earlier.sh(files)
	earlier.selects(".yarnrc.yml", "web/.yarnrc.yml")
}
