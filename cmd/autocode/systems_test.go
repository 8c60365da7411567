//go:build systems

package main

import (
	"os"
	"testing"

	"golang.org/x/tools/go/packages"
)

// TestEverySystemTypeChecks reads the source, tests too, as each system of a release sees it. Compiling it would take ten times as long.
func TestEverySystemTypeChecks(t *testing.T) {
	for _, system := range [][2]string{{"linux", "arm64"}, {"darwin", "amd64"}, {"darwin", "arm64"}} {
		env := append(os.Environ(), "CGO_ENABLED=0", "GOOS="+system[0], "GOARCH="+system[1])
		loaded, err := packages.Load(&packages.Config{Mode: packages.LoadAllSyntax, Dir: moduleRoot, Env: env, Tests: true}, "./...")
		if err != nil || len(loaded) == 0 || packages.PrintErrors(loaded) > 0 {
			t.Errorf("the source is not right for %s: %v", system, err)
		}
	}
}
