package page

import (
	"fmt"
	"slices"
	"unicode/utf8"

	"github.com/autocode/autocode/cmd/autocode/internal/term"
)

// A section is a titled list of blocks, each named by its place in the pool.
type section struct {
	Title  text  `json:"title"`
	Role   role  `json:"role,omitzero"`
	Blocks []int `json:"blocks"`
	// Rest is the command that prints it all, if the section is not whole.
	Rest text `json:"rest,omitzero"`
}

// A role lets the script find a section again, to tell the run's story and a file's history.
type role string

const (
	roleAsked  role = "asked"
	roleAnswer role = "answer"
	roleReply  role = "reply"
	roleWhy    role = "why"
	roleChange role = "change"
)

// add gives the step a section, unless it would be empty. It takes blocks from nth until it has them
// all or the step has no room. The first is always taken.
func (r *reader) add(title string, as role, rest string, count int, nth func(int) block) {
	s := section{Title: text(title), Role: as}
	for n := 0; n < count && r.err == nil; n++ {
		if n > 0 && r.pool.allowed <= 0 {
			s.Blocks, s.Rest = append(s.Blocks, r.pool.put(missing(count-n))), text(rest)
			break
		}
		b := nth(n)
		if b.Kind != diff {
			b.Label, b.Note = text(r.censor.Text(string(b.Label))), text(r.censor.Text(string(b.Note)))
		}
		if utf8.RuneCountInString(string(b.Label)) > maxLine {
			b.Body = slices.Concat(leftOut("the end of this heading"), b.Body)
		}
		if slices.ContainsFunc(b.Body, func(p passage) bool { return p.Cut != "" }) {
			s.Rest = text(rest)
		}
		s.Blocks = append(s.Blocks, r.pool.put(b))
	}
	if len(s.Blocks) > 0 {
		r.step.Sections = append(r.step.Sections, s)
	}
}

func (r *reader) list(title string, blocks ...block) { r.listAs("", title, blocks...) }

func (r *reader) listAs(as role, title string, blocks ...block) {
	r.add(title, as, r.rest(), len(blocks), func(n int) block { return blocks[n] })
}

// rest is the command that prints all there is at the point. It names no path, because pages get shared.
func (r *reader) rest() string {
	if r.point.Seq == 0 {
		return "autocode journal log SOURCE --json"
	}
	return fmt.Sprintf("autocode journal show SOURCE %d", r.point.Seq)
}

// addProse adds a section of one paragraph, unless there is nothing to say.
func (r *reader) addProse(title, words string) {
	if words != "" {
		r.list(title, r.item("", plain, words))
	}
}

// ask adds what a person said, exactly as they typed it.
func (r *reader) ask(title, words string) { r.listAs(roleAsked, title, r.item("", plain, words)) }

// answer adds what an agent said at the end of a dispatch.
func (r *reader) answer(title, words string) {
	if words != "" {
		r.listAs(roleAnswer, title, r.agentText(words, r.pool.room(1)))
	}
}

// item is prose with a tag, such as a criterion with its id.
func (r *reader) item(tag string, colour tone, words string) block {
	return block{Kind: prose, Tone: colour, Tag: text(tag), Body: clip(words, r.pool.room(1), r.verbatim)}
}

// agentText shows an agent's words, which are Markdown.
func (r *reader) agentText(words string, room int) block {
	return block{Kind: prose, Body: clip(words, room, func(kept string) passage {
		p := r.verbatim(kept)
		if r.budget.markdown -= len(kept); r.budget.markdown >= 0 {
			p.Markdown = markdown(string(p.Text), r.highlighter)
		}
		return p
	})}
}

func (r *reader) code(tag, content string) block {
	return block{Kind: code, Tag: text(tag), Body: clip(content, r.pool.room(1), r.printed)}
}

func (r *reader) verbatim(kept string) passage {
	return passage{Text: term.Block("", r.censor.Text(kept))}
}

// printed is text that was meant for a terminal.
func (r *reader) printed(kept string) passage { return coloured(r.censor.Text(kept)) }
