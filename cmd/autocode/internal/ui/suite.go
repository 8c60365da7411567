package ui

import (
	"encoding/xml"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/autocode/autocode/cmd/autocode/internal/term"
	"github.com/autocode/autocode/engine"
	"github.com/autocode/autocode/refusal"
)

// PrintTest prints how one recording replayed.
func PrintTest(out *term.Stream, result engine.TestResult) {
	label, style, note := term.Safe("ok     "), term.Green, string(result.View.Status)
	switch {
	case refusal.As(result.Err) != nil:
		label, style, note = "REFUSED", term.Red, refusal.As(result.Err).Headline()
	case result.Err != nil:
		label, style, note = "ERROR  ", term.Red, "not replayed"
	case result.View.ReplayResult != nil:
		note += ", simulated"
	case reproducedFailure(result.View):
		note += ", its checks fail as recorded"
	case result.View.Done && !result.View.CompletionCurrent:
		note += ", not current: " + result.View.NotCurrent
	}
	out.Printf("%s %s (%s, %s)\n", out.Paint(style, label), result.Path, note, result.Duration.Round(10*time.Millisecond))
	if result.Err != nil {
		out.Printf("%s\n", term.Block("        ", result.Err.Error()))
	}
}

type junitSuite struct {
	XMLName  xml.Name    `xml:"testsuite"`
	Name     string      `xml:"name,attr"`
	Tests    int         `xml:"tests,attr"`
	Failures int         `xml:"failures,attr"`
	Errors   int         `xml:"errors,attr"`
	Cases    []junitCase `xml:"testcase"`
}

type junitCase struct {
	Name    string      `xml:"name,attr"`
	Class   string      `xml:"classname,attr"`
	Time    string      `xml:"time,attr"`
	Failure *junitFault `xml:"failure"`
	Error   *junitFault `xml:"error"`
}

type junitFault struct {
	Type    string    `xml:"type,attr"`
	Message string    `xml:"message,attr"`
	Text    term.Safe `xml:",chardata"`
}

// WriteJUnit writes the results as a JUnit report.
func WriteJUnit(path string, results []engine.TestResult, simulated bool) error {
	suite := junitSuite{Name: "autocode.fresh", Tests: len(results)}
	if simulated {
		suite.Name = "autocode.simulated"
	}
	for _, result := range results {
		each := junitCase{Name: string(term.Escape(result.Path)), Class: suite.Name, Time: fmt.Sprintf("%.3f", result.Duration.Seconds())}
		if refused := refusal.As(result.Err); refused != nil {
			suite.Failures++
			each.Failure = &junitFault{string(refused.Reason), string(term.Escape(refused.Headline())), term.Block("", refused.Error())}
		} else if result.Err != nil {
			suite.Errors++
			each.Error = &junitFault{"error", "the recording could not be replayed", term.Block("", result.Err.Error())}
		}
		suite.Cases = append(suite.Cases, each)
	}
	document, err := xml.MarshalIndent(struct {
		XMLName xml.Name `xml:"testsuites"`
		Suite   junitSuite
	}{Suite: suite}, "", "  ")
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	return os.WriteFile(path, []byte(xml.Header+string(document)+"\n"), 0o666)
}
