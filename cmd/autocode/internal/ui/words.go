package ui

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/autocode/autocode/engine"
)

// CommandLine is an autocode command for a person to paste.
func CommandLine(words ...string) string {
	return engine.CommandLine(append([]string{"autocode"}, words...)...)
}

// ShortPath shortens a path below the current folder.
func ShortPath(path string) string {
	if here, err := os.Getwd(); err == nil {
		if relative, err := filepath.Rel(here, path); err == nil && filepath.IsLocal(relative) && !strings.HasPrefix(relative, "-") {
			return relative
		}
	}
	return path
}

// Plural is a number with its noun, as in "1 run" and "2 runs".
func Plural(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return strconv.Itoa(n) + " " + noun + "s"
}

// Suggestion ends a sentence with the known word nearest to a misspelt one, if one is near.
func Suggestion(word string, known []string) string {
	if nearest := engine.Nearest(word, known); nearest != "" {
		return "; did you mean `" + nearest + "`?"
	}
	return ""
}

var sessionStatuses = map[engine.Status]string{
	engine.StatusRunning: "under way", engine.StatusPaused: "stopped", engine.StatusTaskComplete: "finished",
	engine.StatusReplayComplete: "simulated",
}

// StatusWord is a status for people. Those of a task keep the names that scripts know, and a session has plain words.
func StatusWord(status engine.Status, session bool) string {
	if word, plain := sessionStatuses[status]; plain && session {
		return word
	}
	return string(status)
}
