// Package work sums up what agents did in some turns: as one patch of their own changes, and as counts.
package work
