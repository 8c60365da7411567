package page

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"slices"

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

// payload keeps both ends of a long one. If it is a failed check's output, it also keeps the place that tells of the failure.
func (r *reader) payload(ref events.Ref, limit int, failed bool) []passage {
	if ref.IsZero() {
		return nil
	}
	if !r.budget.affords(ref) {
		return leftOut(term.Size(ref.Size))
	}
	failure := int64(-1)
	if failed {
		r.read(ref, func(output io.Reader) (err error) {
			failure, err = findFailure(io.LimitReader(output, 64<<20))
			return err
		})
	}
	before, after := ends(limit), ends(limit)
	if failure >= 0 && ref.Size > int64(limit) {
		before, after = ends(limit/4), &excerpt{first: limit / 2, last: limit / 4}
	}
	r.read(ref, func(content io.Reader) error {
		_, err := io.CopyN(before, content, max(0, failure))
		for err == nil && r.ctx.Err() == nil {
			_, err = io.CopyN(after, content, 1<<20)
		}
		return err
	})
	r.fail(r.ctx.Err())
	rest := after.passages(r.printed)
	if failure >= 0 && len(rest) > 0 {
		rest[0].Failure = true
	}
	return slices.Concat(before.passages(r.printed), rest)
}

// Test runners say the first of these of a failure, and compilers the second, as do the logs of tests that pass.
var (
	failureWords = []string{"FAIL", "panic:", "Traceback (most", "not ok ", "AssertionError", "✕", "✗"}
	errorWords   = []string{"error:", "Error:", "error[", "ERROR", "error TS"}
)

// findFailure returns where the first line that tells of a failure begins, or -1.
func findFailure(output io.Reader) (int64, error) {
	lines, at, firstError := bufio.NewReaderSize(output, 64<<10), int64(0), int64(-1)
	for {
		line, err := lines.ReadSlice('\n')
		says := func(word string) bool { return bytes.Contains(line, []byte(word)) }
		if len(line) > 2 && slices.ContainsFunc(failureWords, says) {
			return at, nil
		} else if len(line) > 2 && firstError < 0 && slices.ContainsFunc(errorWords, says) {
			firstError = at
		}
		if at += int64(len(line)); err != nil && !errors.Is(err, bufio.ErrBufferFull) {
			return firstError, err
		}
	}
}
