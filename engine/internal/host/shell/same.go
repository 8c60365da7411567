package shell

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// Same reports whether cited is the whole of the command that ran. Only wrappers and the
// blanks between words may differ: not quoting, and not the white space inside a word.
func Same(cited, ran string) bool {
	cited, ran = Unwrap(cited), Unwrap(ran)
	if cited == "" || cited == ran {
		return cited != ""
	}
	pieces := split(cited)
	return pieces != nil && slices.Equal(pieces, split(ran))
}

// piece is a word as it was written, or else an operator, keyword or line break. The 2 in "2>x" is no word.
type piece struct {
	text string
	word bool
}

// split returns nil if the command does not parse, or has a here-document, in which every blank counts.
func split(command string) []piece {
	file := parse(command)
	if file == nil {
		return nil
	}
	var words []syntax.Node
	hereDocument := false
	syntax.Walk(file, func(node syntax.Node) bool {
		switch node := node.(type) {
		case *syntax.Redirect:
			hereDocument = hereDocument || node.Op == syntax.Hdoc || node.Op == syntax.DashHdoc
		case *syntax.Word, *syntax.Assign, *syntax.Comment:
			words = append(words, node)
			return false
		}
		return true
	})
	if hereDocument {
		return nil
	}
	slices.SortFunc(words, func(a, b syntax.Node) int { return int(a.Pos().Offset()) - int(b.Pos().Offset()) })

	var pieces []piece
	done := 0
	for _, word := range words {
		start, end := int(word.Pos().Offset()), int(word.End().Offset())
		if start < done || end < start || end > len(command) {
			return nil
		}
		pieces = append(appendBetween(pieces, command[done:start]), piece{command[start:end], true})
		done = end
	}
	return appendBetween(pieces, command[done:])
}

var lineBreaks = strings.NewReplacer("\\\n", "", "\n", " \n ")

// appendBetween adds what stands between two words. Several line breaks count as one.
func appendBetween(pieces []piece, text string) []piece {
	for field := range strings.FieldsFuncSeq(lineBreaks.Replace(text), func(r rune) bool { return r == ' ' || r == '\t' }) {
		if field != "\n" || len(pieces) == 0 || pieces[len(pieces)-1] != (piece{text: "\n"}) {
			pieces = append(pieces, piece{text: field})
		}
	}
	return pieces
}
