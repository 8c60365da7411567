package shell

import (
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"mvdan.cc/sh/v3/syntax"
)

// maxParsed bounds the parser's recursion. A longer command counts as one that does not parse.
const maxParsed = 64 << 10

var (
	shells = []string{"sh", "bash", "zsh", "dash", "ash", "ksh"}
	// Other options, such as -n and -e, change what the script does.
	startupOption = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^(-[il]+|--login|--noprofile|--norc)$`) })
	scriptOption  = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^-[il]*c[il]*$`) })
)

// Unwrap returns the script inside any number of wrappers like bash -lc 'SCRIPT', or else the command, trimmed.
// A wrapper that adds something (arguments, a redirection, a variable, an expansion) is part of the command and stays.
func Unwrap(command string) string {
	for {
		command = strings.Trim(command, " \t\r\n")
		script, wrapped := scriptOf(literalCall(command))
		if !wrapped {
			return command
		}
		command = script
	}
}

func scriptOf(argv []string) (string, bool) {
	if len(argv) > 0 && path.Base(argv[0]) == "env" {
		argv = argv[1:]
	}
	if len(argv) < 3 || !slices.Contains(shells, path.Base(argv[0])) {
		return "", false
	}
	options, script := argv[1:len(argv)-1], argv[len(argv)-1]
	if options[len(options)-1] == "--" {
		options = options[:len(options)-1]
	}
	options = slices.DeleteFunc(options, startupOption().MatchString)
	return script, len(options) == 1 && scriptOption().MatchString(options[0])
}

// parse returns nil for what is too long, is no shell program, or holds a byte that the parser would drop.
func parse(command string) *syntax.File {
	if len(command) > maxParsed || strings.ContainsAny(command, "\x00\r") {
		return nil
	}
	file, err := syntax.NewParser(syntax.KeepComments(true)).Parse(strings.NewReader(command), "")
	if err != nil {
		return nil
	}
	return file
}

// literalCall returns the arguments of a command that is one call with constant words, and otherwise nil.
func literalCall(command string) []string {
	file := parse(command)
	if file == nil || len(file.Stmts) != 1 {
		return nil
	}
	statement := file.Stmts[0]
	call, ok := statement.Cmd.(*syntax.CallExpr)
	if !ok || len(call.Assigns) > 0 || len(statement.Redirs) > 0 || statement.Negated || statement.Background {
		return nil
	}
	argv := make([]string, len(call.Args))
	for i, word := range call.Args {
		var value strings.Builder
		for _, part := range word.Parts {
			if !unquote(&value, part) {
				return nil
			}
		}
		argv[i] = value.String()
	}
	return argv
}

// unquote adds the value of one part of a word, and reports whether that is a constant.
func unquote(value *strings.Builder, part syntax.WordPart) bool {
	switch part := part.(type) {
	case *syntax.Lit:
		return unescape(value, part.Value, false)
	case *syntax.SglQuoted:
		if part.Dollar {
			return unescapeC(value, part.Value)
		}
		value.WriteString(part.Value)
		return true
	case *syntax.DblQuoted:
		for _, inner := range part.Parts {
			if literal, ok := inner.(*syntax.Lit); !ok || !unescape(value, literal.Value, true) {
				return false
			}
		}
		return true
	}
	return false
}

func unescape(value *strings.Builder, text string, quoted bool) bool {
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == '\\' && i+1 < len(text) && (!quoted || strings.IndexByte("$`\"\\\n", text[i+1]) >= 0):
			if i++; text[i] != '\n' {
				value.WriteByte(text[i])
			}
		case !quoted && strings.IndexByte("*?[{~", c) >= 0:
			return false
		default:
			value.WriteByte(c)
		}
	}
	return true
}

// unescapeC reads the inside of $'...', as far as Go and the shells spell escapes alike.
func unescapeC(value *strings.Builder, text string) bool {
	for text != "" {
		quote := byte('\'')
		if strings.HasPrefix(text, `\"`) {
			quote = '"'
		}
		char, multibyte, rest, err := strconv.UnquoteChar(text, quote)
		switch {
		case err != nil || char == 0:
			return false
		case multibyte:
			value.WriteRune(char)
		default:
			value.WriteByte(byte(char))
		}
		text = rest
	}
	return true
}
