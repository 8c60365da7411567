package page

import (
	"slices"
	"strings"
	"testing"
	"unicode/utf8"
)

func TestMarkdownKeepsMarkupAndAddressesAsText(t *testing.T) {
	for source, want := range map[string]string{
		"Only words.":                           "",
		"# Done\n\n1. *a* **b** ~~c~~ `d`":      "h4{Done}ol{li{p{em{a} strong{b} del{c} code{d}}}}",
		"| a |\n|---|\n| b |":                   "table{tr{td{a}}tbody{tr{td{b}}}}",
		"> *a* <b onclick=x>b</b>":              "blockquote{p{em{a} <b onclick=x>b</b>}}",
		"<script>\nalert(1)\n</script>\n\n*a*":  "p{<script>\nalert(1)\n</script>}p{em{a}}",
		"[a](javascript:b) ![c](//d) <ftp://e>": "p{span{asmall{ (javascript:b)}} span{csmall{ (//d)}} ftp://e}",
		"__init__.py, 2*3*4 and a/*.go,b/*.go":  "",
		"**b** `2*3` __main__ *c*.":             "p{strong{b} code{2*3} __main__ em{c}.}",
		"a&#x202e;b":                            `p{a\u202eb}`,
		"```go\nreturn\n```":                    "pre{return}",
		strings.Repeat("> ", 100) + "deep":      "",
		"[a]: " + strings.Repeat("x", 999) + "\n\n" + strings.Repeat("[a] ", 999): "",
	} {
		if got := outline(markdown(source, newHighlighter())); got != want {
			t.Errorf("%.80q became %.200q, want %q", source, got, want)
		}
	}
}

func TestColourCodesBecomePaint(t *testing.T) {
	for output, want := range map[string]passage{
		"plain\r\n":                              {Text: "plain"},
		"\x1b[1;31mFAIL\x1b[0m 😀 \x1b[92mok":     {Text: "FAIL 😀 ok", Paint: "4.c1.bold 4 2.c2"},
		"\x1b[38;5;196ma\x1b[48;2;0;200;0;1mb":   {Text: "ab", Paint: "1.c1 1.c1.b2.bold"},
		"\x1b[8mseen\x1b[K\x1b[2J\x1b[38m\x1b[m": {Text: `seen\x1b[2J`},
	} {
		if got := coloured(output); got.Text != want.Text || got.Paint != want.Paint {
			t.Errorf("%q became %+v, want %+v", output, got, want)
		}
	}
}

func TestCodeIsHighlightedByItsFileName(t *testing.T) {
	for _, c := range []struct {
		path, line string
		want       paint
	}{
		{"a/b.go", `return iffy("x", 1) // y`, "6.keyword 1 4.function 1 3.string 2 1.literal 2 4.comment"},
		{"Makefile", `a: $# # b`, "6 3.comment"},
		{"a.json", `{"a": null}`, "1 3.string 2 4.literal"},
		{"notes.txt", `return 1`, ""},
	} {
		var p painter
		h := newHighlighter()
		h.line(&p, h.lexer(c.path), c.line)
		if got := p.passage(); string(got.Text) != c.line || got.Paint != c.want {
			t.Errorf("in %s, %s became %+v, want %s", c.path, c.line, got, c.want)
		}
	}
}

// In each output, » marks the failure that is shown first, and › the others that can be gone to.
func TestTheSurestFailureIsShownFirst(t *testing.T) {
	for _, marked := range []string{
		"ok\n",
		"›ERROR expected\n»--- FAIL: TestA (0s)\nFAIL",
		"»a.c:1: error: b\n›a.c:2:3: error: c",
		"›0 jobs FAILED\nok\n»\x1b[31mFAIL\x1b[0m counter: want 7\n",
		"›FAILED to connect, will retry\nok\n»the sum FAILED\n",
		"›test_a (t.T.test_a) ... FAIL\n====\nFAIL: test_a (t.T.test_a)\n----\nTraceback (most recent call last):\n  File x\n»AssertionError: 1 != 2\n\nFAILED (failures=1)\n",
		"=== RUN   TestA\n    a_test.go:3: error: harmless\n--- PASS: TestA (0s)\n=== RUN   TestB\n=== RUN   TestB/x\n»    a_test.go:9: got 1\n=== RUN   TestB/y\n›--- FAIL: TestB (0s)\n    --- FAIL: TestB/x (0s)\n",
		"    def test():\n>       assert 1 == 2\n»E       assert 1 == 2\nFAILED t.py::test - assert 1 == 2\n",
	} {
		output := strings.NewReplacer("»", "", "›", "").Replace(marked)
		failures, first, _ := findFailures(strings.NewReader(output), maxFailures)
		for n, found := range slices.Backward(failures) {
			output = output[:found.at] + map[bool]string{true: "»", false: "›"}[n == first] + output[found.at:]
		}
		if output != marked {
			t.Errorf("got\n%s\nwant\n%s", output, marked)
		}
	}
}

func TestAHugeLineKeepsThePlaceThatChanged(t *testing.T) {
	same := strings.Repeat("世", 3*longestLine)
	lines := []string{" a\n", "-" + same + "old" + same + "\n", "+b\n", "+" + same + "new" + same + "\n"}
	before, after := shortenLine(lines[1][1:], counterparts(lines, 1)), shortenLine(lines[3][1:], counterparts(lines, 3))
	if len(after) > longestLine || !utf8.ValidString(after) || before == after || strings.Replace(before, "old", "new", 1) != after {
		t.Errorf("the lines became %s and %s", before, after)
	}
}
