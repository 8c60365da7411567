// Package team moves histories between people: push and pull through a Git remote, and import from a file or another store.
//
// A pushed history is one shared file in one commit, under one ref in refs/autocode/. That commit's parent is the
// one on which the history begins, so the ref keeps all that a thin file needs.
//
// Whatever arrives is a stranger's. It is verified before any of it is kept, none of its commands is run, and it lies
// apart from the user's own sessions, so it never counts towards max-history.
package team
