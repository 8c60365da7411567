package process

import (
	"bytes"
	"cmp"
	"crypto/rand"
	"os"
	"slices"
	"strings"
)

// tagsVariable lists the tags of a process, from the outermost run.
const tagsVariable = "AUTOCODE_PROCESS_TAGS"

// Tag marks a process and all its descendants.
type Tag string

// NewTag returns a tag that no process has.
func NewTag() Tag { return Tag(rand.Text()) }

// AddTo returns env with the tag, for a command that [Run] does not start and [ReapGuests] must find.
func (t Tag) AddTo(env []string) []string { return label{tag: t}.addTo(env, os.Getenv(tagsVariable)) }

// label is what the descendants of one command carry. Commands may share a tag, so each has a second of its own.
type label struct {
	tag Tag
	// command is empty in a label that stands for every command under the tag.
	command Tag
}

// addTo returns env with the label after the outer ones, which stay even if the caller filtered them out of env.
func (l label) addTo(env []string, outer string) []string {
	return append(slices.Clip(env), tagsVariable+"="+strings.TrimSpace(outer+" "+string(l.tag)+" "+string(l.command)))
}

// in reports whether the label is in an environment whose entries end in NUL.
func (l label) in(environment []byte) bool {
	for entry := range bytes.SplitSeq(environment, []byte{0}) {
		tags, ok := bytes.CutPrefix(entry, []byte(tagsVariable+"="))
		if ok && slices.Contains(strings.Fields(string(tags)), string(cmp.Or(l.command, l.tag))) {
			return true
		}
	}
	return false
}
