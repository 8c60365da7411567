// Package delta spells one payload in terms of another, its base.
//
// A delta only ever moves forward in its base. So making and applying one both
// stream, a chain of them costs one pass over its first version, and none
// expands to more than its base and itself together. The price is that text
// which was moved is stored again.
//
// Nothing here checks a digest; whoever applies a delta owes that.
package delta
