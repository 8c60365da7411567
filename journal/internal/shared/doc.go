// Package shared is the pack of a store: a file that many short-lived processes read and add to at once.
//
// Opening one costs the same whatever its size. A sorted index finds the blocks
// of all but a short tail, which is scanned. The index is only a cache: without
// it, the tail is the whole file. Readers take no lock.
//
// The pack's preamble says how far the file has been synced. Before that point,
// a bad block is damage, and is passed over. From there on it is what a kill or
// a power loss left, so it ends the pack, and the next writer cuts it off.
package shared
