package git

import (
	"bufio"
	"bytes"
	"compress/zlib"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/autocode/autocode/events"
)

// packed is one object's entry in the index of a Git pack.
type packed struct {
	id     []byte
	crc    uint32
	offset uint64
}

// byteCount counts what is written to it.
type byteCount uint64

func (n *byteCount) Write(data []byte) (int, error) {
	*n += byteCount(len(data))
	return len(data), nil
}

// object is something to pack: a payload of the store, or else a body.
type object struct {
	kind    string
	payload events.Ref
	body    []byte
}

// writePack stores distinct objects in dir, as gitformat-pack(5) describes, and notes the ids of payloads in h.blobs.
// It compresses nothing. Git's own fast-import takes several times as long, and every replay would wait for it.
func (h *hasher) writePack(ctx context.Context, dir string, objects []object) (name string, err error) {
	file, err := os.CreateTemp(dir, "tmp_pack")
	if err != nil {
		return "", err
	}
	defer file.Close()
	var written byteCount
	buffered, sum, crc := bufio.NewWriterSize(file, 256<<10), h.newHash(), crc32.NewIEEE()
	out := io.MultiWriter(buffered, sum, crc, &written)
	stored, err := zlib.NewWriterLevel(out, zlib.NoCompression)
	if err != nil {
		return "", err
	}
	if _, err := out.Write(binary.BigEndian.AppendUint32([]byte("PACK\x00\x00\x00\x02"), uint32(len(objects)))); err != nil {
		return "", err
	}
	entries := make([]packed, len(objects))
	for i, each := range objects {
		size := each.payload.Size + int64(len(each.body))
		offset, id := written, h.start(each.kind, size)
		crc.Reset()
		stored.Reset(out)
		_, err := out.Write(entryHeader(each.kind, size))
		if err := errors.Join(ctx.Err(), err, h.copyObject(io.MultiWriter(stored, id), each), stored.Close()); err != nil {
			return "", err
		}
		entries[i] = packed{id.Sum(nil), crc.Sum32(), uint64(offset)}
		if !each.payload.IsZero() {
			h.blobs[each.payload] = entries[i].id
		}
	}
	checksum := sum.Sum(nil)
	_, err = buffered.Write(checksum)
	if err := errors.Join(err, buffered.Flush(), file.Chmod(0o444), file.Close()); err != nil {
		return "", err
	}
	name = fmt.Sprintf("pack-%x", checksum)
	path := filepath.Join(dir, name)
	return name, errors.Join(os.Rename(file.Name(), path+".pack"), os.WriteFile(path+".idx", h.packIndex(entries, checksum), 0o644))
}

func (h *hasher) copyObject(dst io.Writer, each object) error {
	if !each.payload.IsZero() {
		return copyPayload(dst, h.store, each.payload, h.buffer)
	}
	_, err := dst.Write(each.body)
	return err
}

// entryHeader is the type and size that come before an object's data.
func entryHeader(kind string, size int64) []byte {
	const more = 0x80
	number := byte(slices.Index([]string{1: "commit", 2: "tree", 3: "blob", 4: "tag"}, kind)) << 4
	if size < 16 {
		return []byte{number | byte(size)}
	}
	return binary.AppendUvarint([]byte{more | number | byte(size&15)}, uint64(size>>4))
}

// packIndex sorts objects and returns their index, in version 2.
func (h *hasher) packIndex(objects []packed, checksum []byte) []byte {
	const far = 1 << 31 // from here, an offset goes into a table of 8-byte ones
	slices.SortFunc(objects, func(a, b packed) int { return bytes.Compare(a.id, b.id) })
	var fanOut, ids, crcs, offsets, farOffsets []byte
	n := 0
	for firstByte := range 256 {
		for n < len(objects) && int(objects[n].id[0]) == firstByte {
			n++
		}
		fanOut = binary.BigEndian.AppendUint32(fanOut, uint32(n))
	}
	for _, object := range objects {
		ids = append(ids, object.id...)
		crcs = binary.BigEndian.AppendUint32(crcs, object.crc)
		if object.offset < far {
			offsets = binary.BigEndian.AppendUint32(offsets, uint32(object.offset))
		} else {
			offsets = binary.BigEndian.AppendUint32(offsets, far|uint32(len(farOffsets)/8))
			farOffsets = binary.BigEndian.AppendUint64(farOffsets, object.offset)
		}
	}
	index := slices.Concat([]byte("\xfftOc\x00\x00\x00\x02"), fanOut, ids, crcs, offsets, farOffsets, checksum)
	sum := h.newHash()
	sum.Write(index)
	return sum.Sum(index)
}
