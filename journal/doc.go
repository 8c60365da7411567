// Package journal stores and verifies the bytes of a run.
//
// A [Journal] is a saved run: hash-chained events in bbolt, which can only be
// added to. A [Recording] is the portable, read-only form of the same events.
// Each has a [Pack], which holds payloads by their SHA-256. A payload is durable
// before the event that follows it, and an event before Append returns. A
// [Store] is one pack that many saved runs share.
//
// Opening either form verifies every event. A payload is verified each time it
// is read, so damage to a pack shows only then, or in [Pack.Verify]. Damage is
// always a [refusal.Refusal]; trouble with the disk is an ordinary error.
//
// The package does not know which payloads an event names, nor whether the
// events make sense as a run. Any number of processes may read a saved run, but
// keeping a run's writers apart is the caller's job. The chain detects damage, not
// forgery: only a recording's digest, known from elsewhere, does that.
// docs/format.md specifies the files.
package journal
