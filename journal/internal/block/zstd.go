package block

import (
	"errors"
	"io"
	"runtime"
	"slices"
	"sync"

	"github.com/klauspost/compress/zstd"
)

const (
	maxWindow = 8 << 20
	// FastFrame is how much [Compress] should be given at a time.
	FastFrame = 1 << 20
)

// Workers is how many blocks to work on at once. It is capped so that memory does not follow the number of cores.
func Workers() int { return min(runtime.GOMAXPROCS(0), 4) }

func newEncoder(level zstd.EncoderLevel, window, workers int) *zstd.Encoder {
	// The options are constants, which cannot be rejected. Readers hash every payload, so a frame needs no checksum.
	encoder, _ := zstd.NewWriter(nil, zstd.WithEncoderLevel(level), zstd.WithWindowSize(window),
		zstd.WithEncoderConcurrency(workers), zstd.WithEncoderCRC(false), zstd.WithLowerEncoderMem(true))
	return encoder
}

var fast = sync.OnceValue(func() *zstd.Encoder { return newEncoder(zstd.SpeedFastest, FastFrame, Workers()) })

// Compress appends a frame of raw to frames. It favours speed, for a run that is being recorded.
func Compress(frames, raw []byte) []byte { return fast().EncodeAll(raw, frames) }

// Verbatim appends a frame that holds raw as it is. That has at most 128 KiB.
func Verbatim(frames, raw []byte) []byte {
	// The header is a constant but for the size, so it cannot be rejected.
	frames, _ = (&zstd.Header{SingleSegment: true, HasFCS: true, FrameContentSize: uint64(len(raw))}).AppendTo(frames)
	lastRawBlock := len(raw)<<3 | 1
	return append(append(frames, byte(lastRawBlock), byte(lastRawBlock>>8), byte(lastRawBlock>>16)), raw...)
}

// ErrDamaged says that a block's data does not decompress as far as it was read.
var ErrDamaged = errors.New("damaged block")

var decoders = sync.Pool{New: func() any {
	// With a concurrency of 1 a decoder starts no goroutine, so it needs no closing.
	decoder, _ := zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecoderLowmem(true),
		zstd.WithDecoderMaxWindow(maxWindow), zstd.WithDecoderMaxMemory(maxWindow), zstd.WithDecodeAllCapLimit(true))
	return decoder
}}

// Slack is the room beyond a block's data that lets [Block.Expand] copy in whole words.
const Slack = 64

// Expand decompresses a shared block into data, which has its size and should have [Slack]. It returns how much
// comes before any damage. Packed is memory to work in, which it may grow.
func (b Block) Expand(pack io.ReaderAt, data []byte, packed *[]byte) (int, error) {
	// An honest block is decoded in place, which spares a copy and the memory of a window.
	if b.Length() <= int64(len(data))+4096 {
		*packed = slices.Grow((*packed)[:0], int(b.Length()))[:b.Length()]
		n, err := pack.ReadAt(*packed, b.Start())
		if err != nil && !errors.Is(err, io.EOF) {
			return 0, err
		}
		decoder := decoders.Get().(*zstd.Decoder)
		whole, err := decoder.DecodeAll((*packed)[:n], data[:0])
		decoders.Put(decoder)
		if err == nil && len(whole) == len(data) {
			return copy(data, whole), nil
		}
	}
	reader := b.Open(pack)
	defer reader.Close()
	n, err := io.ReadFull(reader, data)
	if errors.Is(err, ErrDamaged) {
		err = nil
	}
	return n, err
}

// Reader expands a block only as far as it is read, so a bomb costs no more than its header claims.
// It has no io.EOF: the caller knows the sizes, and an early end is [ErrDamaged].
type Reader struct {
	source  source
	decoder *zstd.Decoder
	err     error
}

// Open starts to expand the block. The caller closes the reader.
func (b Block) Open(pack io.ReaderAt) *Reader {
	r := &Reader{source: source{data: io.NewSectionReader(pack, b.Start(), b.Length())}, decoder: decoders.Get().(*zstd.Decoder)}
	r.err = r.decoder.Reset(&r.source)
	return r
}

func (r *Reader) Read(buffer []byte) (int, error) {
	if r.err != nil {
		return 0, r.err
	}
	n, err := r.decoder.Read(buffer)
	if r.source.err != nil {
		r.err = r.source.err
	} else if err != nil {
		r.err = ErrDamaged
	}
	if n > 0 {
		return n, nil
	}
	return 0, r.err
}

// Close gives the decoder back.
func (r *Reader) Close() {
	if r.decoder != nil {
		_ = r.decoder.Reset(nil) // Only lets go of the source.
		decoders.Put(r.decoder)
		r.decoder, r.err = nil, io.ErrClosedPipe
	}
}

// A source remembers trouble with the disk, which the decoder would pass off as damage.
type source struct {
	data io.Reader
	err  error
}

func (s *source) Read(buffer []byte) (int, error) {
	n, err := s.data.Read(buffer)
	if err != nil && !errors.Is(err, io.EOF) {
		s.err = err
	}
	return n, err
}
