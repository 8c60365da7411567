package block

import (
	"io"
	"os"

	"github.com/autocode/autocode/journal/internal/disk"
)

// tightWorkers is low because each needs about 10 MiB, and one goroutine feeds them all.
const tightWorkers = 2

// Writer writes a recording's pack. It compresses frames in parallel, but cuts
// and orders them by the payloads alone, so equal input gives equal bytes.
type Writer struct {
	layout *Layout
	out    summingWriter
	encode func(frames, raw []byte) []byte
	held   tally
	// filling is the frame being gathered, and payloads what its block holds so far.
	filling  *frame
	payloads []Row
	busy     []*frame
	// start is the offset of the block being written.
	start int64
}

type frame struct {
	raw, packed []byte
	done        chan struct{}
	// payloads is the table of the frame's block, of which it may be the first frame, the last or both.
	payloads    []Row
	first, last bool
}

// NewWriter starts a pack in an empty file.
func (l *Layout) NewWriter(file *os.File) (*Writer, error) {
	encoder := newEncoder(l.level, l.frame, tightWorkers)
	return l.newWriter(disk.Writer{File: file}, func(frames, raw []byte) []byte { return encoder.EncodeAll(raw, frames) })
}

// NewTemporaryWriter is [Layout.NewWriter] for a file that will not be kept. It favours speed over size.
func (l *Layout) NewTemporaryWriter(file *os.File) (*Writer, error) {
	return l.newWriter(disk.Writer{File: file, Temporary: true}, Compress)
}

func (l *Layout) newWriter(out disk.Writer, encode func(frames, raw []byte) []byte) (*Writer, error) {
	w := &Writer{layout: l, out: summingWriter{Writer: out}, encode: encode}
	w.filling = w.newFrame()
	_, err := io.WriteString(&w.out, l.Signature)
	return w, err
}

func (w *Writer) newFrame() *frame { return &frame{raw: make([]byte, 0, w.layout.frame)} }

// Add packs the next row.Stored bytes of data.
func (w *Writer) Add(row Row, data io.Reader) error {
	most := int64(w.layout.frame)
	if int64(len(w.filling.raw))+row.Stored > most || len(w.payloads) == MaxCount {
		if err := w.EndBlock(); err != nil {
			return err
		}
	}
	w.payloads = append(w.payloads, row)
	for left, first := row.Stored, true; left > 0; first = false {
		held, n := len(w.filling.raw), int(min(left, most))
		w.filling.raw = w.filling.raw[:held+n]
		if _, err := io.ReadFull(data, w.filling.raw[held:]); err != nil {
			return err
		}
		if left -= int64(n); row.Stored > most {
			if err := w.submit(first, left == 0); err != nil {
				return err
			}
		}
	}
	return nil
}

// Finish writes what is still held. The caller owes a sync.
func (w *Writer) Finish() error {
	err := w.EndBlock()
	for err == nil && len(w.busy) > 0 {
		_, err = w.writeOldest()
	}
	return err
}

// EndBlock makes the next payload start a block.
func (w *Writer) EndBlock() error {
	if len(w.payloads) == 0 {
		return nil
	}
	return w.submit(true, true)
}

func (w *Writer) submit(first, last bool) (err error) {
	f := w.filling
	f.payloads, f.first, f.last, f.done = w.payloads, first, last, make(chan struct{})
	if last {
		w.payloads = nil
		if err := w.held.add(len(f.payloads)); err != nil {
			return err
		}
	}
	go func() {
		f.packed = w.encode(f.packed[:0], f.raw)
		close(f.done)
	}()
	if w.busy = append(w.busy, f); len(w.busy) <= tightWorkers {
		w.filling = w.newFrame()
		return nil
	}
	w.filling, err = w.writeOldest()
	return err
}

// writeOldest returns the frame for reuse. A header holds the data's length, so it goes into its gap last.
func (w *Writer) writeOldest() (*frame, error) {
	f := w.busy[0]
	w.busy = w.busy[1:]
	<-f.done
	f.raw = f.raw[:0]
	gap := w.layout.HeaderSize(len(f.payloads))
	if f.first {
		w.start, w.out.sum = w.out.Offset, 0
		w.out.Offset += gap
	}
	_, err := w.out.Write(f.packed)
	if err == nil && f.last {
		_, err = (&disk.Writer{File: w.out.File, Offset: w.start, Temporary: w.out.Temporary}).Write(w.layout.NewHeader(f.payloads, w.out.Offset-w.start-gap, w.out.sum))
	}
	return f, err
}
