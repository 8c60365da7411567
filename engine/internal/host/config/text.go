package config

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/autocode/autocode/events"
	"github.com/autocode/autocode/refusal"
)

// ReadText reads a file that a person wrote: UTF-8, or UTF-16 with a byte-order mark, with any line ends.
func ReadText(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	decoded := transform.NewReader(file, unicode.BOMOverride(transform.Nop))
	data, err := io.ReadAll(io.LimitReader(decoded, events.MaxText+1))
	switch {
	case err != nil:
		return "", fmt.Errorf("read %s: %w", path, err)
	case len(data) > events.MaxText:
		tooLong := refusal.New(refusal.Limit, "%s is larger than the limit of 1 MiB.", path)
		tooLong.Paths = []string{path}
		return "", tooLong.WithHint("Shorten it, and keep bulky material in files that it points to.")
	case !utf8.Valid(data) || bytes.IndexByte(data, 0) >= 0:
		return "", fmt.Errorf("%s is not UTF-8 text; save it as UTF-8", path)
	}
	return strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(data)), nil
}
