package sandbox

import "testing"

func TestSettingsLoseOnlyTheirLogins(t *testing.T) {
	for line, want := range map[string]string{
		"@corp:registry=https://npm.example/\n":                                               "@corp:registry=https://npm.example/\n",
		"//npm.example/:_authToken=${NPM_TOKEN}\n":                                            "//npm.example/:_authToken=${NPM_TOKEN}\n",
		"//npm.example/:_authToken=planted\r\n":                                               "",
		"index-url = https://me:p@ss@pypi.example/x\n":                                        "index-url = https://pypi.example/x\n",
		"[url \"https://planted@git.example/\"]\n":                                            "[url \"https://git.example/\"]\n",
		"\textraHeader = Basic planted\n":                                                     "",
		"\temail = dev@example.invalid\n":                                                     "\temail = dev@example.invalid\n",
		"  npmAuthToken: planted\n":                                                           "",
		"  <password>planted</password>\n":                                                    "  \n",
		"BUNDLE_GEMS__EXAMPLE__COM: \"me:planted\"\n":                                         "",
		"credential-provider = \"cargo:token\"\ntoken=1\n":                                    "credential-provider = \"cargo:token\"\n",
		"gpr.user=me\ngpr.key=planted\n":                                                      "gpr.user=me\n",
		"github=${USER} ghp_" + "Zq3vK8mW2xT7bN4cY6hJ9dF1gL5sR0aPeUoI\n":                      "",
		"<server><password>\nplanted\n</password></server>\n":                                 "<server></server>\n",
		"<httpHeaders>\n<name>Private-Token</name>\n<value>planted</value>\n</httpHeaders>\n": "\n",
		"repoPwd=planted\noauth = planted\nauthor = me\n":                                     "author = me\n",
		"[commit]\n\tgpgSign = true\n":                                                        "[commit]\n",
	} {
		if got := withoutLogins(line); got != want {
			t.Errorf("%q became %q, want %q", line, got, want)
		}
	}
}

func TestAToolsLoginIsNotOnTheListOfVariables(t *testing.T) {
	for variable, want := range map[string]bool{
		"BUNDLE_PATH=vendor": true, "npm_config_registry=https://example.invalid": true, "LANG=C": true,
		"PIP_INDEX_URL=https://planted@example.invalid": false, "HTTPS_PROXY=http://planted@example.invalid": false,
		"BUNDLE_GEMS__EXAMPLE__COM=me:planted": false, "POETRY_HTTP_BASIC_A_PASSWORD=short": false, "GRADLE_OPTS=-Dproxy.password=short": false, "WEBHOOK=x": false,
	} {
		if Lists(variable) != want {
			t.Errorf("%s: want %v", variable, want)
		}
	}
}

func TestSettingsSetOnlyListedVariables(t *testing.T) {
	for _, c := range []struct{ path, settings, want string }{
		{"config.toml", "[env]\nHOOK = '''\nplanted'''\nCC = 'clang'\n[net]\nretry = 3\n", "[env]\nCC = 'clang'\n\n[net]\nretry = 3\n"},
		{"config", "env.HOOK = { value = 'planted', force = true }\n", "[env]\n"},
		{"config.toml", "[[env]]\nHOOK = 'planted'\n", "[env]\n"},
		{"config.toml", "[net] # As it is.\n", "[net] # As it is.\n"},
		{systemEnvironment, "LANG=C\nHOOK=planted\n", "LANG=C\n"},
	} {
		if got := withoutUnlisted(c.path, c.settings); got != c.want {
			t.Errorf("%q became %q, want %q", c.settings, got, c.want)
		}
	}
}
