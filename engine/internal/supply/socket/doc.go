// Package socket carries marks and hooks from an agent's processes to the dispatch that they run under.
package socket
