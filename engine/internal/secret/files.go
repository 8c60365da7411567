package secret

import (
	"path"
	"slices"
	"strings"

	"github.com/autocode/autocode/engine/internal/host/text"
)

// CredentialFiles are the places, below a home folder or a project, where tools keep their logins.
var CredentialFiles = []string{
	".netrc", ".pgpass", ".npmrc", ".yarnrc.yml", ".bunfig.toml", "bunfig.toml", ".pypirc", ".git-credentials", ".vault-token", ".my.cnf",
	".aws/credentials", ".cargo/credentials.toml", ".docker/config.json", ".gem/credentials", ".config/gh/hosts.yml",
}

// IsCredentialFile reports whether a path, with slashes, ends in one of [CredentialFiles].
func IsCredentialFile(file string) bool {
	return slices.ContainsFunc(CredentialFiles, func(name string) bool {
		folder, ok := strings.CutSuffix(file, name)
		return ok && (folder == "" || strings.HasSuffix(folder, "/"))
	})
}

// Holds reports whether a file sets a secret, rather than only options or the name of a variable.
func Holds(file File) bool {
	known := values{seen: map[string]bool{}}
	known.file(file)
	return len(known.patterns) > 0
}

func (v *values) file(file File) {
	content := string(text.Decode(file.Content))
	text, name := strings.ReplaceAll(content, "\r\n", "\n"), path.Base(file.Name)
	if !IsCredentialFile(file.Name) {
		readDotenv(text, v.variable)
		return
	}
	kind := "secret of " + name
	found := func(before, value string) { v.secret(kind, before, value) }
	switch name {
	case ".netrc":
		readNetrc(text, found)
	case ".pgpass":
		readPgpass(text, found)
	case ".vault-token":
		found("", text)
	default:
		v.urls(kind, text)
		readSettings(text, found)
	}
}

func readNetrc(text string, found func(before, value string)) {
	for {
		_, rest, ok := strings.Cut(text, "password")
		if !ok {
			return
		}
		if text = strings.TrimLeft(rest, " \t\n"); text != rest {
			found("password ", valueAt(text))
		}
	}
}

// readPgpass reads lines of host:port:database:user:password, in which a backslash escapes.
func readPgpass(text string, found func(before, value string)) {
	for line := range strings.SplitSeq(text, "\n") {
		for i, colons := 0, 0; i < len(line) && line[0] != '#'; i++ {
			switch line[i] {
			case '\\':
				i++
			case ':':
				if colons++; colons == 4 {
					found(line[:i+1], line[i+1:])
					found("", strings.NewReplacer(`\:`, ":", `\\`, `\`).Replace(line[i+1:]))
				}
			}
		}
	}
}

// readSettings finds a telling name and its value in INI, TOML, YAML or JSON. It reads comments too, where old tokens stay.
func readSettings(text string, found func(before, value string)) {
	for at := range len(text) {
		if text[at] != '=' && text[at] != ':' {
			continue
		}
		end := len(strings.TrimRight(text[:at], "\"' \t"))
		start := end
		for start > 0 && urlSafe[text[start-1]] {
			start--
		}
		if secretName(text[start:end]) {
			rest := strings.TrimLeft(text[at+1:], " \t")
			found(text[start:len(text)-len(strings.TrimLeft(rest, `"'`))], valueAt(rest))
		}
	}
}

// valueAt returns the quoted string with which text starts, or else its first word.
func valueAt(text string) string {
	ends := " \t\n"
	if text != "" && (text[0] == '"' || text[0] == '\'') {
		text, ends = text[1:], text[:1]+"\n"
	}
	text = text[:min(len(text), maxShape)]
	if end := strings.IndexAny(text, ends); end >= 0 {
		return text[:end]
	}
	return text
}
