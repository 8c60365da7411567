package sandbox

import (
	"cmp"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
)

// profile returns the site's sandbox in the language of sandbox-exec, in which a later rule overrides an earlier one.
// It is built on every system, so that its tests run on Linux. Program is the supervisor's file.
func (s *site) profile(program string, online bool) string {
	var text strings.Builder
	rule := func(verdict, filter, path string) {
		fmt.Fprintf(&text, "(%s (%s %s))\n", verdict, filter, quoted(path))
	}
	text.WriteString("(version 1)\n(allow default)\n")
	hidden := slices.Concat(s.Originals, s.Hidden)
	if s.Confined {
		hidden = slices.Concat(hidden, s.host.hidden, slices.Sorted(maps.Keys(s.host.replaced)))
		text.WriteString(confinedProfile)
		if online {
			text.WriteString(onlineProfile)
		}
	}
	// Each path's rule comes after those of the folders that it lies in.
	verdicts := map[string]string{}
	var shown, closed []string
	if s.Confined {
		closed = s.host.outOfView()
		shown = slices.Concat(s.host.shown(), slices.Sorted(maps.Keys(s.host.links)))
	}
	for _, path := range closed {
		verdicts[path] = "deny file-read*"
	}
	for _, path := range shown {
		verdicts[path] = "allow file-read*"
	}
	for _, path := range hidden {
		verdicts[path] = "deny file-read* file-write*"
	}
	for _, path := range append(slices.Clone(s.Allowed), program) {
		if verdicts[path] = "allow file-read* file-write*"; s.Confined {
			verdicts[path] = "allow file-read*"
		}
	}
	own := []string{s.Workspace}
	if s.Confined {
		own = append(own, s.host.temporary, s.host.own)
	}
	for _, path := range own {
		verdicts[path] = "allow file-read* file-write*"
	}
	if s.Confined && s.Reserved != "" {
		verdicts[filepath.Join(s.Workspace, s.Reserved)] = "deny file-read-data file-write*"
	}
	byDepth := func(a, b string) int { return cmp.Or(cmp.Compare(len(a), len(b)), cmp.Compare(a, b)) }
	for _, path := range slices.SortedFunc(maps.Keys(verdicts), byDepth) {
		rule(verdicts[path], "subpath", path)
	}
	if s.Confined {
		text.WriteString(mktempProfile)
		for _, path := range slices.Concat(own, s.Allowed) {
			rule("allow network-bind network-inbound network-outbound", "subpath", path)
		}
	}
	// A path is resolved through the folders above it, hidden or not.
	above := map[string]bool{}
	for _, path := range slices.Concat(own, s.Allowed, shown, []string{program}) {
		for parent := filepath.Dir(path); WithinAny(parent, slices.Concat(hidden, closed)) && parent != "/"; parent = filepath.Dir(parent) {
			above[parent] = true
		}
	}
	for _, parent := range slices.Sorted(maps.Keys(above)) {
		rule("allow file-read-metadata", "literal", parent)
	}
	return text.String()
}

func quoted(path string) string {
	return `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(path) + `"`
}

const (
	confinedProfile = `(deny file-write*)
(allow file-write* (literal "/dev/null" "/dev/zero" "/dev/tty" "/dev/ptmx" "/dev/dtracehelper") (subpath "/dev/fd") (regex #"^/dev/ttys[0-9]+$"))
(deny appleevent-send lsopen job-creation user-preference-write)
(deny mach-lookup (global-name "com.apple.SecurityServer" "com.apple.securityd.xpc" "com.apple.pasteboard.1"))
(deny network*)
(allow network-bind network-inbound (local ip "localhost:*"))
(allow network-outbound (remote ip "localhost:*"))
`
	// TLS needs the security server to judge a certificate.
	onlineProfile = `(allow network-bind network-inbound (local ip "*:*"))
(allow network-outbound (remote ip "*:*") (literal "/private/var/run/mDNSResponder"))
(allow mach-lookup (global-name "com.apple.SecurityServer"))
`
	// mktemp and xcrun ignore TMPDIR, and use the user's own temporary folder.
	mktempProfile = `(allow file-read* file-write* (regex #"^/private/var/folders/[^/]+/[^/]+/T/(tmp\.|xcrun_db)"))
`
)
