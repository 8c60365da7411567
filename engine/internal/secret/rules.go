package secret

import (
	"bytes"
	"math"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/autocode/autocode/engine/internal/secret/gitleaks"
)

// rule is one of gitleaks'. It is compiled only once a text has passed the tests that cost nothing.
type rule gitleaks.Rule

// compiled maps a pattern to its *regexp.Regexp.
var compiled sync.Map

func compile(pattern string) *regexp.Regexp {
	re, ok := compiled.Load(pattern)
	if !ok {
		re, _ = compiled.LoadOrStore(pattern, regexp.MustCompile(pattern))
	}
	return re.(*regexp.Regexp)
}

func appendRules(patterns []pattern) []pattern {
	for n := range gitleaks.Rules {
		r := (*rule)(&gitleaks.Rules[n])
		for _, anchor := range r.Anchors {
			// Where a rule does not ask for the start of a word, an anchor without punctuation would be found in base64.
			word := r.Word || !r.Named && alphanumeric.holds(anchor)
			patterns = append(patterns, pattern{kind: r.Kind, anchor: anchor, lead: r.Lead, fold: r.Fold, word: word, rule: r})
		}
	}
	return patterns
}

// find is a [finder].
func (r *rule) find(text []byte) (start, end int) {
	// A vendor's name alone also stands beside the hashes of its packages.
	assigned := r.Named && namesSecret(text)
	if !assigned && unbroken.run(first(text, r.Least)) < r.Least {
		return 0, 0
	}
	groups := compile(r.Pattern).FindSubmatchIndex(first(text, r.Most+1))
	if groups == nil {
		return 0, 0
	}
	start, end = groups[0], groups[1]
	for group := range slices.Chunk(groups[2:], 2) {
		if group[1] > group[0] {
			start, end = group[0], group[1]
			break
		}
	}
	if r.Bounded && bytes.HasPrefix(text[end:], []byte(masked)) {
		return 0, 0
	}
	secret := text[start:end]
	if r.Named && start > 0 && (!assigned || !bytes.ContainsAny(secret, digits)) || r.example(secret) {
		return 0, 0
	}
	if !r.Bounded { // Vendors lengthen their tokens.
		end += dotted.token(text[end:])
	}
	return start, end
}

func (r *rule) example(secret []byte) bool {
	// A prefix such as ghp_ says enough, whatever follows it. Any other lets only a plain repetition pass.
	if distinct := !r.Named && strings.ContainsAny(r.Anchors[0], "_-"); !distinct && entropy(secret) < min(r.Entropy, 3) {
		return true
	}
	return placeholder(string(secret)) || r.Examples != "" && compile(r.Examples).Match(secret)
}

// namesSecret reports whether a text starts with the rest of a secret's name, and goes on to what may be its value.
func namesSecret(text []byte) bool {
	name := text[:nameOrSpace.run(first(text, 64))]
	value := bytes.TrimLeft(first(text[len(name):], 32), "\"'` \t\r\n=:>|?,")
	return len(value) >= 14 && unbroken.run(value[:14]) == 14 && secretName(string(name))
}

func entropy(text []byte) (bits float64) {
	var counts [256]int
	for _, b := range text {
		counts[b]++
	}
	for _, count := range counts {
		if share := float64(count) / float64(len(text)); count > 0 {
			bits -= share * math.Log2(share)
		}
	}
	return bits
}
