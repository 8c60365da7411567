package text

import (
	"encoding/base64"
	"encoding/json"
	"slices"
	"strings"
	"unicode/utf8"
)

// Paths is a list of paths that keep their bytes in JSON, which would otherwise replace what is not UTF-8.
type Paths []string

// encoded starts the base64 of such a path. No path has that byte.
const encoded = "\x00"

// MarshalJSON writes a path that is UTF-8 as it is.
func (p Paths) MarshalJSON() ([]byte, error) {
	spelled := slices.Clone([]string(p))
	for n, path := range p {
		if !utf8.ValidString(path) {
			spelled[n] = encoded + base64.StdEncoding.EncodeToString([]byte(path))
		}
	}
	return json.Marshal(spelled)
}

// UnmarshalJSON reads what MarshalJSON wrote.
func (p *Paths) UnmarshalJSON(data []byte) error {
	if err := json.Unmarshal(data, (*[]string)(p)); err != nil {
		return err
	}
	for n, path := range *p {
		if rest, found := strings.CutPrefix(path, encoded); found {
			raw, err := base64.StdEncoding.DecodeString(rest)
			if err != nil {
				return err
			}
			(*p)[n] = string(raw)
		}
	}
	return nil
}
