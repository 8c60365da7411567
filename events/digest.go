package events

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
)

// Digest is a SHA-256. Its text form is 64 lower-case hexadecimal digits.
type Digest [sha256.Size]byte

// Sum returns the digest of data.
func Sum(data []byte) Digest { return sha256.Sum256(data) }

// IsZero reports whether d is unset.
func (d Digest) IsZero() bool { return d == Digest{} }

func (d Digest) String() string { return hex.EncodeToString(d[:]) }

// Short is the first 12 digits, for people.
func (d Digest) Short() string { return hex.EncodeToString(d[:6]) }

// MarshalText returns the hexadecimal form.
func (d Digest) MarshalText() ([]byte, error) { return hex.AppendEncode(nil, d[:]), nil }

// UnmarshalText accepts only the form that MarshalText writes.
func (d *Digest) UnmarshalText(text []byte) error {
	if len(text) == 2*len(d) {
		var decoded Digest
		var all byte
		for i := range decoded {
			high, low := digitValues[text[2*i]], digitValues[text[2*i+1]]
			decoded[i], all = high<<4|low, all|high|low
		}
		if all != noDigit {
			*d = decoded
			return nil
		}
	}
	return fmt.Errorf("%.80q is not a SHA-256 in 64 lower-case hexadecimal digits", string(text))
}

const noDigit = 0xff

var digitValues = func() (values [256]byte) {
	for b := range values {
		values[b] = noDigit
	}
	for value, digit := range []byte("0123456789abcdef") {
		values[digit] = byte(value)
	}
	return values
}()

// Ref names a payload by its digest and size.
type Ref struct {
	SHA256 Digest `json:"sha256"`
	Size   int64  `json:"size"`
}

// RefTo returns the name of a payload that holds data.
func RefTo(data []byte) Ref { return Ref{SHA256: Sum(data), Size: int64(len(data))} }

// IsZero reports whether r names nothing.
func (r Ref) IsZero() bool { return r == Ref{} }
