package patch

import (
	"bufio"
	"compress/zlib"
	"crypto/sha1"
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"hash"
	"io"
	"strings"
)

// binary writes a change that has no lines. A preview starts its line with the adjective.
func (w *writer) binary(from, to version, adjective string) error {
	w.stat.Binary = true
	if w.preview {
		fmt.Fprintf(w.out, "%s file: %s -> %s\n", adjective, from.size(), to.size())
		return nil
	}
	fromHash, toHash := from.hash(), to.hash()
	if err := w.copy(fromHash, from); err != nil {
		return err
	}
	if err := w.copy(toHash, to); err != nil {
		return err
	}
	w.index(from, to, from.id(fromHash), to.id(toHash))
	_, _ = w.out.WriteString("GIT binary patch\n")
	if err := w.literal(to); err != nil {
		return err
	}
	return w.literal(from) // for git apply --reverse
}

func (v version) size() string {
	switch {
	case !v.exists():
		return "absent"
	case v.ref.Size == 1:
		return "1 byte"
	}
	return fmt.Sprintf("%d bytes", v.ref.Size)
}

// hash starts Git's hash of v, which the content must follow.
func (v version) hash() hash.Hash {
	h := sha1.New()
	fmt.Fprintf(h, "blob %d\x00", v.ref.Size)
	return h
}

func (v version) id(h hash.Hash) string {
	if !v.exists() {
		return strings.Repeat("0", 2*sha1.Size)
	}
	return hex.EncodeToString(h.Sum(nil))
}

// textID is the short id that lets git apply --3way find a text.
func textID(v version, text string) string {
	h := v.hash()
	_, _ = io.WriteString(h, text) // a hash cannot fail
	return v.id(h)[:12]
}

// literal writes the whole of v, deflated and in base 85.
func (w *writer) literal(v version) error {
	fmt.Fprintf(w.out, "literal %d\n", v.ref.Size)
	lines := &base85Lines{out: w.out}
	deflated, err := zlib.NewWriterLevel(lines, zlib.BestSpeed)
	if err != nil {
		return err
	}
	if err := w.copy(deflated, v); err != nil {
		return err
	}
	if err := deflated.Close(); err != nil {
		return err
	}
	if err := lines.flush(); err != nil {
		return err
	}
	return w.out.WriteByte('\n')
}

const (
	lengthLetters = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"
	base85Digits  = "0123456789" + lengthLetters + "!#$%&()*+-;<=>?@^_`{|}~"
)

// base85Lines writes up to 52 bytes a line: a letter for their number, then five digits for every four.
type base85Lines struct {
	out     *bufio.Writer
	pending [len(lengthLetters)]byte
	n       int
}

func (b *base85Lines) Write(data []byte) (int, error) {
	for rest := data; len(rest) > 0; {
		taken := copy(b.pending[b.n:], rest)
		rest = rest[taken:]
		if b.n += taken; b.n == len(b.pending) {
			if err := b.flush(); err != nil {
				return len(data) - len(rest), err
			}
		}
	}
	return len(data), nil
}

func (b *base85Lines) flush() error {
	if b.n == 0 {
		return nil
	}
	clear(b.pending[b.n:])
	line := append(b.out.AvailableBuffer(), lengthLetters[b.n-1])
	for i := 0; i < b.n; i += 4 {
		var digits [5]byte
		group := binary.BigEndian.Uint32(b.pending[i:])
		for d := 4; d >= 0; d-- {
			digits[d], group = base85Digits[group%85], group/85
		}
		line = append(line, digits[:]...)
	}
	b.n = 0
	_, err := b.out.Write(append(line, '\n'))
	return err
}
