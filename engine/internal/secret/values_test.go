package secret

import (
	"encoding/base64"
	"net/url"
	"regexp"
	"strings"
	"testing"

	"github.com/autocode/autocode/engine/internal/secret/gitleaks"
)

const password = "Zq7vLm" + "29xRt4Wp3nKd"

func TestANameCountsByItsWords(t *testing.T) {
	const value = "blue-harbour-42"
	for name, secret := range map[string]bool{
		"DB_PASS": true, "PGPASSWORD": true, "MYSQL_PWD": true, "npmAuthToken": true, "APIKEY2": true, "KEYCLOAK_CLIENT_SECRET": true, "SECRET_KEY_BASE": true,
		"KEYCLOAK_REALM": false, "TOKENIZER_FILE": false, "TOKEN_FILE": false, "PWD": false, "SSH_AUTH_SOCK": false, "GIT_ASKPASS": false, "PASSENGER_APP": false,
	} {
		if got := New([]string{name + "=" + value}).Mask(value) == masked; got != secret {
			t.Errorf("%s: masked is %v", name, got)
		}
	}
}

func TestWordsAndPathsStayInProse(t *testing.T) {
	set := New([]string{"POSTGRES_PASSWORD=postgres", "A_KEY=/etc/app/key.json", "B_KEY=certs/dev.pem", "C_TOKEN=${OTHER}", "DB_PASS=customers", "D_KEY=your-api-key-here"})
	const prose = "POSTGRES_PASSWORD=postgres /etc/app/key.json certs/dev.pem ${OTHER} your-api-key-here list customers DB_PASS="
	if got := set.Mask(prose + "customers"); got != prose+masked {
		t.Errorf("got %q", got)
	}
}

func wide(text string) string { return strings.Join(strings.Split(text, ""), "\x00") + "\x00" }

func TestDisguises(t *testing.T) {
	const odd = "p@ss w/örd&" + password
	long := strings.Repeat(password, 5)
	set := New([]string{"A_TOKEN=" + password, "B_TOKEN=" + odd[:12], "DATABASE_URL=postgres://app:s3cr%2Ft-pw@db/app"})
	for text, want := range map[string]string{
		url.QueryEscape(odd[:12]): masked,
		"s3cr/t-pw":               masked,
		"redis://:hunter42@cache": "redis://:[masked]@cache",
		"a \x1b[01;31m\x1b[Kghp_\x1b[m\x1b[K" + github[4:] + " b": "a \x1b[01;31m\x1b[K[masked] b",
		password[:5] + `\u001b[0m` + password[5:]:                 masked,
		"\xff\xfe" + wide("is "+github+"\r\n"):                    "\xff\xfe" + wide("is [masked]\r\n"),
		"\x00" + wide(password+"!"):                               "\x00" + wide("[masked]!"),
		"A=" + github + "\x00NEXT=1\x00":                          "A=[masked]\x00NEXT=1\x00",
		`"secret_key": "` + filler(40) + `",`:                     `"secret_key": "[masked]",`,
		"Authorization: Bearer " + filler(30):                     "Authorization: Bearer [masked]",
		"DATADOG_API_KEY=" + hash[:40] + "\n":                     "DATADOG_API_KEY=[masked]\n",
	} {
		if got := set.Mask(text); got != want {
			t.Errorf("Mask(%q) = %q, want %q", text, got, want)
		}
		checkStream(t, set, text, len(text)/2, false)
	}
	for _, before := range []string{"", "u:", "user:", "me:"} {
		if got := set.Mask(base64.StdEncoding.EncodeToString([]byte(before + password + "\n"))); len(got) > len(masked)+12 {
			t.Errorf("in base64 after %q: %q", before, got)
		}
	}
	encoded := base64.StdEncoding.EncodeToString([]byte(long))
	if got := New([]string{"KEY=" + long}).Mask(encoded[:76] + "\n" + encoded[76:]); got != masked+"\n"+masked {
		t.Errorf("in wrapped base64: %q", got)
	}
}

var credentialSamples = map[string]string{
	".netrc":              "machine a.invalid\n  login me\n  password SECRET\n",
	".pgpass":             "# host:port\r\ndb\\:1:5432:app:app:SECRET\r\n",
	".npmrc":              "\ufeffalways-auth=true\n//registry.invalid/:_authToken=SECRET\n",
	"web/.yarnrc.yml":     "nodeLinker: node-modules\nnpmScopes:\n  me:\n    npmAuthToken: \"SECRET\"\n",
	".bunfig.toml":        "[install.scopes]\nme = { token = \"SECRET\", url = \"https://registry.invalid\" }\n",
	".git-credentials":    "https://me:SECRET@host.invalid\n",
	".aws/credentials":    "[default]\naws_secret_access_key = SECRET\n",
	".docker/config.json": `{"auths":{"host.invalid":{"auth":"SECRET"}}}`,
}

func TestCredentialFiles(t *testing.T) {
	const value = "0b1c-plain-77"
	for name, text := range credentialSamples {
		with := func(value string) File { return File{name, []byte(strings.Replace(text, "SECRET", value, 1))} }
		got := FromFiles(nil, []File{with(value)}).Mask(string(with(value).Content) + value)
		if want := string(with(masked).Content) + masked; got != want || !Holds(with(value)) {
			t.Errorf("%s: got %q, want %q", name, got, want)
		}
		if Holds(with("${NPM_TOKEN}")) || Holds(with("$npm_token")) {
			t.Errorf("%s: the name of a variable counts as a secret", name)
		}
	}
}

func FuzzCredentialFiles(f *testing.F) {
	for name, text := range credentialSamples {
		f.Add(name, strings.Replace(text, "SECRET", password, 1))
	}
	f.Fuzz(func(t *testing.T, name, text string) {
		file := File{name, []byte(text)}
		if set := FromFiles(nil, []File{file}); !Holds(file) && set.Mask(text) != New(nil).Mask(text) {
			t.Errorf("%q holds no secret, and yet teaches one", text)
		}
	})
}

func TestEveryRuleCompiles(t *testing.T) {
	for _, rule := range gitleaks.Rules {
		if _, err := regexp.Compile(rule.Pattern + "|" + rule.Examples); err != nil || rule.Lead > lookBehind/2 {
			t.Errorf("%s: lead %d, %v", rule.Kind, rule.Lead, err)
		}
	}
	if count := len(appendShapes(nil)); count > shapeCount {
		t.Errorf("shapeCount should be at least %d", count)
	}
}

// BenchmarkHook is what one tool call costs.
func BenchmarkHook(b *testing.B) {
	env := []string{"HOME=/home/me", "PATH=/usr/local/bin:/usr/bin:/bin", "API_TOKEN=" + password, "DATABASE_URL=postgres://app:p%40" + password + "@db/app"}
	output := strings.Repeat("func (s *Server) token(key string) { return s.linear.Get(\"https://example.invalid/path\") }\n", 50)
	for b.Loop() {
		New(env).Mask(output)
	}
}
