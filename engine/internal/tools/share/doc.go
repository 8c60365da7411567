// Package share makes the file that one person sends to another: it redacts a history if asked, looks
// for secrets in what would travel, and leaves out what the reader's repository has. Package archive
// is the file's form.
//
// Redaction fails closed. It rewrites every string of every event and payload, whatever its key, and
// stops at a digest, a payload or a type of value that it has not been told about.
package share
