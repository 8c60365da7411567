// Package worktree moves file trees between a directory on disk and a store of payloads.
//
// A [Worktree] captures its selected files as a source, compares them with
// one, and applies changes to them. Package source reads what was stored.
//
// Examining a workspace has three passes. The scan lists directories, selects
// paths and stats them, so that a limit is met before any file is read. Then the
// files whose status changed are read. Last, the digests are folded upwards.
// What each pass learns is kept in memory for the next examination, and
// [Worktree.SaveCache] keeps it for the next process. A warm examination lists
// no directory whose status is unchanged, matches no pattern again and starts no
// Git. What remains is one stat for each selected file.
//
// Every access goes from a directory's descriptor to one name in it and follows
// no link. That is stricter than [os.Root], which follows links that stay inside.
//
// Caveats:
//   - A file is taken as unchanged while its inode, size, mode, modification time
//     and change time are. That misses writes through a memory mapping that is
//     still open, and can miss others if the file system's clock is not ours.
//   - A capture is no snapshot. Beside a writer, each file is as it was at some moment.
//   - Apply is not atomic, and expects no other writer while it runs.
//   - Apply may date files ahead of the clock: by one second each time that a path
//     gets other bytes of a size that it had in the same second.
package worktree
