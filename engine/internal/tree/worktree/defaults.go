package worktree

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/autocode/autocode/engine/internal/agent"
	"github.com/autocode/autocode/engine/internal/host/text"
	"github.com/autocode/autocode/engine/internal/tree/ignore"
)

// Unless they are tracked or included, these are left out of every source.
const (
	localPatterns = `
__pycache__/
.aider.chat.history.md
.aider.input.history
`

	// credentialPatterns is matched in lower case. A key's name alone makes it a credential only if it is a well-known one.
	credentialPatterns = `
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
`
)

// These are left out in the same way, if the selection asks for it.
const (
	clutterPatterns   = ".DS_Store\n"
	installedPatterns = "node_modules/"
)

// Each agent adds its own patterns.
var (
	agentsLocal      = strings.Join(agent.AllPrivate(func(p agent.Private) []string { return p.Personal }), "\n")
	agentsCredential = strings.Join(agent.AllPrivate(func(p agent.Private) []string { return p.Logins }), "\n")
	agentsClutter    = strings.Join(agent.AllPrivate(func(p agent.Private) []string { return p.Worktrees }), "\n")
)

// installedMarkers are files that make the directory that holds them an installed environment.
var installedMarkers = []string{"pyvenv.cfg", "CACHEDIR.TAG"}

var (
	localFiles      = parseOnce(localPatterns + agentsLocal)
	credentialFiles = parseOnce(credentialPatterns + agentsCredential)
	tokenFiles      = parseOnce(tokenPatterns)
	keyFiles        = parseOnce(keyPatterns)
	clutterFiles    = parseOnce(clutterPatterns + agentsClutter)
	installedFiles  = parseOnce(installedPatterns)
)

func parseOnce(patterns string) func() ignore.List {
	return sync.OnceValue(func() ignore.List { return ignore.Parse(patterns) })
}

func (s *Selection) ignoresByDefault(path string, isDir bool) bool {
	return matches(localFiles(), path, isDir) ||
		s.SkipClutter && matches(clutterFiles(), path, isDir) ||
		s.SkipInstalled && matches(installedFiles(), path, isDir)
}

func isCredential(path string) bool {
	return matches(credentialFiles(), strings.ToLower(path), false)
}

// keyWindow is how much of a suspect file is searched. A key may follow a chain of certificates.
const keyWindow = 256 << 10

const keyPatterns = "id_*\n!id_*.*\n*_rsa\n*_ecdsa\n*_ed25519\n*.pem\n*.key\n*.p8\n*.ppk\n*.asc"

// mayHoldKey reports whether a name is one that private keys share with harmless files.
func mayHoldKey(name string) bool {
	return matches(keyFiles(), strings.ToLower(name), false)
}

// tokenPatterns name the settings of package managers and the like, which are source unless they hold a token.
const tokenPatterns = ".yarnrc.yml\n.bunfig.toml\nbunfig.toml\n.my.cnf\n**/.gem/credentials\n**/.config/gh/hosts.yml"

func (s *Selection) mayHoldToken(path string) bool {
	return s.SkipTokens && matches(tokenFiles(), path, false)
}

var privateKey = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`-----BEGIN [A-Z0-9 ]*PRIVATE KEY( BLOCK)?-----`)
})

func holdsPrivateKey(head []byte) bool {
	return privateKey().Match(head) || strings.HasPrefix(string(head), "PuTTY-User-Key-File-")
}

const (
	manifestName = "recording.json"
	maxManifest  = 64 << 10
)

func isRecordingFile(name string) bool {
	return slices.Contains([]string{manifestName, "events.jsonl", "payloads.pack"}, name)
}

// isManifest is lenient on purpose: a recording of a later version is no source either.
func isManifest(content string) bool {
	var manifest struct{ Kind string }
	return content != "" && json.Unmarshal(text.Decode([]byte(content)), &manifest) == nil && manifest.Kind == "autocode-recording"
}
