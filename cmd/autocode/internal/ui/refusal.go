package ui

import (
	"strings"

	"github.com/autocode/autocode/cmd/autocode/internal/term"
	"github.com/autocode/autocode/refusal"
)

// CodedRefusal is a refusal as scripts see it.
type CodedRefusal struct {
	Code string `json:"code"`
	*refusal.Refusal
}

// RefusalJSON is nil for no refusal.
func RefusalJSON(refused *refusal.Refusal) *CodedRefusal {
	if refused == nil {
		return nil
	}
	return &CodedRefusal{refusal.Code, refused}
}

// PrintRefusal prints a replay's refusal.
func PrintRefusal(out *term.Stream, refused error) {
	headline, rest, _ := strings.Cut(refused.Error(), "\n")
	out.Printf("%s\n%s\n", out.Paint(term.Red, term.Escape(headline)), term.Block("", rest))
}

// PrintRefusalOutsideReplay heads a refusal as any other error is headed, since no replay was asked for.
func PrintRefusalOutsideReplay(out *term.Stream, refused error) {
	code, heading := refusal.Code+": ", "cannot go on: "
	switch reason := refusal.As(refused).Reason; reason {
	case refusal.Format, refusal.Payload:
		heading = "cannot read the run or recording: "
	case refusal.Destination:
		code, heading = code+string(reason), "cannot write there"
	}
	out.Printf("%s %s\n", out.Paint(term.Red, "autocode:"), term.Block("", strings.ReplaceAll(refused.Error(), code, heading)))
}
