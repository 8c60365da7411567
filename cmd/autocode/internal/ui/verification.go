package ui

import (
	"fmt"
	"strings"

	"github.com/autocode/autocode/cmd/autocode/internal/term"
	"github.com/autocode/autocode/engine"
	"github.com/autocode/autocode/refusal"
)

// PrintVerification prints the verdict of `verify`.
func PrintVerification(out *term.Stream, found engine.Verification) {
	if found.Proved {
		out.Printf("%s %s passed on the final tree, %s.\n", out.Paint(term.Green, "Proved:"), Plural(len(found.Checks), "check"), whereChecked(found))
	} else {
		out.Printf("%s %s.\n", out.Paint(term.Red, "Not proved:"), found.NotProved)
	}
	out.Printf("  recording %s\n", found.Digest)
	if !found.RedactedFrom.IsZero() {
		out.Printf("  redacted  from %s\n", found.RedactedFrom)
	}
	if found.Signer != "" {
		out.Printf("  signer    %s\n", found.Signer)
	}
	if found.Commit != "" {
		out.Printf("  commit    %s\n", found.Commit)
	}
	for _, path := range found.Uncovered {
		out.Printf("  in the commit, and not covered: %s\n", path)
	}
}

func whereChecked(found engine.Verification) string {
	if found.Sandbox == "" {
		return "with no sandbox"
	}
	return "in a sandbox (" + found.Sandbox + ")"
}

// VerificationMarkdown is a summary for a pull request. All recorded text stands in code spans, where it cannot link, mention or format.
func VerificationMarkdown(found engine.Verification, failure error) string {
	var text strings.Builder
	line := func(format string, args ...any) { fmt.Fprintf(&text, format+"\n", args...) }
	refused := refusal.As(failure)
	switch {
	case found.Proved:
		line("### AutoCode: proved\n\n%s passed on the final tree, %s.", Plural(len(found.Checks), "check"), whereChecked(found))
	case refused != nil:
		line("### AutoCode: not proved\n\nThe replay was refused: %s", codeSpan(refused.Headline()+": "+firstLineOf(refused.Message)))
	case failure != nil:
		line("### AutoCode: not proved\n\nThe replay did not finish: %s", codeSpan(firstLineOf(failure.Error())))
	default:
		line("### AutoCode: not proved\n\n%s", codeSpan(found.NotProved))
	}
	if line(""); found.Brief != "" {
		line("- Task: %s", codeSpan(fmt.Sprintf("%.200s", firstLineOf(found.Brief))))
	}
	for _, result := range found.Checks {
		verdict := "PASS"
		if !result.Holds() {
			verdict = "**FAIL** (" + result.Ending() + ")"
		}
		line("- %s %s", verdict, codeSpan(result.Check.String()))
	}
	if refused != nil && refused.Current != "" {
		line("- Recorded: %s\n- Now: %s", codeSpan(refused.Recorded), codeSpan(refused.Current))
	}
	if refused != nil && len(refused.Paths) > 0 {
		line("- Paths: %s", codeSpans(refused.Paths))
	}
	if found.Signer != "" {
		line("- Signed by: %s", codeSpan(found.Signer))
	}
	if !found.RedactedFrom.IsZero() {
		line("- Redacted from: `%s`", found.RedactedFrom)
	}
	if found.Commit != "" {
		line("- Commit: %s", found.Commit)
	}
	if len(found.Uncovered) > 0 {
		line("- In the commit, and not covered: %s", codeSpans(found.Uncovered))
	}
	line("- Recording: `%s`", found.Digest)
	return text.String()
}

func firstLineOf(text string) string {
	first, _, _ := strings.Cut(strings.TrimSpace(text), "\n")
	return strings.TrimSpace(first)
}

// codeSpan puts text on one line, between more backticks than it has in a row.
func codeSpan(text string) string {
	text, fence := string(term.Escape(text)), "`"
	for strings.Contains(text, fence) {
		fence += "`"
	}
	if fence != "`" || text == "" {
		text = " " + text + " "
	}
	return fence + text + fence
}

func codeSpans(texts []string) string {
	const shown = 10
	var spans []string
	for _, text := range texts[:min(len(texts), shown)] {
		spans = append(spans, codeSpan(text))
	}
	if len(texts) > shown {
		spans = append(spans, fmt.Sprintf("and %d more", len(texts)-shown))
	}
	return strings.Join(spans, ", ")
}
