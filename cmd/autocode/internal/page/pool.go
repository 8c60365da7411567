package page

import (
	"crypto/sha256"
	"encoding/json"
)

const (
	minBody = 256
	maxBody = 64 << 10
	maxStep = 2 << 20
)

// A pool holds each distinct block once, and shares the page's bytes out so that early steps cannot starve late ones.
type pool struct {
	blocks []block
	index  map[[sha256.Size]byte]int
	// files holds each path once, and fileIndex finds it.
	files     []text
	fileIndex map[string]int
	// Of the page's size, left is what it may still take, and allowed what the current step may.
	size, left, allowed int
}

func newPool(size int) *pool {
	return &pool{index: map[[sha256.Size]byte]int{}, fileIndex: map[string]int{}, size: size, left: size}
}

// allow begins a step that has so many of the shares that remain. Rationing starts when half the page is spent.
func (p *pool) allow(spaceShares, of int) {
	p.allowed = min(maxStep, max(p.left-p.size/2, p.left/of*spaceShares))
}

// room is the size of a body, if so many are to fit in half of what the step has left.
func (p *pool) room(bodies int) int { return min(maxBody, max(minBody, p.allowed/2/max(1, bodies))) }

func (p *pool) spend(bytes int) { p.left, p.allowed = p.left-bytes, p.allowed-bytes }

// reference is about the size of a block's or a file's number.
const reference = len("123456,")

func (p *pool) put(b block) int {
	encoded, _ := json.Marshal(b) // It holds nothing that JSON cannot.
	key := sha256.Sum256(encoded)
	n, known := p.index[key]
	if p.spend(reference); !known {
		n = len(p.blocks)
		p.index[key], p.blocks = n, append(p.blocks, b)
		p.spend(len(encoded))
	}
	return n
}

// file numbers a path. The page pays for it and not the step, so that a file's history outlasts the room for its diffs.
func (p *pool) file(path string) int {
	n, known := p.fileIndex[path]
	if p.left -= reference; !known {
		n = len(p.files)
		p.fileIndex[path], p.files = n, append(p.files, text(path))
		p.left -= len(text(path).String())
	}
	return n
}
