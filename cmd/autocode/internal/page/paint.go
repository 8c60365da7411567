package page

import (
	"strconv"
	"strings"
	"unicode/utf16"

	"github.com/autocode/autocode/cmd/autocode/internal/term"
)

// A paint styles a text. It lists stretches, each a length in UTF-16 units and its CSS classes, as in "4.keyword 12 3.c1.bold".
type paint string

// A painter builds a passage from stretches of text.
type painter struct {
	text      strings.Builder
	stretches []stretch
}

type stretch struct {
	length  int
	classes string
}

// add escapes the text. Each of the classes begins with a dot.
func (p *painter) add(words, classes string) {
	length := 0
	for line := range strings.Lines(words) {
		bare, ended := strings.CutSuffix(line, "\n")
		if bare = string(term.Escape(bare)); ended {
			bare += "\n"
		}
		p.text.WriteString(bare)
		for _, c := range bare {
			length += utf16.RuneLen(c)
		}
	}
	if last := len(p.stretches) - 1; last >= 0 && p.stretches[last].classes == classes {
		p.stretches[last].length += length
	} else if length > 0 {
		p.stretches = append(p.stretches, stretch{length, classes})
	}
}

func (p *painter) passage() passage {
	var words []string
	for n, s := range p.stretches {
		if s.classes != "" || n < len(p.stretches)-1 {
			words = append(words, strconv.Itoa(s.length)+s.classes)
		}
	}
	return passage{Text: term.Safe(strings.TrimRight(p.text.String(), "\n")), Paint: paint(strings.Join(words, " "))}
}
