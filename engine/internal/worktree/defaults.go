package worktree

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"

	"github.com/autocode/autocode/engine/internal/ignore"
)

// Unless they are tracked or included, these are left out of every source.
var (
	localFiles = ignore.Parse(`
__pycache__/
CLAUDE.local.md
**/.claude/settings.local.json
.aider.chat.history.md
.aider.input.history
`)

	// credentialFiles is matched in lower case. A key's name alone makes it a credential only if it is a well-known one.
	credentialFiles = ignore.Parse(`
.env
.env.*
.envrc
.dev.vars
!.env*.example
!.env*.sample
!.env*.template
!.env*.dist
!.env*.defaults
.netrc
_netrc
.git-credentials
.npmrc
.pypirc
.pgpass
.vault-token
.claude.json
id_rsa
id_dsa
id_ecdsa
id_ecdsa_sk
id_ed25519
id_ed25519_sk
**/.aws/credentials
**/.cargo/credentials.toml
**/.docker/config.json
**/.kube/config
**/.claude/.credentials.json
**/.codex/auth.json
**/.gemini/oauth_creds.json
**/.opencode/auth.json
**/.local/share/opencode/auth.json
`)
)

func ignoredByDefault(path string, isDir bool) bool {
	matched, _ := localFiles.Match(path, isDir)
	return matched
}

func isCredential(path string) bool {
	matched, _ := credentialFiles.Match(strings.ToLower(path), false)
	return matched
}

// keyWindow is how much of a suspect file is searched. A key may follow a chain of certificates.
const keyWindow = 256 << 10

var keyFiles = ignore.Parse("id_*\n!id_*.*\n*_rsa\n*_ecdsa\n*_ed25519\n*.pem\n*.key\n*.p8\n*.ppk\n*.asc")

// mayHoldKey reports whether a name is one that private keys share with harmless files.
func mayHoldKey(name string) bool {
	matched, _ := keyFiles.Match(strings.ToLower(name), false)
	return matched
}

var privateKey = regexp.MustCompile(`-----BEGIN [A-Z0-9 ]*PRIVATE KEY( BLOCK)?-----`)

func holdsPrivateKey(head []byte) bool {
	return privateKey.Match(head) || strings.HasPrefix(string(head), "PuTTY-User-Key-File-")
}

const (
	manifestName = "recording.json"
	maxManifest  = 64 << 10
)

func isRecordingFile(name string) bool {
	return slices.Contains([]string{manifestName, "events.jsonl", "payloads.pack"}, name)
}

// isManifest is lenient on purpose: a recording of a later version is no source either.
func isManifest(text string) bool {
	var manifest struct{ Kind string }
	return json.Unmarshal([]byte(strings.TrimPrefix(text, "\ufeff")), &manifest) == nil && manifest.Kind == "autocode-recording"
}
