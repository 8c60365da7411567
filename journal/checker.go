package journal

import (
	"context"
	"crypto/sha256"
	"errors"
	"hash"
	"io"

	"github.com/autocode/autocode/events"
	"github.com/autocode/autocode/journal/internal/block"
)

// A checker passes on the bytes of one payload. It keeps back the last of them
// unless all are right, so a caller that reads no further than the size still learns of damage.
type checker struct {
	ref  events.Ref
	left int64
	sum  hash.Hash
	err  error
}

func newChecker(ref events.Ref) *checker {
	return &checker{ref: ref, left: ref.Size, sum: sha256.New()}
}

// read gives io.EOF after a right payload, and block.ErrDamaged for a short or wrong one.
func (c *checker) read(from io.Reader, buffer []byte) (n int, err error) {
	if c.err != nil {
		return 0, c.err
	}
	if c.left > 0 {
		n, err = from.Read(buffer[:min(int64(len(buffer)), c.left)])
		c.sum.Write(buffer[:n])
		c.left -= int64(n)
	}
	switch {
	case err != nil && !errors.Is(err, io.EOF):
		c.err = err
	case c.left > 0 && err == nil:
		return n, nil
	case c.left == 0 && events.Digest(c.sum.Sum(nil)) == c.ref.SHA256:
		c.err = io.EOF
		return n, nil
	default:
		c.err = block.ErrDamaged
	}
	return 0, c.err
}

// reader gives the payload from source, until ctx ends.
func (c *checker) reader(ctx context.Context, source io.Reader) io.Reader {
	return readerFunc(func(buffer []byte) (int, error) {
		if err := ctx.Err(); err != nil {
			return 0, err
		}
		return c.read(source, buffer)
	})
}

// drain reads the whole payload, only to judge it.
func (c *checker) drain(ctx context.Context, source io.Reader) error {
	_, err := io.Copy(io.Discard, c.reader(ctx, source))
	return err
}

type readerFunc func([]byte) (int, error)

func (f readerFunc) Read(buffer []byte) (int, error) { return f(buffer) }
