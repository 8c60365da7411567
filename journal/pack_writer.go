package journal

import (
	"io"
	"os"

	"github.com/autocode/autocode/events"
	"github.com/autocode/autocode/journal/internal/block"
)

// PackWriter writes a pack that is about to be read and then thrown away. It favours speed, and makes no deltas.
type PackWriter struct{ blocks *block.Writer }

// NewPackWriter starts a pack in an empty file.
func NewPackWriter(file *os.File) (PackWriter, error) {
	blocks, err := block.Plain.NewTemporaryWriter(file)
	return PackWriter{blocks}, err
}

// Add packs a payload that is not empty. It does not verify the bytes, since every reader does.
func (w PackWriter) Add(ref events.Ref, content io.Reader) error {
	if err := checkSize(ref.Size); err != nil {
		return err
	}
	return w.blocks.Add(block.Whole(ref), content)
}

// Finish writes what is still held. It syncs nothing.
func (w PackWriter) Finish() error { return w.blocks.Finish() }
