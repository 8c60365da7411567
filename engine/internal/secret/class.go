package secret

import "bytes"

const (
	digits  = "0123456789"
	capital = "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
	small   = "abcdefghijklmnopqrstuvwxyz"
)

var (
	alphanumeric = classOf(digits + capital + small)
	hexadecimal  = classOf(digits + "abcdefABCDEF")
	lowerCase    = classOf(small)
	urlSafe      = classOf(digits + capital + small + "_-")
	dotted       = classOf(digits + capital + small + "_-.")
	nameOrSpace  = classOf(digits + capital + small + "_-. \t")
	base64Chars  = classOf(digits + capital + small + "+/=")
	// unbroken is what any token is made of.
	unbroken = classOf(digits + capital + small + "_-.+/=~:@%")
)

// class is a set of bytes.
type class [256]bool

func classOf(members string) *class {
	var c class
	for _, b := range []byte(members) {
		c[b] = true
	}
	return &c
}

// run returns the number of bytes at the start of text that are in the class.
func (c *class) run(text []byte) int {
	for i, b := range text {
		if !c[b] {
			return i
		}
	}
	return len(text)
}

func (c *class) holds(text string) bool { return c.run([]byte(text)) == len(text) }

// token is run without the full stop of a sentence.
func (c *class) token(text []byte) int { return len(bytes.TrimRight(text[:c.run(text)], ".")) }

func first(text []byte, n int) []byte { return text[:min(n, len(text))] }
