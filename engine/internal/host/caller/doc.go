// Package caller holds what the calling program lends to the engine: its
// environment, its own providers, and an observer to tell of progress.
package caller
