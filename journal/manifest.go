package journal

import (
	"bytes"
	"fmt"
	"io"
	"math"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/autocode/autocode/events"
	"github.com/autocode/autocode/refusal"
)

const (
	manifestKind = "autocode-recording"
	// manifestVersion is part of every recording's digest, so it never changes. The events carry their own format.
	manifestVersion = 1
	// foreignKind marks the bundles of another tool, which have a recording.json too.
	foreignKind = "autocode-replay"
	// maxManifest leaves room to recognise such a bundle.
	maxManifest = 16 << 20
)

// A manifest is what recording.json says of the events.
type manifest struct {
	count int
	head  events.Digest
}

// canonical is the spelling whose SHA-256 is the recording's digest.
func (m manifest) canonical() []byte {
	return fmt.Appendf(nil, `{"events":%d,"head":"%s","kind":"%s","version":%d}`+"\n", m.count, m.head, manifestKind, manifestVersion)
}

// DigestOf returns the digest that a recording of these events has.
func DigestOf(history []events.Event) events.Digest { return events.Sum(ManifestOf(history)) }

// ManifestOf returns the canonical recording.json of these events, which is what a signature signs.
func ManifestOf(history []events.Event) []byte {
	return manifest{len(history), headOf(history)}.canonical()
}

func readManifest(r io.Reader) (manifest, error) {
	data, err := io.ReadAll(io.LimitReader(decoded(r), maxManifest+1))
	if err != nil {
		return manifest{}, err
	}
	if len(data) > maxManifest {
		return manifest{}, refusal.New(refusal.Limit, "The file %s is past the limit of 16 MiB.", manifestName)
	}
	if err := checkKind(data); err != nil {
		return manifest{}, err
	}
	// The numbers are floats because 3.0 and 3e0 spell 3.
	var fields struct {
		Events  float64       `json:"events"`
		Head    events.Digest `json:"head"`
		Kind    string        `json:"kind"`
		Version float64       `json:"version"`
	}
	switch err := events.Unmarshal(data, &fields); {
	case len(bytes.TrimSpace(data)) == 0:
		return manifest{}, badManifest("it is empty")
	case err != nil:
		return manifest{}, badManifest("%v", err)
	case fields.Events > events.MaxEvents:
		return manifest{}, tooManyEvents()
	case fields.Events < 1 || fields.Events != math.Trunc(fields.Events):
		return manifest{}, badManifest("%v is no count of events", fields.Events)
	}
	return manifest{int(fields.Events), fields.Head}, nil
}

// checkKind comes before strict decoding, so that another format is named as one. It leaves other faults to that.
func checkKind(data []byte) error {
	label := struct {
		Kind    string  `json:"kind"`
		Version float64 `json:"version"`
	}{manifestKind, manifestVersion}
	var loose struct {
		Kind    jsontext.Value `json:"kind"`
		Version jsontext.Value `json:"version"`
	}
	_ = json.Unmarshal(data, &loose, jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	_ = json.Unmarshal(loose.Kind, &label.Kind)
	_ = json.Unmarshal(loose.Version, &label.Version)
	switch {
	case label.Kind == foreignKind:
		return refusal.New(refusal.Format, "This is a bundle of the kind %q, which is another tool's format and not an AutoCode recording.", foreignKind).
			WithHint("Replay it with the tool that made it, or record the task again.")
	case label.Kind != manifestKind:
		return badManifest("its kind is %.80q, not %q", label.Kind, manifestKind)
	case label.Version != manifestVersion:
		return refusal.New(refusal.Format, "The recording has version %v, and this AutoCode reads version %d.", label.Version, manifestVersion).
			WithHint("A later release may read it.")
	}
	return nil
}

// decoded follows the byte-order mark that an editor may have given a text file.
func decoded(r io.Reader) io.Reader {
	return transform.NewReader(r, unicode.BOMOverride(transform.Nop))
}

func badManifest(format string, args ...any) error {
	return refusal.New(refusal.Format, "The file %s is not a recording's manifest: %s.", manifestName, fmt.Sprintf(format, args...))
}
