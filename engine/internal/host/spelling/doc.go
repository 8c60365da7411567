// Package spelling suggests the word that a person meant.
package spelling
