package secret

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"pgregory.net/rapid"
)

// Tokens are put together here, so that no file holds one.
func filler(n int) string { return strings.Repeat("aB3dE6gH9", n)[:n] }

var (
	github  = "gh" + "p_" + filler(36)
	aws     = "AK" + "IA" + "Q7WX2RT5YB3MZK4D"
	begin   = "-----BEGIN RSA " + "PRIVATE KEY-----"
	end     = "-----END RSA " + "PRIVATE KEY-----"
	keyBody = filler(64) + "\n" + filler(60) + "+/+/\n" + filler(10) + "=="
	hash    = strings.Repeat("9f86d081884c7e65", 4)
	key     = begin + "\n" + keyBody + "\n" + end

	tokens = []struct{ kind, text string }{
		{"GitHub token", github},
		{"GitHub token", "gh" + "s_" + filler(36)},
		{"GitHub token", "github" + "_pat_" + filler(22) + "_" + filler(59)},
		{"GitLab token", "gl" + "pat-" + filler(27) + ".01." + filler(9)},
		{"OpenAI key", "s" + "k-" + strings.Repeat("a", 48)},
		{"OpenAI key", "s" + "k-proj-" + strings.Repeat(filler(9)+"_-", 12)},
		{"Anthropic key", "s" + "k-ant-oat01-" + filler(93) + "AA"},
		{"AWS access key", aws},
		{"Google key", "AI" + "za" + filler(35)},
		{"Google key", "A" + "Q." + filler(12) + "_" + filler(20) + "-" + filler(16)},
		{"xAI key", "xa" + "i-" + filler(80)},
		{"Groq key", "gs" + "k_" + filler(52)},
		{"Amazon Bedrock key", "bedrock-api" + "-key-" + filler(200) + "+/" + filler(900) + "=="},
		{"Google client secret", "GOC" + "SPX-" + filler(28)},
		{"Google token", "ya" + "29." + filler(90)},
		{"Slack token", "xo" + "xb-1234567890-1234567890-" + filler(24)},
		{"Slack webhook", "hooks.slack" + ".com/services/T00000000/B00000000/" + filler(24)},
		{"Stripe key", "sk" + "_live_" + filler(24)},
		{"npm token", "np" + "m_" + filler(36)},
		{"PyPI token", "py" + "pi-AgEIcHlwaS5vcmc" + filler(150)},
		{"Hugging Face token", "h" + "f_" + strings.Repeat("aBcDeFgHiJkLmNoPq", 2)},
		{"JSON web token", "ey" + "J" + filler(17) + ".ey" + "J" + filler(40) + "." + filler(43)},
		{"private key", key},
		{"Supabase key", "sb" + "_secret_" + filler(22) + "_" + filler(8)},
		{"digitalocean pat", "do" + "p_v1_" + strings.Repeat("0123456789abcdef", 4)},
		{"sendgrid api token", "S" + "G." + filler(22) + "." + filler(43)},
		{"hashicorp tf api token", filler(14) + ".atl" + "asv1." + strings.Repeat("zyxwvutsrq0123456789", 3)},
	}
)

func TestShapes(t *testing.T) {
	set := New(nil)
	for _, token := range tokens {
		for _, around := range [][2]string{
			{"", ""}, {"use ", ". Then"}, {`{"a":"x\n`, `\n"}`}, {"X_", ","}, {"?a%3D", "&b"}, {"\x1b[1;31m", "\x1b[0m"}, {"\x00\xff", "\xff"},
		} {
			if got, want := set.Mask(around[0]+token.text+around[1]), around[0]+masked+around[1]; got != want {
				t.Errorf("%s: got %q, want %q", token.kind, got, want)
			}
		}
		hits, err := set.Scan(strings.NewReader("one\ntwo\n" + token.text))
		if want := []Hit{{token.kind, 3}}; err != nil || !slices.Equal(hits, want) {
			t.Errorf("Scan = %v, %v, want %v", hits, err, want)
		}
	}
}

func TestOrdinaryTextStays(t *testing.T) {
	set := New([]string{"KEY=short", "HOME=/home/somebody", "TOKEN=ääääääa", "SECRET=         "})
	for _, text := range []string{
		"", "short /home/somebody ääääääa          indented", "pip install xai-sdk; gsk_render_node_get_bounds(node); FAQ.ThisIsAVeryLongIdentifierName",
		strings.Repeat("0123456789abcdef", 4), "123e4567-e89b-12d3-a456-426614174000",
		"task-runner-configuration-for-the-nightly-build", "task-" + filler(40), "disk-0123456789abcdef0123456789abcdef",
		"sk-learn", "sk-learn-compatible-estimator-interface-version-2", "sk-ecdsa-sha2-nistp256-cert-v01@openssh.com",
		"token := lexer.NextToken(); password = read_password()", "npm_config_registry npm_package_devDependencies_typescript",
		"hf_hub_download", "disk_test_" + filler(30), "highp_mat4x4", "xoxb-your-token-goes-here", "ASIAPACIFICSOUTHEASTREGION",
		"gh" + "p_" + strings.Repeat("x", 36), "AK" + "IAIOSFODNN7EXAMPLE", "s.base64EncodeWithPadding12()", "+/EAAA" + filler(40) + "/",
		`cache_key = "` + hash + `"`, `"datadog-agent": "` + hash[:40] + `"`, "sentry_sdk.whl, " + hash, "sourcegraph " + hash[:40],
		"twitter_token = readTokenFromTheKeyringNow", "token = base64UrlEncode256(value)", `secret: "` + hash + `"`, "Bearer YOUR_ACCESS_TOKEN_HERE",
		"postgres://postgres:postgres@db/app", "https://user:password@host", "redis://:${REDIS_PASSWORD}@cache", "amqp://u:$PASSWORD@h", "mysql://%s:%s@%s",
		"http://localhost:8080/@scope/name", "https://host:443?mail=me@example.invalid", "ssh://git@host:22/a@b", `f"db://{user}:{password}@h"`,
		"eyJ" + filler(80), "-----BEGIN CERTIFICATE-----\n" + keyBody + "\n-----END CERTIFICATE-----",
		`if strings.HasPrefix(s, "` + begin + `") && strings.HasSuffix(s, "` + end + `") {`,
		`pem := "` + begin + `\n" + body + "\n` + end + `"`,
	} {
		if got := set.Mask(text); got != text {
			t.Errorf("Mask(%q) = %q", text, got)
		}
	}
}

func TestPrivateKeys(t *testing.T) {
	cut := begin + "\n" + keyBody
	breaks := func(text, with string) string { return strings.ReplaceAll(text, "\n", with) }
	for name, c := range map[string]struct{ before, key, after string }{
		"CRLF":            {"", breaks(key, "\r\n"), "\r\nrest"},
		"in JSON":         {`"`, breaks(key, `\n`), `\n"`},
		"on one line":     {"", breaks(key, " "), " rest"},
		"in a diff":       {"+", breaks(key, "\n+"), "\n rest"},
		"in code":         {`"`, breaks(key, "\\n\" +\n\t\""), `"`},
		"tiny":            {"", begin + "\nabc\n" + end, "\n"},
		"PGP":             {"", strings.NewReplacer("RSA", "PGP", "KEY", "KEY BLOCK").Replace(begin + "\n\n" + keyBody + "\n=abcd\n" + end), ""},
		"no END":          {"", cut, "\nand so on"},
		"no END, no more": {"", cut, ""},
		"no END, CRLF":    {"", breaks(cut, "\r\n"), "\r\n\r\nand so on"},
		"no END, in JSON": {`{"a":"`, breaks(cut, `\n`), `","b":1}`},
		"no END, cut":     {"", begin + "\n" + filler(64) + "\n" + filler(7), "... (truncated)"},
		"no END, fields":  {"", begin + "\nProc-Type: 4,ENCRYPTED\nDEK-Info: AES-128-CBC,00\n\n" + keyBody, "\nerror: cut"},
		"no END, numbers": {"1: ", begin + "\n2: " + filler(64) + "\n3: " + filler(64), "\n$ ls"},
	} {
		if got, want := New(nil).Mask(c.before+c.key+c.after), c.before+masked+c.after; got != want {
			t.Errorf("%s: got %q, want %q", name, got, want)
		}
	}
}

func TestValues(t *testing.T) {
	const odd = "pä\"ss\\<w/o😀rd\n2"
	set := New([]string{"a_key=abcdxfgh", "MyToken=xfghijkl", "PASSWORD=" + odd, "CREDENTIALS= padded-value\n", "SECRET=" + filler(12)})
	once, _ := json.Marshal(odd)
	twice, _ := json.Marshal(string(once))
	for text, want := range map[string]string{
		"xabcdxfghx":                          "x[masked]x",
		"abcdxfghijkl":                        "[masked]",
		"abcdxfghabcdxfgh":                    "[masked][masked]",
		"padded-value":                        "[masked]",
		github:                                "[masked]",
		"abcdxfgh" + aws:                      "[masked][masked]",
		odd:                                   "[masked]",
		strings.ReplaceAll(odd, "\n", "\r\n"): "[masked]",
		string(once):                          `"[masked]"`,
		string(twice):                         `"\"[masked]\""`,
		`p\u00e4\"ss\\<w/o\ud83d\ude00rd\n2`:  "[masked]",
		`pä\"ss\\<w\/o😀rd\n2`:                 "[masked]",
	} {
		if got := set.Mask(text); got != want {
			t.Errorf("Mask(%q) = %q, want %q", text, got, want)
		}
	}
}

func TestValueLongerThanTheBuffer(t *testing.T) {
	value := "start" + filler(bufferSize)
	var out strings.Builder
	err := New([]string{"KEY=" + value}).Copy(&out, strings.NewReader(strings.Repeat(value+" ", 5)))
	if want := strings.Repeat(masked+" ", 5); err != nil || out.String() != want {
		t.Errorf("got %.100q, %v", out.String(), err)
	}
}

func TestScanCountsLinesAndBoundsHits(t *testing.T) {
	set := New([]string{"API_KEY=plain words"})
	hits, err := set.Scan(strings.NewReader(key + strings.Repeat("\n", bufferSize) + strings.Repeat("plain words\n", 30_000)))
	if err != nil || len(hits) != maxHits || hits[0] != (Hit{"private key", 1}) || hits[2] != (Hit{"value of $API_KEY", bufferSize + 6}) {
		t.Errorf("Scan = %v, %v", hits, err)
	}
}

func TestStreamErrors(t *testing.T) {
	broken := errors.New("broken")
	failing := func() io.Reader { return io.MultiReader(strings.NewReader("a "+github), iotest.ErrReader(broken)) }
	var out strings.Builder
	if err := New(nil).Copy(&out, failing()); !errors.Is(err, broken) || out.String() != "a "+masked {
		t.Errorf("Copy wrote %q, %v", out.String(), err)
	}
	if _, err := New(nil).Scan(failing()); !errors.Is(err, broken) {
		t.Errorf("Scan: %v", err)
	}
	reader, writer := io.Pipe()
	reader.CloseWithError(broken)
	if err := New(nil).Copy(writer, strings.NewReader("text")); !errors.Is(err, broken) {
		t.Errorf("Copy to a broken writer: %v", err)
	}
}

var awkward = New([]string{"A_KEY=abcdxfgh", "B_KEY=ghabghab", "C_KEY=]bracket[", "D_KEY=" + masked, "E_KEY=line\nbreak"})

// checkStream puts the end of the first part, or of the first buffer, at an offset into text.
func checkStream(t rapid.TB, set *Set, text string, offset int, bufferEnd bool) {
	want := set.Mask(text)
	if again := set.Mask(want); again != want {
		t.Fatalf("masked once %q, twice %q", want, again)
	}
	edge := 3 * set.reach
	if bufferEnd {
		edge = 4 * set.reach
	}
	before, after := strings.Repeat(" ", edge-offset), strings.Repeat(" ", set.reach)
	whole := before + text + after
	var out strings.Builder
	if err := set.Copy(&out, iotest.HalfReader(strings.NewReader(whole))); err != nil || out.String() != set.Mask(whole) {
		t.Fatalf("streamed %q, %v; whole %q", strings.TrimSpace(out.String()), err, want)
	}
	if hits, _ := set.Scan(strings.NewReader(text)); (len(hits) == 0) != (want == text) {
		t.Fatalf("hits %v, masked %q", hits, want)
	}
}

// reaching returns awkward with a buffer just large enough for text, which makes a case quick.
func reaching(text string) *Set {
	set := *awkward
	set.reach = len(text) + 2*lookBehind
	return &set
}

func TestALongKeyAcrossTheBuffer(t *testing.T) {
	long := begin + "\n" + strings.Repeat(filler(64)+"\n", 1000) + end
	if got := awkward.Mask(long); got != masked {
		t.Errorf("got %.100q", got)
	}
	checkStream(t, awkward, long, 1, false)
	checkStream(t, awkward, long, len(long)-1, true)
}

func TestStreamEqualsWhole(t *testing.T) {
	pieces := []string{"abcdxfgh", "abgh", "://u:", "@", "token=", "]bracket[", "bracket[", "]bracket", masked, " ", "\n", `\n`, "-", ".", "x", "sk-", begin, end, filler(45), filler(9)}
	for _, token := range tokens {
		pieces = append(pieces, token.text, token.text[:len(token.text)/2])
	}
	rapid.Check(t, func(t *rapid.T) {
		text := strings.Join(rapid.SliceOfN(rapid.SampledFrom(pieces), 1, 12).Draw(t, "pieces"), "")
		checkStream(t, reaching(text), text, rapid.IntRange(0, len(text)).Draw(t, "offset"), rapid.Bool().Draw(t, "bufferEnd"))
	})
}

func FuzzCopy(f *testing.F) {
	for _, token := range tokens {
		f.Add("abcdxfgh"+token.text+"]bracket[", uint16(12), false)
	}
	f.Fuzz(func(t *testing.T, text string, offset uint16, bufferEnd bool) {
		checkStream(t, reaching(text), text, int(offset)%(len(text)+1), bufferEnd)
	})
}

func BenchmarkScan(b *testing.B) {
	const code = "// ----- Next returns the token.\nfunc (t *task) Next(key string) (Token, error) { return t.disk.high(key), nil }\n"
	for _, c := range []struct {
		name, unit string
		size       int
	}{
		{"small file", code, 4 << 10}, {"large file", code, 4 << 20},
		{"coloured", "\x1b[32mPASS\x1b[0m src/token.test.ts (12 ms)\n", 4 << 20},
		{"only prefixes", "s" + "k-ant-aB3-", 4 << 20}, {"only headers", begin, 4 << 20}, {"only near misses", "eyJ-", 4 << 20},
	} {
		text := bytes.Repeat([]byte(c.unit), c.size/len(c.unit))
		b.Run(c.name, func(b *testing.B) {
			b.SetBytes(int64(len(text)))
			b.ReportAllocs()
			for b.Loop() {
				if _, err := awkward.Scan(bytes.NewReader(text)); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
