package engine

import (
	"testing"

	"github.com/autocode/autocode/engine/internal/secret"
)

func TestACensorShortensOnlyWholePaths(t *testing.T) {
	censor := Censor{secret.New([]string{"DB_PASS=k3Jx9qPw77"}), []string{"/srv/me/app"}, "/srv/me"}
	if got, want := censor.Prose("It could not use /srv/me/app, or /srv/me/app/a."), "It could not use the original workspace, or ./a."; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	for text, want := range map[string]string{
		"cd /srv/me/app && cat /srv/me/app/a.go": "cd . && cat ./a.go",
		"\x1b[1;31m/srv/me/app/a.go:3":           "\x1b[1;31m./a.go:3",
		"in /srv/me/apple, or /srv/me.":          "in ~/apple, or ~.",
		"/srv/meat /old/srv/me/app":              "/srv/meat /old/srv/me/app",
		"file:///Users/ann/x '/home/bo/y'":       "file://~/x '~/y'",
		"GET /home/feed example.com/home/a/b":    "GET /home/feed example.com/home/a/b",
		"login k3Jx9qPw77":                       "login [masked]",
	} {
		if got := censor.Text(text); got != want {
			t.Errorf("%q became %q, want %q", text, got, want)
		}
	}
}
