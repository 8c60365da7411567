// Package rewind gives an agent a conversation that goes on from a point in a recorded session.
//
// It is the agent's own conversation, shortened, where the agent's descriptor knows a way and its log can be read.
// Otherwise a new one starts from a hand-over note, which is made from the journal. Package undo takes the files back.
package rewind
