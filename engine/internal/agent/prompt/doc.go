// Package prompt writes what an agent is told for a stage, from embedded templates.
//
// Every prompt stands on its own, because a session may be lost or, in a fork,
// never have been here. Prompts are journalled for people and never compared, so
// they can change between releases.
package prompt
