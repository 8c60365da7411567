package rundir

// SandboxPolicy says what a recording's commands may reach on this machine. Every path is absolute.
type SandboxPolicy struct {
	// Home is the workspace in which the recording was made, if this user made it and that is still there.
	Home string `json:"home,omitzero"`
	// Originals are the folders that the recording came from, or that hold the same project. The best known come first.
	Originals []string `json:"originals,omitempty"`
	// Allow, Sandbox and Network are the flags of those names.
	Allow   []string `json:"allow,omitempty"`
	Sandbox bool     `json:"sandbox,omitzero"`
	Network bool     `json:"network,omitzero"`
	// PassEnv names the variables that the sandbox lets through besides those on its list. The run's facts hold them.
	PassEnv []string `json:"-"`
	// Foreign says that this user did not make the recording.
	Foreign bool `json:"foreign,omitzero"`
	// Elsewhere has the originals absent, as they are on another person's machine.
	Elsewhere bool `json:"elsewhere,omitzero"`
	// NoDownloads keeps Go and Cargo from fetching for the checks, since the user wants no set-up at all.
	NoDownloads bool `json:"no_downloads,omitzero"`
	// Kind names what kept the commands in, and is empty if nothing did.
	Kind string `json:"kind,omitzero"`
}
