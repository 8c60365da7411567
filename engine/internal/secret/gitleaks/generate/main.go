package main

import (
	"bytes"
	"errors"
	"fmt"
	"go/format"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/pelletier/go-toml/v2"
	_ "github.com/zricethezav/gitleaks/v8/version" // This package imports nothing, and keeps the module in go.mod.
)

const module = "github.com/zricethezav/gitleaks/v8"

// original is a rule as gitleaks.toml has it.
type original struct {
	ID, Regex, Path string
	Entropy         float64
	Allowlists      []struct{ Regexes []string }
}

func main() {
	files, err := generate()
	for name, content := range files {
		err = errors.Join(err, os.WriteFile(name, content, 0o644))
	}
	if err != nil {
		log.Fatal(err)
	}
}

func generate() (map[string][]byte, error) {
	listed, err := exec.Command("go", "list", "-m", "-f", "{{.Version}} {{.Dir}}", module).Output()
	if err != nil {
		return nil, fmt.Errorf("find %s: %w", module, err)
	}
	version, dir, _ := strings.Cut(strings.TrimSpace(string(listed)), " ")
	licence, err := os.ReadFile(filepath.Join(dir, "LICENSE"))
	if err != nil {
		return nil, err
	}
	text, err := os.ReadFile(filepath.Join(dir, "config", "gitleaks.toml"))
	if err != nil {
		return nil, err
	}
	var config struct{ Rules []original }
	if err := toml.Unmarshal(text, &config); err != nil {
		return nil, err
	}
	var code bytes.Buffer
	fmt.Fprintf(&code, "// Code generated from %s %s, under the terms in LICENSE. DO NOT EDIT.\n\n", module, version)
	code.WriteString("package gitleaks\n\n// Rules must not be changed.\nvar Rules = []Rule{\n")
	for _, each := range config.Rules {
		if !wanted(each) {
			continue
		}
		rule, err := convert(each)
		if err != nil {
			return nil, fmt.Errorf("rule %s: %w", each.ID, err)
		}
		fmt.Fprintf(&code, "%s,\n", strings.TrimPrefix(fmt.Sprintf("%#v", rule), "gitleaks.Rule"))
	}
	code.WriteString("}\n")
	source, err := format.Source(code.Bytes())
	return map[string][]byte{"rules.go": source, "LICENSE": licence}, err
}
