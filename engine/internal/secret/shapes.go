package secret

import (
	"bytes"
	"strings"
)

const (
	// maxShape bounds a token or a key. A 16,384-bit RSA key takes 13 KiB.
	maxShape = 64 << 10
	// shapeCount is about how many patterns appendShapes adds.
	shapeCount = 400
)

// appendShapes adds gitleaks' rules, and then what they lack.
func appendShapes(patterns []pattern) []pattern {
	patterns = appendRules(patterns)
	add := func(shape pattern, anchors ...string) {
		for _, shape.anchor = range anchors {
			patterns = append(patterns, shape)
		}
	}
	add(pattern{kind: "private key", find: prefixed(privateKey)}, keyBegin)
	add(pattern{kind: "JSON web token", find: prefixed(webToken), word: true}, "eyJ")
	// The agents' own logins are the likeliest to be printed, also cut short, and their vendors keep changing the length.
	add(pattern{kind: "Anthropic key", find: prefixed(generated)}, "sk-ant-api", "sk-ant-oat", "sk-ant-ort")
	add(pattern{kind: "OpenAI key", find: prefixed(generated), word: true}, "sk-")
	add(pattern{kind: "Google key", find: prefixed(generated), word: true}, "AQ.")
	add(pattern{kind: "xAI key", find: prefixed(generated), word: true}, "xai-")
	add(pattern{kind: "Groq key", find: prefixed(generated), word: true}, "gsk_")
	add(pattern{kind: "Amazon Bedrock key", find: prefixed(atLeast(20, base64Chars))}, "bedrock-api-key-")
	add(pattern{kind: "GitHub token", find: prefixed(generated)}, "ghp_", "github_pat_")
	add(pattern{kind: "Google client secret", find: prefixed(atLeast(24, urlSafe))}, "GOCSPX-")
	add(pattern{kind: "Google token", find: prefixed(atLeast(40, dotted)), word: true}, "ya29.")
	add(pattern{kind: "Slack token", find: prefixed(generated)}, "xoxc-")
	add(pattern{kind: "Stripe key", find: prefixed(atLeast(20, alphanumeric)), word: true}, "whsec_")
	add(pattern{kind: "Supabase key", find: prefixed(generated), word: true}, "sb_secret_", "sbp_")
	add(pattern{kind: "password in a URL", find: urlPassword}, "://")
	add(pattern{kind: "random value with a telling name", find: assigned, fold: true},
		"password", "passwd", "_pass", "secret", "token", "api_key", "api-key", "apikey", "access_key", "bearer")
	return patterns
}

// prefixed makes a finder of a function that measures what follows a token's prefix, or returns 0.
func prefixed(body func([]byte) int) finder {
	return func(text []byte, prefix int) (start, end int) {
		if n := body(text[prefix:]); n > 0 && !bytes.Contains(bytes.ToLower(first(text[prefix:prefix+n], 24)), []byte(crossedOut)) {
			return 0, prefix + n
		}
		return 0, 0
	}
}

func atLeast(n int, c *class) func([]byte) int {
	return func(text []byte) int {
		if c.run(first(text, n)) < n {
			return 0
		}
		return c.token(text)
	}
}

// generated tells a token with hyphens from a name made of words, such as sk-learn-compatible-estimator.
func generated(text []byte) int {
	head := text[:urlSafe.run(first(text, 64))]
	unbroken, digit := 0, false
	for _, b := range head {
		if unbroken++; !alphanumeric[b] {
			unbroken, digit = 0, false
		}
		if digit = digit || b >= '0' && b <= '9'; unbroken >= 20 || unbroken >= 16 && digit {
			return urlSafe.run(text)
		}
	}
	if len(head) >= 30 && mixed(head) {
		return urlSafe.run(text)
	}
	return 0
}

func mixed(text []byte) bool {
	return bytes.ContainsAny(text, digits) && bytes.ContainsAny(text, capital) && bytes.ContainsAny(text, small)
}

// random tells what a generator wrote from a hash, which has one case, and from a name, which keeps to one for a while.
func random(text []byte) bool {
	kind := func(b byte) byte { return b >> 5 } // Digits, capitals and small letters each have a row of ASCII.
	changes := 0
	for i := 1; i < len(text); i++ {
		if alphanumeric[text[i]] && alphanumeric[text[i-1]] && kind(text[i]) != kind(text[i-1]) {
			changes++
		}
	}
	return len(text) >= 16 && changes*100 >= len(text)*45 && mixed(text)
}

// webToken wants a header and then claims, both JSON objects in base64.
func webToken(text []byte) int {
	header := urlSafe.run(first(text, 512))
	if header < 8 || !bytes.HasPrefix(text[header:], []byte(".ey")) {
		return 0
	}
	return dotted.token(text)
}

// userInfo is what may stand between a URL's scheme and its host. People leave more unescaped there than they should.
var userInfo = classOf(digits + capital + small + "-._~%!$&*+=:@^#(){}")

// passwordIn finds the password in a text that starts with "://".
func passwordIn(text []byte) (start, end int) {
	const scheme = len("://")
	authority := text[:scheme+userInfo.run(first(text[scheme:], 512))]
	start, end = scheme+bytes.IndexByte(authority[scheme:], ':')+1, bytes.LastIndexByte(authority, '@')
	if start == scheme || end <= start {
		return 0, 0
	}
	return start, end
}

// urlPassword passes over the passwords of manuals and development databases.
func urlPassword(text []byte, _ int) (start, end int) {
	if start, end = passwordIn(text); end-start < 6 {
		return 0, 0
	}
	user, password := string(text[len("://"):start-1]), string(text[start:end])
	if password == user || placeholder(password) || isPlaceholder(password) || strings.ContainsAny(password, "{}") {
		return 0, 0
	}
	return start, end
}

// assigned finds a random value after a name that ends in a telling word. It stands in for gitleaks' generic rule.
func assigned(text []byte, name int) (start, end int) {
	if key := first(text[name:], 4); bytes.EqualFold(key, []byte("_key")) {
		name += len(key)
	}
	gap := first(text[name:], 8)
	gap = gap[:len(gap)-len(bytes.TrimLeft(gap, "\"'`\\ \t=:>"))]
	if bearer := text[0]|0x20 == 'b'; len(gap) == 0 || !bearer && !bytes.ContainsAny(gap, "=:") {
		return 0, 0
	}
	start = name + len(gap)
	if end = start + assignable.run(first(text[start:], 64)); !random(text[start:end]) {
		return 0, 0
	}
	end = start + assignable.token(text[start:])
	if bytes.HasPrefix(text[end:], []byte("(")) || bytes.HasPrefix(text[start+assignable.run(text[start:]):], []byte(masked)) {
		return 0, 0
	}
	return start, end
}

var assignable = classOf(digits + capital + small + "_-.+/=~")
