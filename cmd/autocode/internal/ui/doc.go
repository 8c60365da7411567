// Package ui prints what the engine returns, for people and as JSON. It reads no flag and decides nothing.
package ui
