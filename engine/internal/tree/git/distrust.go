package git

import (
	"fmt"
	"strings"

	"github.com/autocode/autocode/engine/internal/host/shell"
)

// ExplainDistrust puts advice in place of Git's refusal to read a repository that is another user's, as in many containers.
func ExplainDistrust(dir string, err error) error {
	if err == nil || !strings.Contains(err.Error(), "safe.directory") {
		return err
	}
	return fmt.Errorf("%s belongs to another user, so Git will not read it and nothing can be recorded. If you trust it:\n  %s",
		dir, shell.Join([]string{"git", "config", "--global", "--add", "safe.directory", dir}))
}
