// Package git is every call that AutoCode makes to Git, and the little of Git's
// object format that it computes for itself.
//
// [Command] starts Git on one directory so that the repository's own settings
// run nothing. [PristineCommit] and [Authenticate] tie a source to a commit by
// recomputing tree ids from the recorded bytes, so no index, attribute or
// filter has a say. A [Viewer] notes what Git would show of a workspace, a
// [StandIn] shows a replay the same, and [Recover] searches for lost bytes.
//
// Nothing here writes to a user's repository. Git cannot be told to stop at a
// directory whose path holds a colon, so [Confine] cannot fence such a workspace.
package git
