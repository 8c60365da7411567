package main

import (
	"archive/zip"
	"bytes"
	"encoding/binary"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"
	"github.com/rogpeppe/go-internal/testscript"
)

func TestSharing(t *testing.T) {
	t.Parallel()
	golden, err := filepath.Abs("testdata/golden")
	if err != nil {
		t.Fatal(err)
	}
	params := scriptParams("testdata/share")
	setup := params.Setup
	params.Setup = func(env *testscript.Env) error {
		env.Setenv("GOLDEN", golden)
		return setup(env)
	}
	params.Cmds["expand"] = expand
	params.Cmds["recipe"] = recipeOf(readPage(t, "docs/sharing.md"))
	testscript.Run(t, params)
}

// recipeOf returns `recipe TEXT`, which runs the lines of a page that follow the one with TEXT, up to the end of their block.
func recipeOf(page string) func(*testscript.TestScript, bool, []string) {
	return func(ts *testscript.TestScript, negated bool, args []string) {
		_, rest, found := strings.Cut(page, args[0]+"\n")
		if !found {
			ts.Fatalf("the page has no line that ends in %q", args[0])
		}
		script, _, _ := strings.Cut(rest, "```")
		if err := ts.Exec("sh", "-ec", script); (err != nil) != negated {
			ts.Fatalf("the recipe ended with %v", err)
		}
	}
}

// expand ZIP FILE writes every byte of a shared file, decompressed. It follows docs/format.md, and asks the product nothing.
func expand(ts *testscript.TestScript, _ bool, args []string) {
	archive, err := zip.OpenReader(ts.MkAbs(args[0]))
	ts.Check(err)
	defer archive.Close()
	decoder, err := zstd.NewReader(nil)
	ts.Check(err)
	defer decoder.Close()
	var all []byte
	for _, entry := range archive.File {
		content, err := entry.Open()
		ts.Check(err)
		data, err := io.ReadAll(content)
		ts.Check(err)
		all = append(all, data...)
		if entry.Name != "payloads.pack" {
			continue
		}
		for data = data[16:]; len(data) > 0; {
			count, length := int(binary.BigEndian.Uint32(data[4:])), int(binary.BigEndian.Uint64(data[8:]))
			header := 16 + 40*count + 4
			if bytes.HasPrefix(data, []byte("ACB2")) {
				header += count + 4
			}
			all, err = decoder.DecodeAll(data[header:header+length], all)
			ts.Check(err)
			data = data[header+length:]
		}
	}
	ts.Check(os.WriteFile(ts.MkAbs(args[1]), bytes.ToValidUTF8(all, nil), 0o600))
}
