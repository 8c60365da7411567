// Package gitleaks holds the token shapes of the gitleaks rule set, from the version that go.mod names.
//
// Gitleaks' own packages compile regular expressions and load a configuration library when a
// program starts, which every hook would pay for. So the rules are turned into a table that
// needs no work until one of them may match. LICENSE is their notice.
package gitleaks

//go:generate go run ./generate

// Rule is the shape of one kind of token.
type Rule struct {
	// Kind names the token for a person.
	Kind string
	// Every match has one of the Anchors, Lead bytes after its start. With Fold, their case does not count.
	Anchors []string
	Lead    int
	Fold    bool
	// Pattern matches at the start of a text. Its first group that is not empty is the secret, and else the whole match.
	Pattern string
	// A match has from Least to Most bytes.
	Least, Most int
	// Named says that an anchor is a vendor's name before an assignment, and that the value has no mark of its own.
	Named bool
	// Word says that a match must start a word, and Bounded that the pattern ends with what follows the secret.
	Word, Bounded bool
	// Entropy is the least Shannon entropy of a real secret, in bits for each byte.
	Entropy float64
	// Examples matches the secrets that are published examples, unless it is empty.
	Examples string
}
