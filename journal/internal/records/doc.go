// Package records keeps two append-only lists of records in a bbolt file.
//
// The file is open only for the length of a call. bbolt trusts its pages, so
// each call first checks their graph and then runs with faults turned into
// errors. Damage is a "format" refusal. A rolled-back commit looks like no
// damage at all: the caller must know how many records to expect.
package records
