// Package demo holds the recording that `autocode demo` replays, and the script of the session that it records.
//
// AutoCode made the recording from the scripted agent in record/task.txtar; no model was
// involved. The first build fails `go test` and the second passes. On the way the
// agent breaks something that no test covers, which leaves a case for bisect.
package demo
