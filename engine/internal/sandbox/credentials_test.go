package sandbox

import "testing"

func TestSettingsLoseOnlyTheirLogins(t *testing.T) {
	for line, want := range map[string]string{
		"@corp:registry=https://npm.example/\n":            "@corp:registry=https://npm.example/\n",
		"//npm.example/:_authToken=${NPM_TOKEN}\n":         "//npm.example/:_authToken=${NPM_TOKEN}\n",
		"//npm.example/:_authToken=planted\r\n":            "",
		"index-url = https://me:p@ss@pypi.example/x\n":     "index-url = https://pypi.example/x\n",
		"[url \"https://planted@git.example/\"]\n":         "[url \"https://git.example/\"]\n",
		"\textraHeader = Basic planted\n":                  "",
		"\temail = dev@example.invalid\n":                  "\temail = dev@example.invalid\n",
		"  npmAuthToken: planted\n":                        "",
		"  <password>planted</password>\n":                 "",
		"BUNDLE_GEMS__EXAMPLE__COM: \"me:planted\"\n":      "",
		"credential-provider = \"cargo:token\"\ntoken=1\n": "credential-provider = \"cargo:token\"\n",
	} {
		if got := withoutLogins(line); got != want {
			t.Errorf("%q became %q, want %q", line, got, want)
		}
	}
}
