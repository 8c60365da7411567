package page

import (
	"regexp"
	"strconv"
	"strings"
	"sync"
)

// terminalCodes matches those that set a style, and those that only tidy a line, move the cursor or wrap a link.
// Any other is spelt out.
var terminalCodes = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\x1b(?:\[[\d;:]*[mKA-G]|\[\?25[hl]|\(B|\]8;[^\x07\x1b\n]*(?:\x07|\x1b\\))`)
})

// coloured turns a terminal's colour codes into paint.
func coloured(output string) passage {
	output = strings.ReplaceAll(output, "\r\n", "\n")
	var p painter
	var current pen
	at := 0
	for _, found := range terminalCodes().FindAllStringIndex(output, -1) {
		p.add(output[at:found[0]], current.classes())
		if at = found[1]; output[at-1] == 'm' {
			current.set(output[found[0]+2 : at-1])
		}
	}
	p.add(output[at:], current.classes())
	return p.passage()
}

// A pen is a terminal's style. Colours are the eight basic ones, which the page's themes keep legible, and no code hides text.
type pen struct {
	colour, background string
	bold, dim          bool
}

func (p pen) classes() string {
	classes := p.colour + p.background
	if p.bold {
		classes += ".bold"
	}
	if p.dim {
		classes += ".dim"
	}
	return classes
}

func (p *pen) set(parameters string) {
	var codes []int
	for word := range strings.SplitSeq(strings.NewReplacer("::", ";", ":", ";").Replace(parameters), ";") {
		code, _ := strconv.Atoi(word) // An empty one is 0.
		codes = append(codes, code)
	}
	for len(codes) > 0 {
		code := codes[0]
		if codes = codes[1:]; code == 38 || code == 48 {
			var basic int
			basic, codes = basicColour(codes)
			code += basic - 8
		}
		switch {
		case code == 0:
			*p = pen{}
		case code == 1:
			p.bold = true
		case code == 2:
			p.dim = true
		case code == 22:
			p.bold, p.dim = false, false
		case code == 39:
			p.colour = ""
		case code == 49:
			p.background = ""
		case code%10 < 8 && (code/10 == 3 || code/10 == 9):
			p.colour = ".c" + strconv.Itoa(code%10)
		case code%10 < 8 && (code/10 == 4 || code/10 == 10):
			p.background = ".b" + strconv.Itoa(code%10)
		}
	}
}

// basicColour reads one of 256 colours or of 24 bits, and returns the nearest of the eight, with the codes that follow.
func basicColour(codes []int) (int, []int) {
	nearest := func(channels ...int) (colour int) {
		brightest := max(channels[0], channels[1], channels[2])
		for bit, channel := range channels {
			if 3*channel > 2*brightest {
				colour |= 1 << bit
			}
		}
		return colour
	}
	switch {
	case len(codes) >= 4 && codes[0] == 2:
		return nearest(codes[1:4]...), codes[4:]
	case len(codes) < 2 || codes[0] != 5:
		return 7, nil
	case codes[1] < 16:
		return codes[1] % 8, codes[2:]
	case codes[1] < 232:
		cube := codes[1] - 16
		return nearest(cube/36, cube/6%6, cube%6), codes[2:]
	}
	return 0, codes[2:]
}
