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
	switch {
	case !found.Proved:
		out.Printf("%s %s.\n", out.Paint(term.Red, "Not proved:"), found.NotProved)
	case found.BaseTests == engine.TestsFail:
		out.Printf("%s %s.\n%s\n", out.Paint(term.Yellow, "Proved, but"), engine.OnlyWithOwnTests, whatPassed(found))
	default:
		out.Printf("%s %s\n", out.Paint(term.Green, "Proved:"), whatPassed(found))
	}
	for _, fact := range factsOf(found) {
		for n, value := range fact.values {
			if n == shownValues && !fact.whole {
				out.Printf("  and %d more, which --json lists\n", len(fact.values)-n)
				break
			}
			out.Printf("  %s %s\n", fmt.Sprintf("%-9s", fact.short), value)
		}
	}
}

func whatPassed(found engine.Verification) string {
	subject := "the final tree"
	if found.Commit != "" {
		subject = fmt.Sprintf("commit %.12s", found.Commit)
	}
	return fmt.Sprintf("%s passed on %s, %s.", Plural(len(found.Checks), "check"), subject, whereChecked(found))
}

// A fact is one part of a verdict, under the label that a terminal shows and the one that Markdown does.
type fact struct {
	short, long string
	values      []string
	// whole says that none of the values may be left out.
	whole bool
}

// factsOf returns all that a verdict says below its first line, so that no form of it can say less than another.
func factsOf(found engine.Verification) []fact {
	one := func(value string, shown bool) []string {
		if !shown {
			return nil
		}
		return []string{value}
	}
	var passed, failed, tests, baseFailures []string
	for _, result := range found.Checks {
		if result.Holds() {
			passed = append(passed, result.Check.String())
		} else {
			failed = append(failed, fmt.Sprintf("%s (%s)", result.Check, result.Ending()))
		}
	}
	for _, change := range found.TestChanges {
		tests = append(tests, fmt.Sprintf("%s %s", change.Change, change.Path))
	}
	for _, result := range found.BaseFailures {
		baseFailures = append(baseFailures, result.Check.String())
	}
	suffixed := func(values []string, suffix string) (all []string) {
		for _, value := range values {
			all = append(all, value+suffix)
		}
		return all
	}
	return []fact{
		{"folder", "Folder", one(found.Workdir, found.Workdir != "."), true},
		{"PATH", "Added to PATH", found.Path, true},
		{"variable", "Variable", found.Variables, true},
		{"set-up", "Set-up", found.Setup, true},
		{"changed", "Source", suffixed(found.SetupChanged, " (changed by the set-up)"), false},
		{"PASS", "PASS", passed, true},
		{"FAIL", "**FAIL**", failed, true},
		{"required", "Required, at the top of the workspace", found.Required, true},
		{"dropped", "Dropped", suffixed(found.DroppedChecks, " (failed, and was not run again)"), true},
		{"tests", "Tests", tests, false},
		{"tests", "Tests", one("the checks also pass with the base's versions", found.BaseTests == engine.TestsPass), true},
		{"tests", "Tests", one("unchanged", found.BaseTests == engine.TestsUnchanged), true},
		{"tests", "Tests", suffixed(baseFailures, " (fails with the base's versions)"), true},
		{"tests", "Tests", suffixed(found.BaseRewritten, " (the base's version was overwritten while the checks ran)"), false},
		{"signer", "Signed by", one(found.Signer, found.Signer != ""), true},
		{"commit", "Commit", one(string(found.Commit), found.Commit != ""), true},
		{"base", "Base", one(string(found.Base), found.Base != ""), true},
		{"only in the commit:", "Only in the commit", found.Uncovered, false},
		{"only in the recording:", "Only in the recording", found.OnlyRecorded, false},
		{"redacted", "Redacted", one("from "+found.RedactedFrom.String(), !found.RedactedFrom.IsZero()), true},
		{"recording", "Recording", one(found.Digest.String(), true), true},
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
	case found.Proved && found.BaseTests == engine.TestsFail:
		line("### AutoCode: proved, but %s\n\n%s", engine.OnlyWithOwnTests, whatPassed(found))
	case found.Proved:
		line("### AutoCode: proved\n\n%s", whatPassed(found))
	case found.BaseTests == engine.TestsFail && failure == nil:
		line("### AutoCode: not proved, since %s", engine.OnlyWithOwnTests)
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
	if refused != nil && refused.Current != "" {
		line("- Recorded: %s\n- Now: %s", codeSpan(refused.Recorded), codeSpan(refused.Current))
	}
	if refused != nil && len(refused.Paths) > 0 {
		line("- Paths: %s", codeSpans(refused.Paths))
	}
	for _, fact := range factsOf(found) {
		label := fact.long + ":"
		if fact.short == "PASS" || fact.short == "FAIL" {
			label = fact.long
		}
		if !fact.whole && len(fact.values) > 0 {
			line("- %s %s", label, codeSpans(fact.values))
			continue
		}
		for _, value := range fact.values {
			line("- %s %s", label, codeSpan(value))
		}
	}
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

// shownValues bounds a list of paths.
const shownValues = 50

func codeSpans(texts []string) string {
	var spans []string
	for _, text := range texts[:min(len(texts), shownValues)] {
		spans = append(spans, codeSpan(text))
	}
	if len(texts) > shownValues {
		spans = append(spans, fmt.Sprintf("and %d more", len(texts)-shownValues))
	}
	return strings.Join(spans, ", ")
}
