// Package text turns the bytes of a file that a person saved into UTF-8, and carries paths that are not UTF-8 through JSON.
package text
