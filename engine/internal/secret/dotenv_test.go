package secret

import (
	"strings"
	"testing"
)

func TestDotenv(t *testing.T) {
	for _, c := range []struct{ file, secret, plain string }{
		{"KEY=abcdxfgh", "abcdxfgh", ""},
		{"\ufeffKEY=abcdxfgh\r\nHOST=example.invalid\r\n", "abcdxfgh", "example.invalid"},
		{"  export\tmy.token = abcd efgh  # a comment here", "abcd efgh", "a comment here"},
		{"KEY=abcd#efgh", "abcd#efgh", ""},
		{"# KEY=commented out\nKEY= # nothing at all\nSECRET=abcd=efgh", "abcd=efgh", "commented out # nothing at all"},
		{`KEY="abcd # efgh" # a comment here`, "abcd # efgh", "a comment here"},
		{`KEY='abcd\nefgh'`, `abcd\nefgh`, ""},
		{`KEY="abcd\n\"efgh\$"`, "abcd\n\"efgh$", ""},
		{"KEY=`abcdxfgh`", "abcdxfgh", ""},
		{"KEY=\"abcd\r\nefgh\"\r\n", "abcd\nefgh", ""},
		{`KEY='abcdxfgh\'`, `abcdxfgh\`, ""},
		{"KEY=\"unclosed value\nOTHER=\"x\"", "unclosed value", ""},
		{"NAME=\"unclosed\nKEY=\"abcdxfgh\"", "abcdxfgh", "unclosed"},
		{"KEY=\"7 chars\"\nKEY=abcdxfgh\nKEY=ijklmnop", "abcdxfgh", `"7 chars"`},
	} {
		if got, want := New(nil, nil, []byte(c.file)).Mask(c.secret+"|"+c.plain), masked+"|"+c.plain; got != want {
			t.Errorf("with %q: got %q, want %q", c.file, got, want)
		}
	}
}

func FuzzDotenv(f *testing.F) {
	f.Add("A=\"b\nexport KEY='c\\' # d\r\n", "\ufeffSECRET=`")
	f.Add("KEY=\"abcdxfgh\\", "TOKEN=\r")
	f.Fuzz(func(t *testing.T, before, after string) {
		set := New(nil, []byte(before+"\nTHE_KEY=needle-in-there\n"+after))
		if got := set.Mask("needle-in-there"); strings.Contains(got, "needle") {
			t.Errorf("the lines around a secret hid it: %q", got)
		}
	})
}
