package engine

import (
	"context"
	"path/filepath"
	"slices"
	"strings"

	"github.com/autocode/autocode/engine/internal/sandbox/isolation"
	"github.com/autocode/autocode/engine/internal/secret"
)

// A Censor prepares a history's text to be shown to other people.
type Censor struct {
	known *secret.Set
	// workspaces are longest first, since one may lie in another.
	workspaces []string
	home       string
}

// Censor knows the secrets that [History.Scan] does, and the workspaces in which this machine saw the history run.
func (h *History) Censor(ctx context.Context, host Host) (Censor, error) {
	caller, store := host, h.inner.Store()
	payloads, err := h.inner.Payloads(ctx, store)
	if err != nil {
		return Censor{}, err
	}
	workspaces := isolation.Origins(caller, h.inner)
	slices.SortFunc(workspaces, func(a, b string) int { return len(b) - len(a) })
	return Censor{h.inner.Secrets(caller, store, payloads), workspaces, filepath.Clean(caller.Getenv("HOME"))}, nil
}

// Secrets puts "[masked]" in the place of each.
func (c Censor) Secrets(text string) string { return c.known.Mask(text) }

// Text masks secrets, and writes a workspace's path as "." and a home folder's as "~".
func (c Censor) Text(text string) string { return c.shorten(text, ".") }

// Prose is [Censor.Text] for our own sentences, in which a dot would not read as the name of a folder.
func (c Censor) Prose(text string) string {
	const whole = "the original workspace"
	return strings.ReplaceAll(c.shorten(text, whole), whole+"/", "./")
}

func (c Censor) shorten(text, workspaceName string) string {
	text = c.Secrets(text)
	for _, workspace := range c.workspaces {
		text = replaceFolder(text, workspace, workspaceName, false)
	}
	text = replaceFolder(text, c.home, "~", false)
	return replaceFolder(replaceFolder(text, "/home/", "~", true), "/Users/", "~", true)
}

// replaceFolder replaces a folder where a path begins with it. With anyChild, it takes the folder below that too.
func replaceFolder(text, folder, with string, anyChild bool) string {
	const name = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-."
	if len(folder) < 2 || !strings.Contains(text, folder) {
		return text
	}
	var out strings.Builder
	for {
		before, after, found := strings.Cut(text, folder)
		if out.WriteString(before); !found {
			return out.String()
		}
		rest := strings.TrimLeft(after, name)
		ends := strings.Trim(after[:len(after)-len(rest)], ".") == ""
		if anyChild {
			ends = !ends && strings.HasPrefix(rest, "/")
		}
		// A colour code ends in a letter, and a path may follow it.
		word := strings.TrimRight(before, name+";")
		begins := strings.TrimRight(before, name) == before || strings.HasSuffix(word, "\x1b[")
		if text = after; !begins || !ends {
			out.WriteString(folder)
			continue
		}
		if out.WriteString(with); anyChild {
			text = rest
		}
	}
}
