package main

import (
	"fmt"
	"go/ast"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

const replayGuarantees = 18

// TestGuarantees runs the scenarios of what a replay guarantees, which the README beside them lists. A scenario's name starts with its guarantee's number.
func TestGuarantees(t *testing.T) {
	t.Parallel()
	for guarantee := 1; guarantee <= replayGuarantees; guarantee++ {
		if found, _ := filepath.Glob(fmt.Sprintf("testdata/guarantees/%02d_*.txtar", guarantee)); len(found) == 0 {
			t.Errorf("guarantee %d has no scenario", guarantee)
		}
	}
	testscript.Run(t, scriptParams("testdata/guarantees"))
}

// TestNoCodeOfAReplayUsesTheNetwork holds the part of guarantee 1 that no scenario can see: a replay opens no connection.
func TestNoCodeOfAReplayUsesTheNetwork(t *testing.T) {
	// Live runs take marks on a Unix socket, the sandbox talks to its keeper and bridges loopback, and tests have a scripted model.
	exempt := []string{"engine/internal/sandbox", "engine/internal/supply/socket", "engine/internal/agent/modeltest"}
	eachSourceFile(t, func(path string, _ *ast.File, imports []string) {
		if slices.ContainsFunc(exempt, func(dir string) bool { return strings.HasPrefix(path, dir+"/") }) {
			return
		}
		for _, name := range imports {
			if name == "net" || name == "crypto/tls" || strings.HasPrefix(name, "net/") && name != "net/url" {
				t.Errorf("%s imports %s", path, name)
			}
		}
	})
}
