package page

import (
	"strings"
	"testing"
)

func TestMarkdownKeepsMarkupAndAddressesAsText(t *testing.T) {
	for source, want := range map[string]string{
		"Only words.":                           "",
		"# Done\n\n1. *a* **b** ~~c~~ `d`":      "h4{Done}ol{li{p{em{a} strong{b} del{c} code{d}}}}",
		"| a |\n|---|\n| b |":                   "table{tr{td{a}}tbody{tr{td{b}}}}",
		"> *a* <b onclick=x>b</b>":              "blockquote{p{em{a} <b onclick=x>b</b>}}",
		"<script>\nalert(1)\n</script>\n\n*a*":  "p{<script>\nalert(1)\n</script>}p{em{a}}",
		"[a](javascript:b) ![c](//d) <ftp://e>": "p{span{asmall{ (javascript:b)}} span{csmall{ (//d)}} ftp://e}",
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

func TestAFailureCountsBeforeAnError(t *testing.T) {
	for output, want := range map[string]int64{"ok\nERROR expected\n--- FAIL: a\nFAIL": 18, "ok\na.c:1: error: b\nerror: c": 3, "ok\n": -1} {
		if got, _ := findFailure(strings.NewReader(output)); got != want {
			t.Errorf("the failure of %q is at %d, want %d", output, got, want)
		}
	}
}
