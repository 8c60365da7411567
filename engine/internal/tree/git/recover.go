package git

import (
	"bufio"
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"strconv"
	"strings"

	"github.com/autocode/autocode/events"
)

// Wanted is a lost payload, and a path at which it stood.
type Wanted struct {
	Ref  events.Ref
	Path string
}

// Recover searches every object in the repository of dir, reachable or not, and calls found once for each wanted
// payload whose exact bytes it holds. Finding none, or having no repository, is no error, and a damaged object is
// passed over. An error from found ends the search and is returned as it is.
func Recover(ctx context.Context, dir string, wanted []Wanted, found func(ref events.Ref, content io.Reader) error) error {
	if len(wanted) == 0 || !IsRepository(dir) {
		return nil
	}
	missing, sizes := map[events.Ref]bool{}, map[int64]bool{}
	for _, lost := range wanted {
		missing[lost.Ref], sizes[lost.Ref.Size] = true, true
	}
	candidates, cutShort := blobsOfSizes(ctx, dir, sizes)
	blobs := &blobReader{dir: dir}
	defer blobs.close()
	for _, id := range candidates {
		if len(missing) == 0 || ctx.Err() != nil {
			break
		}
		// Reading twice keeps unverified bytes from the caller without holding a file in memory.
		ref, err := blobs.read(ctx, id, func(io.Reader) error { return nil })
		if err != nil || !missing[ref] {
			continue
		}
		again, err := blobs.read(ctx, id, func(content io.Reader) error { return found(ref, content) })
		if err != nil {
			return err
		}
		if again != ref {
			return fmt.Errorf("the Git object %s in %s changed while it was read; run git fsck", id, dir)
		}
		delete(missing, ref)
	}
	if ctx.Err() != nil { // If Git failed too, this is why.
		cutShort = ctx.Err()
	}
	for _, lost := range wanted {
		if cutShort != nil && missing[lost.Ref] {
			return fmt.Errorf("search the repository in %s for %q: %w", dir, lost.Path, cutShort)
		}
	}
	return nil
}

// blobsOfSizes returns the ids that it could list even if Git then failed.
func blobsOfSizes(ctx context.Context, dir string, sizes map[int64]bool) ([]string, error) {
	var complaint bytes.Buffer
	cmd := unfiltered(ctx, dir, "cat-file", "--batch-all-objects", "--batch-check", "--unordered", "--buffer")
	cmd.Stderr = &complaint
	listing, err := cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	if err := cmd.Start(); err != nil {
		return nil, explain(err, &complaint)
	}
	var ids []string
	lines := bufio.NewScanner(listing)
	for lines.Scan() {
		if id, size, ok := blobHeader(lines.Text()); ok && sizes[size] {
			ids = append(ids, id)
		}
	}
	listing.Close()
	return ids, errors.Join(explain(cmd.Wait(), &complaint), lines.Err())
}

func blobHeader(line string) (id string, size int64, ok bool) {
	id, number, _ := strings.Cut(strings.TrimSuffix(line, "\n"), " blob ")
	size, err := strconv.ParseInt(number, 10, 64)
	return id, size, err == nil
}

// blobReader is a git cat-file that is started when needed, and again after a damaged object has ended it.
type blobReader struct {
	dir     string
	cmd     *exec.Cmd
	ids     io.Writer
	answers *bufio.Reader
	// asked are the blobs that Git is already sending, in order.
	asked []string
}

// askAhead lets Git unpack some blobs while the caller works on the ones before. It helps only if they are then read in this order.
func (b *blobReader) askAhead(ctx context.Context, ids []string) {
	if b.close(); len(ids) > 0 && b.start(ctx) == nil {
		b.asked = ids
		go func(to io.Writer) { _, _ = fmt.Fprintln(to, strings.Join(ids, "\n")) }(b.ids) // A failure shows in the answers.
	}
}

func (b *blobReader) start(ctx context.Context) error {
	cmd := unfiltered(ctx, b.dir, "-c", "core.bigFileThreshold=1m", "cat-file", "--batch")
	ids, inErr := cmd.StdinPipe()
	answers, outErr := cmd.StdoutPipe()
	if err := errors.Join(inErr, outErr); err != nil {
		return err
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	b.cmd, b.ids, b.answers = cmd, ids, bufio.NewReaderSize(answers, 64<<10)
	return nil
}

func (b *blobReader) close() {
	if b.cmd != nil {
		_ = b.cmd.Process.Kill() // it only reads, and may be in the middle of a large answer
		_ = b.cmd.Wait()
		b.cmd, b.asked = nil, nil
	}
}

// read hands a blob to use, and returns the name of all its bytes, however many use took.
func (b *blobReader) read(ctx context.Context, id string, use func(io.Reader) error) (ref events.Ref, err error) {
	defer func() {
		if err != nil {
			b.close()
		}
	}()
	if len(b.asked) > 0 && b.asked[0] != id {
		b.close()
	}
	if b.cmd == nil {
		if err := b.start(ctx); err != nil {
			return ref, err
		}
	}
	if len(b.asked) > 0 {
		b.asked = b.asked[1:]
	} else if _, err := fmt.Fprintln(b.ids, id); err != nil {
		return ref, err
	}
	header, err := b.answers.ReadString('\n')
	_, size, ok := blobHeader(header)
	if err != nil || !ok {
		return ref, errors.Join(fmt.Errorf("cannot read the Git object %s in %s", id, b.dir), err)
	}
	sum := sha256.New()
	content := io.TeeReader(io.LimitReader(b.answers, size), sum)
	if err := use(content); err != nil {
		return ref, err
	}
	if _, err := io.Copy(io.Discard, content); err != nil {
		return ref, err
	}
	_, err = b.answers.Discard(len("\n"))
	return events.Ref{SHA256: events.Digest(sum.Sum(nil)), Size: size}, err
}
