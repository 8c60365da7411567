// Package config reads the user's and the project's config.toml, and layers
// them under a run's own settings.
//
// Only the user's file may define providers, since a provider is a command that
// AutoCode runs and a project may come from a stranger.
package config
