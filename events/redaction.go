package events

// Redaction says that a recording was made from another by taking things out or by naming a set-up. Its
// archived checks ran on other trees, or may have, so only fresh ones prove anything.
type Redaction struct {
	// From is the digest of the recording that it was made from.
	From Digest `json:"from"`
	// Secrets says that those were masked everywhere, and NoTranscripts that the transcripts are gone.
	Secrets       bool `json:"secrets,omitzero"`
	NoTranscripts bool `json:"no_transcripts,omitzero"`
	// Without holds the globs of the paths that were dropped.
	Without []string `json:"without,omitempty"`
	// Setup is the command that took the place of every recorded set-up.
	Setup string `json:"setup,omitzero" since:"3"`
}

// TookOut reports whether anything of the original is missing.
func (r Redaction) TookOut() bool { return r.Secrets || r.NoTranscripts || len(r.Without) > 0 }
