package archive

import (
	"archive/zip"
	"bytes"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/autocode/autocode/engine/internal/read/history"
	"github.com/autocode/autocode/refusal"
)

const golden = "../../../../cmd/autocode/testdata/golden/direct/recording"

type member struct{ name, content string }

func goldenMembers(t testing.TB, folder string) (all []member) {
	for _, name := range []string{history.ManifestName, eventsName, packName} {
		content, err := os.ReadFile(filepath.Join(golden, name))
		if err != nil {
			t.Fatal(err)
		}
		all = append(all, member{folder + name, string(content)})
	}
	return all
}

// deflated zips as other tools do.
func deflated(t testing.TB, all ...member) []byte {
	var data bytes.Buffer
	out := zip.NewWriter(&data)
	for _, each := range all {
		entry, err := out.Create(each.name)
		if err == nil {
			_, err = io.WriteString(entry, each.content)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	if err := out.Close(); err != nil {
		t.Fatal(err)
	}
	return data.Bytes()
}

func written(t testing.TB) []byte {
	var data bytes.Buffer
	if err := Write(&data, golden); err != nil {
		t.Fatal(err)
	}
	return data.Bytes()
}

// claiming returns a zip whose events say that they expand to a size.
func claiming(t *testing.T, size uint64) []byte {
	var data bytes.Buffer
	out := zip.NewWriter(&data)
	_, _ = out.Create(history.ManifestName)
	_, _ = out.CreateRaw(&zip.FileHeader{Name: eventsName, Method: zip.Deflate, UncompressedSize64: size})
	if err := out.Close(); err != nil {
		t.Fatal(err)
	}
	return data.Bytes()
}

func TestOpen(t *testing.T) {
	whole, plain := written(t), goldenMembers(t, "")
	with := func(extra ...member) []byte { return deflated(t, append(extra, plain...)...) }
	flipped := bytes.Clone(whole)
	flipped[400] ^= 1
	for name, c := range map[string]struct {
		zip  []byte
		want refusal.Reason
	}{
		"ours":             {whole, ""},
		"a zipped folder":  {deflated(t, goldenMembers(t, "bug report/")...), ""},
		"other files":      {with(member{"../../escaped", "x"}, member{"/absolute", "x"}), ""},
		"empty":            {nil, refusal.Format},
		"cut short":        {whole[:len(whole)-40], refusal.Format},
		"a flipped bit":    {flipped, refusal.Format},
		"no manifest":      {deflated(t, plain[1:]...), refusal.Format},
		"no pack":          {deflated(t, plain[:2]...), refusal.Payload},
		"two recordings":   {with(goldenMembers(t, "other/")...), refusal.Format},
		"events twice":     {with(member{eventsName, "x"}), refusal.Format},
		"too large":        {claiming(t, 1<<40), refusal.Limit},
		"an option as id":  {with(member{thinName, `{"commit":"--all"}`}), refusal.Format},
		"an absent commit": {with(member{thinName, `{"commit":"` + strings.Repeat("12", 20) + `"}`}), refusal.Payload},
	} {
		path := filepath.Join(t.TempDir(), "shared.zip")
		if err := os.WriteFile(path, c.zip, 0o600); err != nil {
			t.Fatal(err)
		}
		h, err := Open(t.Context(), path)
		if err == nil {
			err = history.VerifyAll(t.Context(), h.Store(), payloadsOf(t, h))
			h.Close()
		}
		if refused := refusal.As(err); err != nil && (refused == nil || refused.Reason != c.want) || err == nil && c.want != "" {
			t.Errorf("%s: got %v, want %q", name, err, c.want)
		}
	}
}

func payloadsOf(t *testing.T, h *history.History) []history.Payload {
	payloads, err := h.Payloads(t.Context(), h.Store())
	if err != nil || len(payloads) == 0 {
		t.Fatalf("%d payloads, %v", len(payloads), err)
	}
	return payloads
}

func FuzzZip(f *testing.F) {
	f.Add(written(f))
	f.Add(deflated(f, goldenMembers(f, "folder/")...))
	f.Fuzz(func(t *testing.T, data []byte) {
		files, err := readZip(bytes.NewReader(data), int64(len(data)))
		var pack *packFile
		if err == nil {
			pack, err = files.pack()
		}
		if err == nil {
			defer pack.Close()
			_, err = history.OpenFS(withPack{files, pack})
		}
		if err != nil && refusal.As(err) == nil {
			t.Errorf("an error that is no refusal: %v", err)
		}
	})
}

func FuzzThin(f *testing.F) {
	f.Add([]byte("\ufeff{\"commit\": \"" + strings.Repeat("12", 20) + "\"}\r\n"))
	f.Fuzz(func(t *testing.T, data []byte) {
		commit, err := readThin(fstest.MapFS{thinName: {Data: data}})
		if err == nil && (len(commit) < 40 || strings.Trim(string(commit), "0123456789abcdef") != "") || err != nil && refusal.As(err) == nil {
			t.Errorf("got %q, %v", commit, err)
		}
	})
}
