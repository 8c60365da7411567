package shell

import (
	"strings"
	"testing"
)

func TestOnlyReads(t *testing.T) {
	for line, want := range map[string]bool{
		"git status --short && grep -rn TODO . | head": true, "cd src; ls -la 2>/dev/null; cat $FILE 2>&1": true, "sed -n '1,40p' a.go": true,
		`/bin/bash -lc 'rg -n "x" | sort | uniq -c'`: true, "find . -name '*.go'": true, "git -C sub log -3": true,
		"": false, "cat a > b": false, "> b": false, "{ ls; } >> b": false, "ls &> log": false, "echo $(make)": false, "./cat a": false, "ls | tee b": false,
		"sed -i s/a/b/ f": false, "sed -n 'w out' f": false, "sed -n 1p -i f": false, "find . -delete": false, "find . $MORE": false, "sort -uo f f": false, "uniq a b": false,
		"git diff --output=d": false, "git checkout main": false, "git": false, "ls 'unclosed": false, "$TOOL a": false,
	} {
		if OnlyReads(line) != want {
			t.Errorf("%q: want %v", line, want)
		}
	}
}

func TestNames(t *testing.T) {
	for line, want := range map[string]string{
		"cat README && make test": ". test", "cd ../side && echo x >> 'my file'": "../side/my file", "fmt --out=a/b -w /c $X": ". a/b /c",
		"cat > a <<EOF\nb\nEOF": "a",
	} {
		if got := strings.Join(Names(line), " "); got != want {
			t.Errorf("%q names %q, want %q", line, got, want)
		}
	}
}

func FuzzCommands(f *testing.F) {
	f.Add("cd a && git -c x=y stash pop >&2 <<<b | (c `d` \"$e\")")
	f.Fuzz(func(t *testing.T, line string) {
		if OnlyReads(line) && len(Names(line)) > 0 {
			t.Errorf("%q only reads, and may write %q", line, Names(line))
		}
	})
}
