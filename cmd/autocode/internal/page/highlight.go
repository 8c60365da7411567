package page

import (
	"cmp"
	"path"
	"strings"

	"github.com/alecthomas/chroma/v2"
)

// A language is as much of one as shows in a single line, since a hunk can begin anywhere. The rules are ours because
// importing chroma's package of lexers parses hundreds of files whenever the program starts, as it does for every hook.
type language struct {
	// names are file extensions, file names and the words that follow a Markdown fence.
	names    string
	comment  string
	keywords string
}

const (
	slashComment = `//.*|/\*.*?(?:\*/|$)|^\s*\*(?:\s.*|/|$)`
	hashComment  = `(?<!\S)#.*`
)

var languages = []language{
	{"go", slashComment, "break case chan const continue default defer else fallthrough for func go goto if import interface map package range return select struct switch type var"},
	{"js jsx mjs cjs ts tsx mts javascript typescript vue svelte", slashComment, "as async await break case catch class const continue default delete do else enum export extends finally for from function if implements import in instanceof interface let new of return static switch this throw try type typeof var void while yield"},
	{"rs rust", slashComment, "as async await break const continue crate dyn else enum fn for if impl in let loop match mod move mut pub ref return self static struct trait type unsafe use where while"},
	{"c h cc cpp hpp cs java kt kts scala swift dart php zig proto", slashComment, "abstract auto bool break case catch char class const continue default define do double else enum extends extern final float for fun func function if implements import include int interface let long namespace new override package private protected public return sizeof static struct switch template this throw throws try typedef unsigned using val var virtual void while"},
	{"py pyi python", hashComment, "and as assert async await break class continue def del elif else except finally for from global if import in is lambda not or pass raise return try while with yield"},
	{"rb ruby ex exs gemfile rakefile", hashComment, "begin case class def defmodule defp do else elsif end ensure fn if module raise require rescue return self then unless until when while yield"},
	{"sh bash zsh shell makefile mk dockerfile", hashComment, "case do done elif else esac exit export fi for function if in local return set then until while"},
	{"yaml yml toml ini cfg tf", hashComment, ""},
	{"json jsonc css scss", `(?<!:)` + slashComment, ""},
	{"sql", `--.*`, "ALTER AND AS BY CREATE DELETE DROP FROM GROUP INDEX INSERT INTO JOIN KEY LIMIT NOT NULL ON OR ORDER PRIMARY SELECT SET TABLE UPDATE VALUES WHERE"},
	{"html xml svg", `<!--.*?(?:-->|$)`, ""},
}

func (l language) rules() chroma.Rules {
	return chroma.Rules{"root": {
		{Pattern: l.comment, Type: chroma.Comment},
		{Pattern: `"(?:[^"\\]|\\.)*"|(?<![&<])'(?:[^'\\]|\\.)*'|` + "`[^`]*`", Type: chroma.LiteralString},
		{Pattern: `\d[\w.]*|(?:true|false|nil|null|undefined|None|True|False)\b`, Type: chroma.LiteralNumber},
		{Pattern: `(?:` + cmp.Or(strings.ReplaceAll(l.keywords, " ", "|"), "(?!)") + `)\b`, Type: chroma.Keyword},
		{Pattern: `(?>\w+)(?=\()`, Type: chroma.NameFunction},
		{Pattern: `\w+|\s+|.`, Type: chroma.Text},
	}}
}

var tokenClasses = map[chroma.TokenType]string{
	chroma.Comment: ".comment", chroma.LiteralString: ".string", chroma.LiteralNumber: ".literal",
	chroma.Keyword: ".keyword", chroma.NameFunction: ".function",
}

// A highlighter colours lines of code. It lexes each distinct line once, and leaves lines plain once it has done its share.
type highlighter struct {
	lexers map[string]chroma.Lexer
	lines  map[sourceLine][]chroma.Token
	left   int
}

type sourceLine struct {
	lexer chroma.Lexer
	text  string
}

func newHighlighter() *highlighter {
	h := &highlighter{lexers: map[string]chroma.Lexer{}, lines: map[sourceLine][]chroma.Token{}, left: 512 << 10}
	for _, l := range languages {
		lexer := chroma.MustNewLexer(&chroma.Config{}, l.rules)
		for name := range strings.FieldsSeq(l.names) {
			h.lexers[name] = lexer
		}
	}
	return h
}

// lexer returns that of a path or a language's name, or nil.
func (h *highlighter) lexer(name string) chroma.Lexer {
	name = strings.ToLower(path.Base(name))
	return h.lexers[name[strings.LastIndexByte(name, '.')+1:]]
}

// line paints one that is already escaped, and ends it.
func (h *highlighter) line(p *painter, lexer chroma.Lexer, words string) {
	const longest = 300
	key := sourceLine{lexer, words}
	tokens, known := h.lines[key]
	if !known && lexer != nil && len(words) <= longest && h.left > 0 {
		h.left -= len(words) + 8
		if next, err := lexer.Tokenise(&chroma.TokeniseOptions{State: "root"}, words); err == nil {
			tokens = next.Tokens()
		}
		h.lines[key] = tokens
	}
	if len(tokens) == 0 {
		p.add(words, "")
	}
	for _, token := range tokens {
		p.add(token.Value, tokenClasses[token.Type])
	}
	p.add("\n", "")
}
