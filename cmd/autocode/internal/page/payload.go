package page

import (
	"errors"
	"io"
	"strings"

	"github.com/autocode/autocode/cmd/autocode/internal/term"
	"github.com/autocode/autocode/events"
)

func (r *reader) read(ref events.Ref, use func(io.Reader) error) {
	content, err := r.history.Payload(ref)
	if r.fail(err); err != nil {
		return
	}
	defer content.Close()
	if err := use(content); !errors.Is(err, io.EOF) {
		r.fail(err)
	}
}

// payload keeps both ends of a long one. If it is a failed check's output, it also keeps the places that tell of the failure.
func (r *reader) payload(ref events.Ref, limit int, failed bool) []passage {
	if ref.IsZero() {
		return nil
	}
	if !r.budget.affords(ref) {
		return leftOut(term.Size(ref.Size))
	}
	return r.output(func(use func(io.Reader) error) { r.read(ref, use) }, ref.Size, limit, failed)
}

// callOutput is [reader.payload] for what a tool call printed.
func (r *reader) callOutput(printed string, limit int, failed bool) []passage {
	fromMemory := func(use func(io.Reader) error) { _ = use(strings.NewReader(printed)) } // It can only come to its end.
	return r.output(fromMemory, int64(len(printed)), limit, failed)
}

// output cuts what read gives at each failure, and keeps both ends of each part.
func (r *reader) output(read func(use func(io.Reader) error), size int64, limit int, failed bool) (passages []passage) {
	var failures []failure
	shownFirst, most, fits := 0, maxFailures, size <= int64(limit)
	if !fits {
		most = max(1, limit/(4<<10))
	}
	if failed {
		read(func(content io.Reader) (err error) {
			failures, shownFirst, err = findFailures(io.LimitReader(content, 64<<20), most)
			return err
		})
	}
	room := limit
	if !fits {
		room /= len(failures) + 1
	}
	read(func(content io.Reader) (err error) {
		at := int64(0)
		for n, next := range append(failures, failure{at: size}) {
			part := ends(room + room%2)
			for at < next.at && err == nil && r.ctx.Err() == nil {
				step := min(next.at-at, 1<<20)
				_, err = io.CopyN(part, content, step)
				at += step
			}
			kept := part.passages(r.printed)
			if n > 0 && len(kept) > 0 {
				kept[0].Suspect, kept[0].Failure = true, n-1 == shownFirst
			}
			passages = append(passages, kept...)
		}
		if err == nil && r.ctx.Err() == nil {
			_, err = io.Copy(io.Discard, content) // Damage shows at the end.
		}
		return err
	})
	r.fail(r.ctx.Err())
	return passages
}
