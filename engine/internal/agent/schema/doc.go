// Package schema holds the JSON Schema of each stage's report.
//
// The schemas keep to what strict structured output accepts: every key is
// required, no other is allowed, and a null is a branch of anyOf. They give
// only the shape. Rules that span values, such as distinct ids, belong to
// [events.Report].
package schema
