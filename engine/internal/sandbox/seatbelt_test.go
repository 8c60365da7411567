package sandbox

import (
	"strings"
	"testing"
)

// This holds the text of the profile to the policy. It does not show that macOS enforces it.
func TestTheProfilePutsEachExceptionAfterItsRule(t *testing.T) {
	s := &site{
		Policy: Policy{Workspace: `/o/a"b`, Originals: []string{"/o"}, Allowed: []string{"/o/data"}, Confined: true, Reserved: ".autocode"},
		host:   &hostInfo{temporary: "/s/tmp", own: "/s/own", private: []string{"/h"}, tools: []string{"/h/.nvm"}, hidden: []string{"/h/.ssh"}},
	}
	rest := s.profile("/bin/autocode", false)
	if strings.Contains(rest, "*:*") || !strings.Contains(s.profile("/bin/autocode", true), `(remote ip "*:*")`) {
		t.Error("only the online profile may have the network")
	}
	const tls = `(allow mach-lookup (global-name "com.apple.SecurityServer"))`
	if strings.Contains(rest, tls) || !strings.Contains(s.profile("/opt/autocode", true), tls) {
		t.Error("only the online profile may reach the security server")
	}
	for _, want := range []string{
		`(deny file-write*)`,
		`(deny file-read* (subpath "/h"))`,
		`(deny file-read* file-write* (subpath "/o"))`,
		`(allow file-read* file-write* (subpath "/o/a\"b"))`,
		`(allow file-read* (subpath "/h/.nvm"))`,
		`(deny file-read* file-write* (subpath "/h/.ssh"))`,
		`(allow file-read* (subpath "/o/data"))`,
		`(deny file-read-data file-write* (subpath "/o/a\"b/.autocode"))`,
		`/T/(tmp\.|xcrun_db)`,
		`(allow file-read-metadata (literal "/h"))`,
		`(allow file-read-metadata (literal "/o"))`,
	} {
		var found bool
		if _, rest, found = strings.Cut(rest, want); !found {
			t.Fatalf("%s is missing or too early in\n%s", want, s.profile("/bin/autocode", false))
		}
	}
}
