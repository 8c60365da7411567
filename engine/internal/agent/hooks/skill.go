package hooks

import (
	"bytes"
	_ "embed"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/autocode/autocode/engine/internal/host/shell"
)

//go:embed skill.md
var skill string

// skillMark is in the skill for as long as the file is ours.
const skillMark = "`autocode enable --skill` writes this file"

// loadSkill returns the place of the skill, which is the same in every agent's folder, and what is there.
func loadSkill(name string, env []string) (path string, text []byte, err error) {
	format, _, err := locate(name, env)
	if err != nil {
		return "", nil, err
	}
	path = filepath.Join(format.Folder(env), "skills", "autocode", "SKILL.md")
	text, err = readFile(path)
	return path, text, err
}

// InstallSkill tells the named agent about AutoCode's commands, and returns the file that does.
func InstallSkill(name, binary string, env []string) (path string, err error) {
	path, before, err := loadSkill(name, env)
	if err != nil {
		return "", err
	}
	if len(before) > 0 && !bytes.Contains(before, []byte(skillMark)) {
		return "", fmt.Errorf("%s was not written by AutoCode; rename it and try again", path)
	}
	if onPath("autocode", env) {
		binary = "autocode"
	}
	if err := replaceFile(path, []byte(strings.ReplaceAll(skill, "PROGRAM", shell.Join([]string{binary})))); err != nil {
		return "", err
	}
	return path, nil
}

// RemoveSkill takes out what [InstallSkill] put in, if that is there.
func RemoveSkill(name string, env []string) error {
	path, text, err := loadSkill(name, env)
	if err != nil || !bytes.Contains(text, []byte(skillMark)) {
		return err
	}
	if err := os.Remove(path); err != nil {
		return err
	}
	_ = os.Remove(filepath.Dir(path)) // It stays if the user keeps something else in it.
	return nil
}
