// Package text turns the bytes of a file that a person saved into UTF-8.
package text
