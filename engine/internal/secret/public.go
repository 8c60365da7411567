package secret

import (
	"bytes"
	"crypto/sha256"
	"io"
)

// Values holds the digests of secrets that were found.
type Values map[[sha256.Size]byte]bool

// digestOf passes over carriage returns, which Git may add to a key or take from it.
func digestOf(value []byte) [sha256.Size]byte {
	return sha256.Sum256(bytes.ReplaceAll(value, []byte("\r"), nil))
}

// Collect adds each secret in src to values.
func (s *Set) Collect(src io.Reader, values Values) error {
	collecting := *s
	collecting.skips = func(value []byte) bool {
		values[digestOf(value)] = true
		return true
	}
	_, err := collecting.Scan(src)
	return err
}

// Except returns a set that neither finds nor masks these values.
func (s *Set) Except(public Values) *Set {
	rest := *s
	rest.skips = func(value []byte) bool { return public[digestOf(value)] }
	return &rest
}
