package main

import (
	"crypto/rand"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/autocode/autocode/cmd/autocode/internal/ui"
	"github.com/autocode/autocode/refusal"
)

// offerRetry gives a refusal the command that gets past it, where one is known: the same arguments,
// with the flags that the refusal asks for and a destination that is still free.
func offerRetry(refused *refusal.Refusal, command string, args []string) {
	if refused == nil || !slices.Contains([]string{"replay", "test", "verify", "share", "push", "fork"}, command) {
		return
	}
	end := len(args)
	if dashes := slices.Index(args, "--"); dashes >= 0 {
		end = dashes
	}
	words, into := withoutFlag(args[:end], "--into")
	switch {
	case refused.Reason == refusal.Destination && refused.Seq == 0 && into != "":
		// A neighbour of the refused place may be refused for the same reason.
		into = filepath.Join(os.TempDir(), "autocode-"+strings.ToLower(rand.Text()[:6]))
	case len(refused.Flags) == 0:
		return
	case into != "":
		into = freePath(filepath.Join(into, "../../.."))
	}
	if into != "" {
		words = append(words, "--into", filepath.Join(into, ".autocode/runs", command))
	}
	refused.Retry = "autocode"
	for _, word := range slices.Concat(words, refused.Flags, args[end:]) {
		quoted := strings.TrimPrefix(ui.CommandLine(word), "autocode ")
		if strings.HasPrefix(quoted, "$'") { // Not every sh knows that form.
			quoted = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		}
		refused.Retry += " " + quoted
	}
	refused.Hint += "\nTo try again:\n  " + refused.Retry
}

// withoutFlag removes a flag that takes a value, and returns its last value.
func withoutFlag(args []string, flag string) (rest []string, value string) {
	for n := 0; n < len(args); n++ {
		if attached, ok := strings.CutPrefix(args[n], flag+"="); ok {
			value = attached
		} else if args[n] == flag && n+1 < len(args) {
			n++
			value = args[n]
		} else {
			rest = append(rest, args[n])
		}
	}
	return rest, value
}

// freePath returns a path if nothing is there, and otherwise the first free one of PATH-2, PATH-3 and so on.
func freePath(path string) string {
	if base := filepath.Base(path); base == "." || base == ".." {
		path, _ = filepath.Abs(path) // Without a current folder, no relative path works.
	}
	free := path
	if stem := strings.TrimRight(path, "0123456789"); stem != path && strings.HasSuffix(stem, "-") {
		path = strings.TrimSuffix(stem, "-")
	}
	for n := 2; ; n++ {
		if _, err := os.Lstat(free); err != nil {
			return free
		}
		free = fmt.Sprintf("%s-%d", path, n)
	}
}
