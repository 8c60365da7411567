package main

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"hash/crc32"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/klauspost/compress/zstd"
	"github.com/rogpeppe/go-internal/testscript"

	"github.com/autocode/autocode/events"
	"github.com/autocode/autocode/journal"
)

// A draftRecording is a recording that is being edited. It writes the format from docs/format.md, without the product's writer.
type draftRecording struct {
	*testscript.TestScript
	original *journal.Recording
	events   []any
	pack     []byte
	added    map[string][]byte
}

// forgeRecording is `forge FROM TO EDIT...`. It writes an edited copy of a recording whose chain and manifest are sound.
//
//	N.PATH=VALUE   sets a key of event N's data. The value is JSON, else a string; @N.PATH is another key's value.
//	               A path goes on into a JSON payload, as in 4.summary.round, which is then stored anew.
//	N.PATH-        removes a key or an element.
//	keep=1-3,6     keeps these events, in this order.
func forgeRecording(ts *testscript.TestScript, negated bool, args []string) {
	if negated || len(args) < 2 {
		ts.Fatalf("usage: forge FROM TO EDIT...")
	}
	original, err := journal.OpenRecording(ts.MkAbs(args[0]))
	ts.Check(err)
	defer original.Close()
	f := &draftRecording{TestScript: ts, original: original, pack: []byte(ts.ReadFile(args[0] + "/payloads.pack")), added: map[string][]byte{}}
	for _, event := range original.Events() {
		f.events = append(f.events, f.decode(event.Line))
	}
	for _, edit := range args[2:] {
		switch path, value, assigned := strings.Cut(edit, "="); {
		case path == "keep":
			f.keep(value)
		case assigned:
			f.change(path, func(any) any { return f.value(value) })
		default:
			f.change(strings.TrimSuffix(path, "-"), func(any) any { return removed{} })
		}
	}
	f.seal(ts.MkAbs(args[1]))
}

// removed takes the place of a value that is to go.
type removed struct{}

func (f *draftRecording) decode(text []byte) (value any) {
	f.Check(json.Unmarshal(text, &value))
	return value
}

func (f *draftRecording) encode(value any) []byte {
	text, err := json.Marshal(value)
	f.Check(err)
	return text
}

func (f *draftRecording) number(text string) int {
	number, err := strconv.Atoi(text)
	f.Check(err)
	return number
}

func (f *draftRecording) value(text string) (value any) {
	if path, copied := strings.CutPrefix(text, "@"); copied {
		f.change(path, func(old any) any { value = f.decode(f.encode(old)); return old })
	} else if json.Unmarshal([]byte(text), &value) != nil {
		return text
	}
	return value
}

func (f *draftRecording) keep(ranges string) {
	var kept []any
	for span := range strings.SplitSeq(ranges, ",") {
		ends := strings.Split(span, "-")
		kept = append(kept, f.events[f.number(ends[0])-1:f.number(ends[len(ends)-1])]...)
	}
	f.events = kept
}

func (f *draftRecording) change(path string, to func(any) any) {
	keys := strings.Split(path, ".")
	event := f.events[f.number(keys[0])-1]
	keys[0] = "data"
	f.descend(event, keys, to)
}

func (f *draftRecording) descend(node any, keys []string, to func(any) any) any {
	if len(keys) == 0 {
		return to(node)
	}
	if list, ok := node.([]any); ok {
		at := f.number(keys[0])
		list[at] = f.descend(list[at], keys[1:], to)
		return slices.DeleteFunc(list, func(item any) bool { return item == removed{} })
	}
	object, ok := node.(map[string]any)
	if !ok {
		f.Fatalf("there is no %s in %v", keys[0], node)
	}
	if object["sha256"] != nil && object[keys[0]] == nil {
		return f.store(f.encode(f.descend(f.decode(f.load(object)), keys, to)))
	}
	if object[keys[0]] = f.descend(object[keys[0]], keys[1:], to); object[keys[0]] == (removed{}) {
		delete(object, keys[0])
	}
	return object
}

func (f *draftRecording) load(named map[string]any) []byte {
	var ref events.Ref
	f.Check(json.Unmarshal(f.encode(named), &ref))
	if payload, ok := f.added[ref.SHA256.String()]; ok {
		return payload
	}
	payload, err := f.original.Pack().Read(ref)
	f.Check(err)
	return payload
}

// store appends a block of one payload to the pack, and returns the payload's name.
func (f *draftRecording) store(payload []byte) map[string]any {
	encoder, err := zstd.NewWriter(nil, zstd.WithEncoderConcurrency(1))
	f.Check(err)
	data, digest := encoder.EncodeAll(payload, nil), sha256.Sum256(payload)
	header := binary.BigEndian.AppendUint64([]byte("ACBK\x00\x00\x00\x01"), uint64(len(data)))
	header = binary.BigEndian.AppendUint64(append(header, digest[:]...), uint64(len(payload)))
	header = binary.BigEndian.AppendUint32(header, crc32.Checksum(header, crc32.MakeTable(crc32.Castagnoli)))
	name := fmt.Sprintf("%x", digest)
	f.pack, f.added[name] = slices.Concat(f.pack, header, data), payload
	return map[string]any{"sha256": name, "size": len(payload)}
}

func (f *draftRecording) seal(dir string) {
	var lines []byte
	head := ""
	for n, event := range f.events {
		event := event.(map[string]any)
		event["seq"], event["prev"] = n+1, head
		line := f.encode(event)
		lines, head = append(append(lines, line...), '\n'), fmt.Sprintf("%x", sha256.Sum256(line))
	}
	manifest := fmt.Appendf(nil, `{"events":%d,"head":%q,"kind":"autocode-recording","version":1}`+"\n", len(f.events), head)
	f.Check(os.MkdirAll(dir, 0o777))
	for name, content := range map[string][]byte{"events.jsonl": lines, "payloads.pack": f.pack, "recording.json": manifest} {
		f.Check(os.WriteFile(dir+"/"+name, content, 0o666))
	}
}

// damagePack is `damage DIR FILE`. In the pack of a run or a recording, it flips a byte of the block that holds the file's bytes.
func damagePack(ts *testscript.TestScript, negated bool, args []string) {
	if negated || len(args) != 2 {
		ts.Fatalf("usage: damage DIR FILE")
	}
	path := ts.MkAbs(args[0] + "/payloads.pack")
	pack, digest := []byte(ts.ReadFile(path)), sha256.Sum256([]byte(ts.ReadFile(args[1])))
	row := bytes.Index(pack, digest[:])
	if row < 0 {
		ts.Fatalf("%s does not hold the bytes of %s", path, args[1])
	}
	const fixedFields, perPayload = 24, 41
	block := bytes.LastIndex(pack[:row], []byte("ACB2"))
	pack[block+fixedFields+perPayload*int(binary.BigEndian.Uint32(pack[block+4:]))] ^= 0xff
	ts.Check(os.WriteFile(path, pack, 0o600))
}
