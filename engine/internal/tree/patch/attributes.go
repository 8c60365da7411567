package patch

import (
	"slices"
	"strings"

	"github.com/autocode/autocode/engine/internal/tree/ignore"
	"github.com/autocode/autocode/engine/internal/tree/source"
	"github.com/autocode/autocode/events"
)

// conversions are the attributes under which git apply holds a patch against other bytes than the file's own.
var conversions = []string{"filter", "ident", "working-tree-encoding"}

// Converted returns the changed files of a source that its .gitattributes have Git convert, as Git LFS
// does. Inside a repository, git apply may reject their parts of a patch, which are of exact bytes.
func Converted(store source.Payloads, from events.Digest, changes []source.Change) (paths []string, err error) {
	rules := map[string][]attributeRule{}
	for _, change := range changes {
		if change.Old.Kind != events.File && change.Old.Kind != events.Executable {
			continue
		}
		set, dir := map[string]bool{}, ""
		for name := range strings.SplitSeq(change.Path, "/") {
			if _, read := rules[dir]; !read {
				if rules[dir], err = readAttributes(store, from, dir); err != nil {
					return nil, err
				}
			}
			for _, rule := range rules[dir] {
				if matched, _ := rule.pattern.Match(strings.TrimPrefix(change.Path[len(dir):], "/"), false); matched {
					set[rule.attribute] = rule.set
				}
			}
			dir = source.Join(dir, name)
		}
		if slices.ContainsFunc(conversions, func(attribute string) bool { return set[attribute] }) {
			paths = append(paths, change.Path)
		}
	}
	return paths, nil
}

// attributeRule sets or unsets one of the conversions for the paths that match.
type attributeRule struct {
	pattern   ignore.List
	attribute string
	set       bool
}

func readAttributes(store source.Payloads, tree events.Digest, dir string) (rules []attributeRule, err error) {
	entry, err := source.Lookup(store, tree, source.Join(dir, ".gitattributes"))
	if err != nil || entry.Kind != events.File && entry.Kind != events.Executable || entry.Ref.Size > maxText {
		return nil, err
	}
	text, err := store.Read(entry.Ref)
	for line := range strings.Lines(ignore.AsGitReads(string(text))) {
		words := strings.Fields(line)
		for _, word := range words[min(1, len(words)):] {
			name, _, _ := strings.Cut(word, "=")
			if attribute := strings.TrimLeft(name, "-!"); slices.Contains(conversions, attribute) {
				rules = append(rules, attributeRule{ignore.Parse(words[0]), attribute, attribute == name})
			}
		}
	}
	return rules, err
}
