package live

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/autocode/autocode/engine/internal/host/caller"
	"github.com/autocode/autocode/engine/internal/secret"
	"github.com/autocode/autocode/events"
	"github.com/autocode/autocode/refusal"
)

// CheckText holds what a person typed to the format's rules.
func CheckText(what, text string) error {
	switch {
	case strings.TrimSpace(text) == "":
		return fmt.Errorf("the %s is empty", what)
	case len(text) > events.MaxText:
		return refusal.New(refusal.Limit, "The %s is larger than the limit of 1 MiB.", what).
			WithHint("Shorten it, and keep bulky material in files that it points to.")
	case !utf8.ValidString(text):
		return fmt.Errorf("the %s is not UTF-8 text", what)
	}
	return nil
}

// maskInput masks what a person typed, and tells them, because the agent will not see the secret either.
func maskInput(what, text string, known *secret.Set, observer caller.Observer) string {
	masked := known.Mask(text)
	if masked != text {
		observer.Warn("the %s holds a secret, which is masked for the agent too; hand secrets over in the environment", what)
	}
	return masked
}
