package live

import "testing"

func TestAnOldGitIsNamed(t *testing.T) {
	for version, enough := range map[string]bool{"2.30.2": false, "1.99.0": false, "2.33.0": true, "2.39.3 (Apple Git-146)": true, "3.0.0": true} {
		if err := checkGitVersion("git version " + version); (err == nil) != enough {
			t.Errorf("%s: got %v", version, err)
		}
	}
}
