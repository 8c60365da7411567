// Package sourcetest gives tests a store of payloads in memory, and builds trees in it.
package sourcetest
