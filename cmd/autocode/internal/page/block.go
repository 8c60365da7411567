package page

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/autocode/autocode/cmd/autocode/internal/term"
)

// text is one line of anything. It reaches the page shortened, with its control characters spelt out.
type text string

const maxLine = 240

func (t text) String() string {
	line := fmt.Sprintf("%.*s", maxLine, string(t))
	if len(line) < len(t) {
		line += "…"
	}
	return string(term.Escape(line))
}

func (t text) MarshalText() ([]byte, error) { return []byte(t.String()), nil }

// A tone colours something. Words always say the same.
type tone string

const (
	plain tone = ""
	good  tone = "good"
	bad   tone = "bad"
	wary  tone = "wary"
)

func toneOf(holds bool) tone {
	if holds {
		return good
	}
	return bad
}

type kind string

const (
	prose kind = "prose"
	code  kind = "code"
	diff  kind = "diff"
	// gap stands for blocks that did not fit.
	gap kind = "gap"
)

// A block is some text under an optional heading, which is a tag, a label and a note.
type block struct {
	Kind  kind `json:"kind"`
	Tone  tone `json:"tone,omitzero"`
	Tag   text `json:"tag,omitzero"`
	Label text `json:"label,omitzero"`
	Note  text `json:"note,omitzero"`
	body
}

// A body is text of any number of lines. If it is too long, Cut says how much is missing between Head and Tail.
type body struct {
	Head term.Safe `json:"head,omitzero"`
	Cut  string    `json:"cut,omitzero"`
	Tail term.Safe `json:"tail,omitzero"`
}

// An excerpt keeps the first and the last bytes that are written to it.
type excerpt struct {
	first, last int
	head, tail  []byte
	size        int64
}

func (e *excerpt) Write(p []byte) (int, error) {
	e.size += int64(len(p))
	n := min(len(p), e.first-len(e.head))
	e.head = append(e.head, p[:n]...)
	e.tail = append(e.tail, p[max(n, len(p)-e.last):]...)
	e.tail = e.tail[max(0, len(e.tail)-e.last):]
	return len(p), nil
}

func (e *excerpt) body() body {
	head, tail := e.head, e.tail
	if int64(len(head)+len(tail)) == e.size {
		return body{Head: term.Block("", string(head)+string(tail))}
	}
	// Cut between lines where that loses little, and otherwise between characters.
	if end := bytes.LastIndexByte(head, '\n'); end >= len(head)/2 {
		head = head[:end+1]
	}
	if start := bytes.IndexByte(tail, '\n'); start < len(tail)/2 {
		tail = tail[start+1:]
	}
	for range utf8.UTFMax - 1 {
		if c, size := utf8.DecodeLastRune(head); c == utf8.RuneError && size == 1 {
			head = head[:len(head)-1]
		}
		if len(tail) > 0 && !utf8.RuneStart(tail[0]) {
			tail = tail[1:]
		}
	}
	return body{term.Block("", string(head)), term.Size(e.size - int64(len(head)+len(tail))), term.Block("", string(tail))}
}

func ends(limit int) *excerpt { return &excerpt{first: limit / 2, last: limit / 2} }

func clip(whole string, limit int) body {
	kept := ends(limit)
	_, _ = kept.Write([]byte(whole)) // It cannot fail.
	return kept.body()
}

const (
	minBody = 256
	maxBody = 64 << 10
	maxStep = 2 << 20
)

// A pool holds each distinct block once, and shares the page's bytes out so that early steps cannot starve late ones.
type pool struct {
	blocks []block
	index  map[block]int
	// Of the page's size, left is what it may still take, and allowed what the current step may.
	size, left, allowed int
}

func newPool(size int) *pool { return &pool{index: map[block]int{}, size: size, left: size} }

// allow begins a step that has so many of the shares that remain. Rationing starts when half the page is spent.
func (p *pool) allow(spaceShares, of int) {
	p.allowed = min(maxStep, max(p.left-p.size/2, p.left/of*spaceShares))
}

// room is the size of a body, if so many are to fit in half of what the step has left.
func (p *pool) room(bodies int) int { return min(maxBody, max(minBody, p.allowed/2/max(1, bodies))) }

func (p *pool) put(b block) int {
	n, known := p.index[b]
	size := len("123456,")
	if !known {
		n = len(p.blocks)
		p.index[b], p.blocks = n, append(p.blocks, b)
		encoded, _ := json.Marshal(b) // It holds only strings.
		size += len(encoded)
	}
	p.left, p.allowed = p.left-size, p.allowed-size
	return n
}

// A section is a titled list of blocks, each named by its place in the pool.
type section struct {
	Title  text  `json:"title"`
	Blocks []int `json:"blocks"`
	// Rest is the command that prints it all, if the section is not whole.
	Rest text `json:"rest,omitzero"`
}

// section takes blocks from nth until it has them all or the step has no room. The first is always taken.
func (p *pool) section(title, rest string, count int, nth func(int) (block, error)) (section, error) {
	s := section{Title: text(title)}
	for n := range count {
		if n > 0 && p.allowed <= 0 {
			s.Blocks, s.Rest = append(s.Blocks, p.put(missing(count-n))), text(rest)
			break
		}
		b, err := nth(n)
		if err != nil {
			return section{}, err
		}
		if b.Cut == "" && utf8.RuneCountInString(string(b.Label)) > maxLine {
			b.Cut = "the end of this heading"
		}
		if b.Cut != "" {
			s.Rest = text(rest)
		}
		s.Blocks = append(s.Blocks, p.put(b))
	}
	return s, nil
}

func missing(count int) block { return block{Kind: gap, body: body{Cut: grouped(count) + " more"}} }

// fitsLine reports whether a label would show all of some text.
func fitsLine(whole string) bool { return len(whole) <= maxLine && !strings.Contains(whole, "\n") }

func firstLine(whole string) text {
	whole = strings.TrimSpace(whole)
	line, _, _ := strings.Cut(whole, "\n")
	if line = fmt.Sprintf("%.*s", maxLine-2, line); line != whole {
		line += " …"
	}
	return text(line)
}
