package ignore

import (
	"errors"
	"fmt"
	"strings"
)

// segment is the part of a pattern between two slashes.
type segment struct {
	tokens []token
	// anyDepth marks **, which stands for any number of directories.
	anyDepth bool
}

// token is a star, one byte of a set, or else the byte literal.
type token struct {
	set     *byteSet
	literal byte
	star    bool
}

type byteSet [32]byte

func (s *byteSet) add(low, high byte) {
	for c := int(low); c <= int(high); c++ {
		s[c/8] |= 1 << (c % 8)
	}
}

func (t token) accepts(c byte) bool {
	if t.set != nil {
		return t.set[c/8]&(1<<(c%8)) != 0
	}
	return t.literal == c
}

var (
	anyByte = func() *byteSet {
		var set byteSet
		set.add(0, 255)
		return &set
	}()

	// classes holds each POSIX class as pairs of a first and a last byte.
	classes = map[string]string{
		"alnum": "09AZaz", "alpha": "AZaz", "blank": "  \t\t", "cntrl": "\x00\x1f\x7f\x7f",
		"digit": "09", "graph": "!~", "lower": "az", "print": " ~",
		"punct": "!/:@[`{~", "space": "\t\n\r\r  ", "upper": "AZ", "xdigit": "09AFaf",
	}

	errBracket = errors.New(`has a [ that is never closed; write \[ to match a bracket`)
)

func parseSegments(text string) ([]segment, error) {
	var segments []segment
	for more := true; more; {
		var s segment
		rest := text
		for rest != "" && rest[0] != '/' && !strings.HasPrefix(rest, `\/`) {
			t, after, err := parseToken(rest)
			if err != nil {
				return nil, err
			}
			s.tokens, rest = append(s.tokens, t), after
		}
		written := text[:len(text)-len(rest)]
		if written == "" || written == "." || written == ".." {
			return nil, errors.New(`matches no path; write it relative to the top of the workspace, with no empty name, "." or ".."`)
		}
		s.anyDepth = len(written) > 1 && strings.Trim(written, "*") == ""
		segments = append(segments, s)
		_, text, more = strings.Cut(rest, "/")
	}
	return segments, nil
}

func parseToken(text string) (t token, rest string, err error) {
	switch text[0] {
	case '*':
		return token{star: true}, strings.TrimLeft(text, "*"), nil
	case '?':
		return token{set: anyByte}, text[1:], nil
	case '[':
		t.set, rest, err = parseSet(text[1:])
		return t, rest, err
	case '\\':
		if text = text[1:]; text == "" {
			return t, "", errors.New(`ends in a backslash; write \\ to match one`)
		}
	}
	return token{literal: text[0]}, text[1:], nil
}

// parseSet reads what follows an opening bracket.
func parseSet(text string) (*byteSet, string, error) {
	var set byteSet
	negated := strings.HasPrefix(text, "!") || strings.HasPrefix(text, "^")
	if negated {
		text = text[1:]
	}
	var low byte // the last single member, from which a range may start
	for first := true; first || !strings.HasPrefix(text, "]"); first = false {
		if name, rest, found := cutClass(text); found {
			ranges, known := classes[name]
			if !known {
				return nil, "", fmt.Errorf("names the unknown class %q; use one such as [:alpha:] or [:digit:]", name)
			}
			for i := 0; i < len(ranges); i += 2 {
				set.add(ranges[i], ranges[i+1])
			}
			text, low = rest, 0
			continue
		}
		isRange := low != 0 && len(text) > 1 && text[0] == '-' && text[1] != ']'
		if isRange {
			text = text[1:]
		}
		if text = strings.TrimPrefix(text, `\`); text == "" {
			return nil, "", errBracket
		}
		if isRange {
			set.add(low, text[0])
			low = 0
		} else {
			low = text[0]
			set.add(low, low)
		}
		text = text[1:]
	}
	if negated {
		for i := range set {
			set[i] = ^set[i]
		}
	}
	return &set, text[1:], nil
}

// cutClass takes "[:name:]" off the start of text. Git too looks no further than the next bracket.
func cutClass(text string) (name, rest string, found bool) {
	if text, found = strings.CutPrefix(text, "[:"); !found {
		return "", "", false
	}
	end := strings.IndexByte(text, ']')
	if end < 1 || text[end-1] != ':' {
		return "", "", false
	}
	return text[:end-1], text[end+1:], true
}

func (s *segment) match(name string) bool {
	next, at := 0, 0
	retryNext, retryAt := -1, 0
	for at < len(name) {
		switch {
		case next < len(s.tokens) && s.tokens[next].star:
			next++
			retryNext, retryAt = next, at
		case next < len(s.tokens) && s.tokens[next].accepts(name[at]):
			next, at = next+1, at+1
		case retryNext >= 0:
			retryAt++
			next, at = retryNext, retryAt
		default:
			return false
		}
	}
	return next == len(s.tokens) || next == len(s.tokens)-1 && s.tokens[next].star
}
