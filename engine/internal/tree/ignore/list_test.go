package ignore

import (
	"regexp"
	"strings"
	"testing"
)

func TestMatch(t *testing.T) {
	for _, c := range []struct{ rules, matches, misses string }{
		{"*.o", "a.o|x/.o|x/a.o/", "a.oo|a.o/x"},
		{"/a", "a|a/", "x/a"},
		{"a/", "a/|x/a/", "a"},
		{"a/*", "a/x", "a/|a/x/y|x/a/y"},
		{"a/**", "a/x|a/x/y", "a/"},
		{"**/a/b", "a/b|x/y/a/b|a/a/b", "xa/b"},
		{"a/**/b", "a/b|a/x/y/b", "ab|a/xb"},
		{"a/x**y", "a/xy|a/x.y", "a/x/y"},
		{"?", "a", "é"},
		{"[!a-c]", "d|-", "b"},
		{"[]a-]", "]|a|-", "b"},
		{"[[:digit:]x]", "7|x", "a|:"},
		{"[a/]", "a", "x/a"},
		{"*\n!keep", "a", "keep"},
		{"#a\n\\#b\n\\!c", "#b|!c", "#a"},
		{"a  \nb\\  \nc\\\\ ", `a|b |c\`, "a |b"},
		{"\ufeffa\r\nb\r", "a|b", "a\r"},
		{"[a\nb\\\n[[:nope:]]\nc", "c", `[a|a|b|b\|n`},
		{strings.Repeat("*a", 50) + "b", strings.Repeat("a", 200) + "b", strings.Repeat("a", 200)},
		{strings.Repeat("**/a/", 50) + "b", strings.Repeat("a/", 200) + "b", strings.Repeat("a/", 200)},
	} {
		for want, paths := range map[bool]string{true: c.matches, false: c.misses} {
			for path := range strings.SplitSeq(paths, "|") {
				if got, _ := Parse(c.rules).Match(strings.CutSuffix(path, "/")); got != want {
					t.Errorf("%q on %q = %v", c.rules, path, got)
				}
			}
		}
	}
}

func TestCompileRejectsWhatCannotMatch(t *testing.T) {
	for _, pattern := range []string{"", " ", "!", "/", "#a", "[a", "[]", `a\`, "[[:nope:]]", "./a", "../a", "a//b"} {
		if _, err := Compile([]string{"fine", pattern}); err == nil {
			t.Errorf("%q compiled", pattern)
		}
	}
}

func TestReaches(t *testing.T) {
	list := Parse("/a/*/c\nx/**/y\n!z")
	for dir, want := range map[string]bool{"a": true, "a/b": true, "a/b/c": false, "b": false, "x/1/2": true} {
		if list.Reaches(dir) != want {
			t.Errorf("Reaches(%q) is not %v", dir, want)
		}
	}
}

var plain = regexp.MustCompile(`^[a-z*?/]{1,60}$`)

// asRegexp is a second opinion on a pattern without brackets, escapes or a final slash.
func asRegexp(pattern string) *regexp.Regexp {
	expression := ""
	if !strings.Contains(pattern, "/") {
		expression = "(.*/)?"
	}
	names := strings.Split(strings.TrimPrefix(pattern, "/"), "/")
	for i, name := range names {
		switch {
		case len(name) < 2 || strings.Trim(name, "*") != "":
			expression += strings.NewReplacer("*", "[^/]*", "?", "[^/]").Replace(name) + "/"
		case i < len(names)-1:
			expression += "(.*/)?"
		default:
			expression += ".+/"
		}
	}
	return regexp.MustCompile("^" + expression + "$")
}

func FuzzMatch(f *testing.F) {
	f.Add("a/**/b*", "a/x/bc")
	f.Add("**/?*a/**", "b/ba/c")
	f.Add("![[:alpha:]-\\]]/\n\\ ", "a/ ")
	f.Fuzz(func(t *testing.T, rules, path string) {
		list := Parse(rules)
		matched, decided := list.Match(path, false)
		if matched && !decided {
			t.Fatal("matched without deciding")
		}
		if slash := strings.LastIndexByte(path, '/'); matched && slash > 0 && !list.Reaches(path[:slash]) {
			t.Fatal("matched below a directory that it does not reach")
		}
		if len(list) == 1 && !list[0].dirOnly && plain.MatchString(rules) && plain.MatchString(path) && !strings.Contains("/"+path+"/", "//") {
			if want := asRegexp(rules).MatchString(path + "/"); matched != want {
				t.Fatalf("matched = %v, but %v says %v", matched, asRegexp(rules), want)
			}
		}
	})
}
