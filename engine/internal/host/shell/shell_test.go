package shell

import (
	"os/exec"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestUnwrap(t *testing.T) {
	for command, want := range map[string]string{
		"  go test \n":                              "go test",
		`/bin/bash -lc 'cat a.txt'`:                 "cat a.txt",
		`/bin/zsh -lc ls`:                           "ls",
		`sh -c "tr -d ' ' \"a\" \$b \\ \n"`:         `tr -d ' ' "a" $b \ \n`,
		`/usr/bin/env bash --noprofile -l -c -- ls`: "ls",
		`bash -c 'echo '\''a b'\'`:                  `echo 'a b'`,
		`bash -lc "echo 'a' "'$HOME'`:               `echo 'a' $HOME`,
		`bash -c go\ test`:                          "go test",
		`bash -c $'a\n\'b\' \"é\" \x41'`:            "a\n'b' \"é\" A",
		`bash -lc "sh -c 'make  all'"`:              "make  all",
		"bash -lc 'a\nb'":                           "a\nb",
		"sh -c \"a \\\nb\"":                         "a b",
		`sh -c ''`:                                  "",
	} {
		if got := Unwrap(command); got != want {
			t.Errorf("Unwrap(%q) = %q, want %q", command, got, want)
		}
	}
}

func TestUnwrapLeavesWhatIsMoreThanAWrapper(t *testing.T) {
	for _, command := range []string{
		`sh -c a b`, `sh -c a; b`, `sh -c a || true`, `sh -c a | b`, `sh -c a &`, `! sh -c a`, `sh -c a >f`, `A=1 sh -c a`, `env A=1 sh -c a`,
		`sh -nc a`, `sh -n -c a`, `sh -ec a`, `sh script -c a`, `sh -- -c a`, `sh -- a`, `sh -l a`, `sh -c`, `env`, `python -c a`, `$SHELL -c a`,
		`sh -c "$A"`, `sh -c "$(a)"`, "sh -c \"`a`\"", `sh -c a*`, `sh -c {a,b}`, `sh -c $'\cA'`, `sh -c 'a`, "sh -c 'a\x00'", "sh -c 'a\r\nb'",
		strings.Repeat("(", maxParsed), strings.Repeat("(", 1<<20),
	} {
		if got := Unwrap(command); got != command {
			t.Errorf("Unwrap(%.50q) = %.50q", command, got)
		}
	}
}

// Recordings depend on these verdicts. Add to them, but never change one.
func TestSame(t *testing.T) {
	for _, c := range []struct {
		a, b string
		same bool
	}{
		{"go test ./...", `/bin/bash -lc 'go test ./...'`, true},
		{`sh -c "go  test"`, "zsh -lc 'go\ttest '", true},
		{"a|b&&c >f", "a | b && c > f", true},
		{"a \\\n  b", "a b", true},
		{"a\n\n  b", "a\nb", true},
		{"A=1  a", "A=1 a", true},
		{"it's broken", " it's broken ", true},
		{"cat <<E\na\nE", "sh -c 'cat <<E\na\nE'", true},

		{"", "", false},
		{" ", "sh -c ''", false},
		{"go test", "go test ./...", false},
		{"go test", "go test || true", false},
		{"go test", "cd a && go test", false},
		{"go test", "echo go test", false},
		{"go test", "go test 2>&1", false},
		{"go test", "go test # a", false},
		{"go test", "Go test", false},
		{"go test", "go\u00a0test", false},
		{"a b", "a\nb", false},
		{"a b", "ab", false},
		{"a; b", "a\nb", false},
		{"a 'b'", "a b", false},
		{"a 'b  c'", "a 'b c'", false},
		{`a b\  c`, `a b\ c`, false},
		{`a "$(b "c  d")"`, `a "$(b "c d")"`, false},
		{"a 2>f", "a 2 >f", false},
		{"a &>f", "a & >f", false},
		{"A= a", "A=a", false},
		{"a #b", "a#b", false},
		{"cat <<E\na  b\nE", "cat <<E\na b\nE", false},
		{"it's  broken", "it's broken", false},
	} {
		if Same(c.a, c.b) != c.same || Same(c.b, c.a) != c.same {
			t.Errorf("Same(%q, %q) is not %v both ways", c.a, c.b, c.same)
		}
	}
}

func TestJoin(t *testing.T) {
	for want, argv := range map[string][]string{
		"autocode run --role=a.b=c build#2 ./é": {"autocode", "run", "--role=a.b=c", "build#2", "./é"},
		`a '' 'b c' 'it'\''s' '~' '#' '=a' if`:  {"a", "", "b c", "it's", "~", "#", "=a", "if"},
		`'A=1' $'a\nb\x1b'`:                     {"A=1", "a\nb\x1b"},
		`'if'`:                                  {"if"},
	} {
		if got := Join(argv); got != want {
			t.Errorf("Join(%q) = %s, want %s", argv, got, want)
		}
	}
}

func TestBashReadsBackWhatIsJoined(t *testing.T) {
	if _, err := exec.LookPath("bash"); err != nil {
		t.Skip(err)
	}
	piece := rapid.SampledFrom(append(strings.Split("aF1 \t\n\r'\"\\$!*?[]{},~#=%é\x1b", ""), "\xff"))
	word := rapid.Map(rapid.SliceOfN(piece, 0, 6), func(pieces []string) string { return strings.Join(pieces, "") })
	rapid.Check(t, func(t *rapid.T) {
		args := rapid.SliceOfN(word, 1, 8).Draw(t, "args")
		line := Join(append([]string{"printf", `%s\0`}, args...))
		cmd := exec.Command("bash", "-c", line)
		cmd.Env = []string{}
		out, err := cmd.Output()
		if got := strings.Split(string(out), "\x00"); err != nil || !slices.Equal(got[:len(got)-1], args) {
			t.Fatalf("%s printed %q, %v", line, out, err)
		}
	})
}

func FuzzUnwrap(f *testing.F) {
	for _, seed := range []string{`bash -lc "sh -c 'a  b'"`, `env sh -c $'a\n'`, "a <<E\n$(b)\nE", "A=(1 2) a 2>&1 | `b` # c", "for a in b; do ((c)); done"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, command string) {
		script := Unwrap(command)
		if again := Unwrap(script); again != script {
			t.Errorf("unwrapped once %q, twice %q", script, again)
		}
		if script != "" && (Same(script, script+" x") || !Same(script, command)) {
			t.Errorf("Same misjudges %q", script)
		}
		wrapped := "/bin/bash -lc '" + strings.ReplaceAll(command, "'", `'\''`) + "'"
		if parse(wrapped) != nil && Unwrap(wrapped) != script {
			t.Errorf("Unwrap(%q) = %q, want %q", wrapped, Unwrap(wrapped), script)
		}
	})
}
