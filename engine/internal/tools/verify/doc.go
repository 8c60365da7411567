// Package verify holds a history's final tree against a commit, so that a proof of the one is a proof of the other.
package verify
