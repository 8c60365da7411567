package text

import (
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Decode follows a byte-order mark, and drops it. Data without one is returned as it is.
func Decode[T string | []byte](data T) T {
	decoded, _, _ := transform.Bytes(unicode.BOMOverride(transform.Nop), []byte(data)) // Neither decoder can fail.
	return T(decoded)
}
