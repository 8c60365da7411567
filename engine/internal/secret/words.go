package secret

import (
	"path"
	"slices"
	"strings"
	"unicode"
)

// wordsOf splits a name such as DB_PASS or npmAuthToken, and gives the words in lower case without their numbers.
func wordsOf(name string) (words []string) {
	start := 0
	for i := 0; i <= len(name); i++ {
		letter := i < len(name) && unicode.IsLetter(rune(name[i]))
		if letter && (i == start || lowerCase[name[i]] || !lowerCase[name[i-1]]) {
			continue
		}
		if i > start {
			words = append(words, strings.ToLower(name[start:i]))
		}
		if start = i; !letter {
			start++
		}
	}
	return words
}

// telling reports whether a word names a secret, also at the end of a compound such as PGPASSWORD.
func telling(word string) bool {
	switch word {
	case "pw", "pat", "creds", "secrets", "keys", "tokens":
		return true
	case "monkey", "hotkey", "turkey", "hockey", "pubkey", "bypass", "compass", "askpass":
		return false
	}
	for _, end := range []string{"key", "token", "secret", "password", "passwd", "pass", "passphrase", "credential", "credentials"} {
		if strings.HasSuffix(word, end) {
			return true
		}
	}
	return false
}

// concernsSecret reports whether a variable of this name holds a secret, or says where one is.
func concernsSecret(words []string) bool {
	n := len(words)
	return slices.ContainsFunc(words, telling) || n > 1 && words[n-1] == "pwd" || n > 0 && words[n-1] == "auth" ||
		n > 1 && words[n-2] == "auth" && words[n-1] == "ident"
}

// secretName reports whether a variable of this name holds a secret itself.
func secretName(name string) bool {
	words := wordsOf(name)
	if !concernsSecret(words) {
		return false
	}
	switch words[len(words)-1] {
	case "file", "path", "dir", "name", "id", "type", "url", "uri", "endpoint", "header", "prefix", "algorithm", "store", "helper", "ttl":
		return false
	}
	return true
}

// crossedOut is what manuals put in place of a token.
const crossedOut = "xxxxxxxx"

// placeholder reports whether a value only stands for a secret: it names a variable, or was crossed out.
func placeholder(value string) bool {
	if strings.Contains(value, "${") || strings.Contains(value, "{{") || strings.Contains(value, masked) ||
		strings.Contains(strings.ToLower(value), crossedOut) || strings.Trim(value, "*xX.") == "" {
		return true
	}
	inner := strings.Trim(value, "$%<>{}()")
	return inner != value && strings.ContainsAny(value[:1], "$%<{") && !strings.ContainsAny(inner, digits) && nameOrSpace.holds(inner) &&
		(inner == strings.ToLower(inner) || inner == strings.ToUpper(inner))
}

// isPlaceholder reports whether a password is made of the words that manuals and development set-ups use.
func isPlaceholder(password string) bool {
	rest := strings.TrimRight(strings.ToLower(password), "!")
	for rest != "" {
		n := slices.IndexFunc(stockWords, func(word string) bool { return strings.HasPrefix(rest, word) })
		if n < 0 {
			return false
		}
		rest = rest[len(stockWords[n]):]
	}
	return true
}

// A word comes before any that it starts with.
var stockWords = []string{
	"_", "-", "123", "admin", "api", "changeit", "change", "database", "db", "default", "development", "dev", "dummy", "elastic", "example",
	"guest", "here", "key", "localhost", "local", "mariadb", "me", "minio", "mongodb", "mongo", "mysql", "my", "password", "passwd", "pass",
	"placeholder", "postgresql", "postgres", "rabbitmq", "redis", "root", "secret", "testing", "test", "token", "user", "your",
}

// ordinaryWord reports whether a value could be a word of a sentence: it is short, and can be spoken.
func ordinaryWord(value string) bool {
	if len(value) > 12 || !lowerCase.holds(strings.ToLower(value[:1])+value[1:]) {
		return false
	}
	vowels, consonants := 0, 0
	for _, letter := range strings.ToLower(value) {
		if consonants++; strings.ContainsRune("aeiouy", letter) {
			vowels, consonants = vowels+1, 0
		}
		if consonants > 3 {
			return false
		}
	}
	return vowels*4 > len(value)
}

// isPath tells a file's name from base64, which may start with a slash too.
func isPath(value string) bool {
	rooted := strings.HasPrefix(value, "/") || strings.HasPrefix(value, "./") || strings.HasPrefix(value, "../") || strings.HasPrefix(value, "~/")
	if !rooted && !slices.Contains([]string{".json", ".pem", ".key", ".txt", ".yml", ".yaml", ".p12", ".pub"}, path.Ext(value)) {
		return false
	}
	return !random([]byte(value)) && nameOrSpace.holds(strings.NewReplacer("/", "", "~", "").Replace(value))
}
