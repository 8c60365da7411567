// Package hooks puts AutoCode's hooks and skill into each agent's settings, checks them, and takes them out again.
//
// The settings are the user's. Their other keys, comments, layout, line ends,
// mode and symbolic links stay as they are, and a file that cannot be parsed is
// never written. Package agent says where the hooks go, and reads what they send.
package hooks
