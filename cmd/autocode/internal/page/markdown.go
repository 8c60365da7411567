package page

import (
	"regexp"
	"strings"
	"sync"

	"github.com/yuin/goldmark/v2/ast"
	"github.com/yuin/goldmark/v2/extension"
	gfm "github.com/yuin/goldmark/v2/extension/ast"
	"github.com/yuin/goldmark/v2/parser"

	"github.com/autocode/autocode/cmd/autocode/internal/term"
)

// An element is a piece of Markdown. Its tag is one that this file names, or empty for text.
// None has an address: a link or an image becomes its words, and then its address as text.
type element struct {
	Tag      string    `json:"tag,omitzero"`
	Text     term.Safe `json:"text,omitzero"`
	Paint    paint     `json:"paint,omitzero"`
	Start    int       `json:"start,omitzero"`
	Children []element `json:"children,omitempty"`
}

var markdownParser = sync.OnceValue(func() parser.Parser {
	return parser.New(parser.WithExtensions(extension.NewTableParser(), extension.NewStrikethroughParser()))
})

// Markdown would take the marks in __init__.py, 2*3*4 and src/*.go for emphasis. The parser is given stand-ins for them.
const standIns = "\ue000\ue001"

var (
	literalMarks = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`__\w+__|\w(?:\*+\w)+|\)\*[\w(]|\w\*\(|/\*+[./]|\*/\*`)
	})
	hideMarks    = strings.NewReplacer("_", "\ue000", "*", "\ue001")
	restoreMarks = strings.NewReplacer("\ue000", "_", "\ue001", "*")
)

// markdown returns nil for text that is better shown as it is: a plain paragraph, or a tree out of all proportion.
func markdown(words string, highlighter *highlighter) []element {
	// A table's rows are all filled to the width of its first.
	if strings.Count(words, "|")*strings.Count(words, "\n") > 1<<18 {
		return nil
	}
	if strings.ContainsAny(words, standIns) {
		return nil
	}
	c := converter{source: []byte(literalMarks().ReplaceAllStringFunc(words, hideMarks.Replace)), highlighter: highlighter, left: 4*len(words) + 64}
	elements := c.children(markdownParser().Parse(c.source), 0)
	if c.left < 0 || len(elements) == 1 && len(elements[0].Children) == 1 && string(elements[0].Children[0].Text) == words {
		return nil
	}
	return elements
}

type converter struct {
	source      []byte
	highlighter *highlighter
	// left counts the elements and bytes of text that may still be made. A short reference can stand for a long address.
	left int
}

func (c *converter) children(parent ast.Node, depth int) (all []element) {
	const deepest = 24
	if depth > deepest {
		c.left = -1
	}
	var run strings.Builder
	endRun := func() {
		if run.Len() > 0 {
			all = append(all, element{Text: term.Safe(run.String())})
			run.Reset()
		}
	}
	for node := parent.FirstChild(); node != nil && c.left >= 0; node = node.NextSibling() {
		e := c.element(node, depth+1)
		if c.left -= 1 + len(e.Text); e.Tag == "" {
			run.WriteString(string(e.Text))
		} else {
			endRun()
			all = append(all, e)
		}
	}
	endRun()
	return all
}

func (c *converter) element(node ast.Node, depth int) element {
	// An entity can stand for a control character, so decoded text is escaped again.
	leaf := func(tag, words string) element {
		return element{Tag: tag, Text: term.Block("", restoreMarks.Replace(words))}
	}
	e := element{Tag: "span", Children: c.children(node, depth)}
	address := func(destination string) {
		c.left -= len(destination)
		e.Children = append(e.Children, leaf("small", " ("+destination+")"))
	}
	switch node := node.(type) {
	case *ast.Text:
		if e = leaf("", node.Value.Value(c.source)); node.SoftLineBreak() || node.HardLineBreak() {
			e.Text += "\n"
		}
	case *ast.RawHTML:
		e = leaf("", node.Value.Str(c.source))
	case *ast.HTMLBlock:
		e = leaf("p", node.Value.Str(c.source))
	case *ast.AutoLink:
		e = leaf("", node.Label.Str(c.source))
	case *ast.LinkReferenceDefinition:
		e = leaf("p", "["+node.Label.Str(c.source)+"]: "+node.Destination.Str(c.source)+" "+node.Title.Str(c.source))
	case *ast.CodeSpan:
		e = leaf("code", node.Value.Value(c.source))
	case *ast.CodeBlock:
		name, _ := node.Language(c.source)
		lexer := c.highlighter.lexer(name)
		var p painter
		for line := range strings.Lines(restoreMarks.Replace(node.Value.Str(c.source))) {
			c.highlighter.line(&p, lexer, strings.TrimSuffix(line, "\n"))
		}
		painted := p.passage()
		e = element{Tag: "pre", Text: painted.Text, Paint: painted.Paint}
	case *ast.Link:
		address(node.Destination.Value(c.source))
	case *ast.Image:
		address(node.Destination.Value(c.source))
	case *ast.List:
		if e.Tag = "ul"; node.IsOrdered() {
			e.Tag, e.Start = "ol", node.Start
		}
	case *ast.Paragraph:
		e.Tag = "p"
	case *ast.Heading:
		e.Tag = "h4"
	case *ast.ThematicBreak:
		e.Tag = "hr"
	case *ast.Blockquote:
		e.Tag = "blockquote"
	case *ast.ListItem:
		e.Tag = "li"
	case *ast.Emphasis:
		e.Tag = "em"
	case *ast.Strong:
		e.Tag = "strong"
	case *gfm.Strikethrough:
		e.Tag = "del"
	case *gfm.Table:
		e.Tag = "table"
	case *gfm.TableBody:
		e.Tag = "tbody"
	case *gfm.TableHeader, *gfm.TableRow:
		e.Tag = "tr"
	case *gfm.TableCell:
		e.Tag = "td"
	}
	return e
}
