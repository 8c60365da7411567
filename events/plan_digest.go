package events

import "github.com/go-json-experiment/json/jsontext"

// Digest identifies the plan in a [Summary]. Stored summaries hold it, so it is taken of an
// encoding that is spelt out here and frozen, and does not follow the fields of [Plan].
func (p *Plan) Digest() Digest {
	var text frozenJSON
	text.raw(`{"summary":`).quote(p.Summary).raw(`,"exclusions":`).strings(p.Exclusions).raw(`,"criteria":[`)
	for n, c := range p.Criteria {
		text.comma(n).raw(`{"id":`).quote(c.ID).raw(`,"text":`).quote(c.Text)
		text.raw(`,"kind":`).quote(string(c.Kind)).raw(`,"check":`).quote(c.Check).raw("}")
	}
	text.raw(`],"milestones":[`)
	for n, m := range p.Milestones {
		text.comma(n).raw(`{"id":`).quote(m.ID).raw(`,"objective":`).quote(m.Objective).raw(`,"criteria":`).strings(m.Criteria).raw("}")
	}
	text.raw(`],"regression":`)
	if r := p.Regression; r != nil {
		text.raw(`{"command":`).quote(r.Command).raw(`,"cases":`).strings(r.Cases).raw(`,"test_paths":`).strings(r.TestPaths).raw("}")
	} else {
		text.raw("null")
	}
	return Sum(*text.raw("}"))
}

// frozenJSON is compact JSON that is written piece by piece.
type frozenJSON []byte

func (j *frozenJSON) raw(text string) *frozenJSON {
	*j = append(*j, text...)
	return j
}

// quote escapes as RFC 8785 does.
func (j *frozenJSON) quote(text string) *frozenJSON {
	*j, _ = jsontext.AppendQuote(*j, text) // The only error is for invalid UTF-8, which becomes U+FFFD.
	return j
}

// comma comes before item n of a list.
func (j *frozenJSON) comma(n int) *frozenJSON {
	if n > 0 {
		return j.raw(",")
	}
	return j
}

func (j *frozenJSON) strings(items []string) *frozenJSON {
	j.raw("[")
	for n, item := range items {
		j.comma(n).quote(item)
	}
	return j.raw("]")
}
