package git

import (
	"bufio"
	"os"
	"os/exec"
	"reflect"
	"strings"
	"testing"
)

func TestParseRange(t *testing.T) {
	for text, want := range map[string]Range{
		"main..HEAD": {"main", "HEAD"}, "origin/main...fix/a": {"origin/main", "fix/a"}, "main..": {"main", "HEAD"}, "..v1.2": {"HEAD", "v1.2"},
		"..": {}, "../file.zip": {}, "a/../b": {}, "a/..": {}, "main": {}, "../a..b": {},
	} {
		if got, ok := ParseRange(text); got != want || ok != (want != Range{}) {
			t.Errorf("%s is %v, %v", text, got, ok)
		}
	}
}

func TestLogReadsOddNamesWhateverTheSettings(t *testing.T) {
	dir := t.TempDir()
	t.Setenv("GIT_CONFIG_GLOBAL", os.DevNull)
	script := exec.Command("sh", "-ec", `git init -q; git config user.name Dev; git config user.email dev@example.invalid
		for setting in diff.noprefix diff.mnemonicPrefix diff.suppressBlankEmpty log.showSignature; do git config $setting true; done
		git config core.quotePath false; git config color.ui always; git config log.showRoot false
		seq 9 > old; git add -A; git commit -qm start
		mkdir 'a b'; git mv old 'a b/"new"'
		printf 'diff --git a/x b/x\n\n' > 'é b'; git add -A; git commit -qm 'odd names'`)
	script.Dir = dir
	if output, err := script.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	var got []string
	err := Log(t.Context(), dir, []string{"HEAD"}, func(commit CommitInfo) { got = append(got, commit.Subject) }, func(file FilePatch) {
		got = append(got, file.OldPath+" > "+file.Path+" "+strings.Join(file.Lines[:min(2, len(file.Lines))], ""))
	})
	want := []string{"odd names", `old > a b/"new" `, " > é b +diff --git a/x b/x\n+\n", "start", " > old +1\n+2\n"}
	if err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("read %q, %v", got, err)
	}
}

// A commit's subject, names and lines may be anyone's.
func FuzzParsePatches(f *testing.F) {
	f.Add("\x00abc 1 2 def\x00subject\n\ndiff --git a/f b/f\nnew file mode 100644\nindex 00..11\n@@ -0,0 +1 @@\n+line\n")
	f.Add("diff --git \"a/\\303\" \"b/\\303\"\nrename from a\nrename to \"b\"\n@@\n \n\\ No newline\n")
	f.Fuzz(func(t *testing.T, printed string) {
		err := parsePatches(bufio.NewReader(strings.NewReader(printed)), func(CommitInfo) {}, func(file FilePatch) {
			for _, line := range file.Lines {
				if file.Path == "" || !strings.ContainsAny(line[:1], "+- ") {
					t.Errorf("%q has the line %q", file.Path, line)
				}
			}
		})
		if err != nil {
			t.Error(err)
		}
	})
}

// A ref's name goes into a refspec, where it must mean only itself.
func FuzzParseRefs(f *testing.F) {
	id := strings.Repeat("a", 40)
	f.Add(id + "\trefs/autocode/a\n" + id + "\trefs/autocode/b:refs/heads/main\n" + id + "\trefs/heads/refs/autocode/c\n--all\trefs/autocode/d")
	f.Fuzz(func(t *testing.T, printed string) {
		for _, ref := range parseRefs(printed, "refs/autocode/") {
			if !strings.HasPrefix(ref.Name, "refs/autocode/") || strings.ContainsAny(ref.Name, ":*^\n\x00 ") || strings.Trim(ref.ID, "0123456789abcdef") != "" || len(ref.ID) < len(id) {
				t.Errorf("it took %q", ref)
			}
		}
	})
}

func FuzzParseRange(f *testing.F) {
	f.Add("origin/main...HEAD~2")
	f.Add("../a")
	f.Fuzz(func(t *testing.T, text string) {
		if r, ok := ParseRange(text); ok && (r.Left == "" || r.Right == "" || strings.HasPrefix(text, "../")) {
			t.Errorf("%q is the range %v", text, r)
		}
	})
}
