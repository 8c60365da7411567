package main

import (
	"regexp"
	"strings"
	"testing"
)

// Each shell is given the script as its documentation says, and then a Tab at the end of each line.
func TestCompletionInEachShell(t *testing.T) {
	t.Parallel()
	completed := map[string]string{
		"bis":                      "bisect",
		"journal che":              "journal checkout",
		"journal log x --fol":      "journal log x --follow",
		"run --workflow bug":       "run --workflow bugfix",
		"fork x --provider op":     "fork x --provider opencode",
		"completion z":             "completion zsh",
		"debug some-rec":           "debug some-recording",
		"journal verify some-reco": "journal verify some-recording",
	}
	// Once the script is loaded, autocode becomes a function that shows the finished line.
	const show = `; autocode() { echo "line=<$*>"; }`
	for name, load := range map[string][]string{
		"bash": {"--norc", "-i", `eval "$(autocode completion bash)"` + show},
		"zsh":  {"-f", "-i", `source <(autocode completion zsh)` + show},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			d := newUserProject(t)
			d.write("project/some-recording", "")
			d.write("load", load[2]+"; PS1='ready> '")
			c := d.open(name, load[0], load[1])
			c.send("source ../load\r")
			for typed, want := range completed {
				c.answer(`ready> `, "autocode "+typed+"\t\r")
				if got := c.expect(`line=<.*>`); got != "line=<"+want+">" {
					t.Errorf("%q became %s, want %q", typed, got, want)
				}
			}
		})
	}
	t.Run("fish", func(t *testing.T) {
		t.Parallel()
		d := newUserProject(t)
		d.write("project/some-recording", "")
		d.write("load", d.run("autocode", "completion", "fish"))
		for typed, want := range completed {
			offered := d.run("fish", "--no-config", "-c", "source ../load; complete -C 'autocode "+typed+"'")
			if word := want[strings.LastIndex(want, " ")+1:]; !regexp.MustCompile(`\A` + word + `\b`).MatchString(offered) {
				t.Errorf("after %q it offers %q, want %q first", typed, offered, word)
			}
		}
	})
}
