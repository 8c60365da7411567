// Package page turns a history into one HTML file that works offline.
//
// Go decides what is said, and the script only how it looks. A page is a list of steps, each a few
// sections of blocks. They travel as JSON, and the script puts the selected view alone into the
// document, always as text nodes. Markdown travels as a tree of a few known elements, and colours as
// a list of lengths beside their text, so no recorded string is ever parsed as markup.
//
// The page is bounded, so it may leave text out. It then says so, and names the command that prints the
// rest. It runs nothing: its verdicts are the recorded ones, and it labels them as such.
package page
