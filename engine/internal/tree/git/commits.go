package git

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/autocode/autocode/events"
)

// CommitsSince lists the commits that HEAD has gained since it was at one, which may be none, and that were
// made after a time. So a checkout or a pull of older work adds none. The oldest of at most 100 comes first.
func CommitsSince(ctx context.Context, dir string, was events.CommitID, since time.Time) (commits []events.Commit, err error) {
	head, err := Head(ctx, dir)
	if err != nil || head == was || head == "" {
		return nil, err
	}
	args := []string{"rev-list", "--reverse", "--max-count=100", "--no-commit-header", "--format=%H %s", fmt.Sprintf("--max-age=%d", since.Unix()), string(head)}
	if was != "" {
		args = append(args, "^"+string(was))
	}
	listed, err := output(unfiltered(ctx, dir, args...))
	for line := range strings.Lines(string(listed)) {
		id, subject, _ := strings.Cut(strings.TrimSuffix(line, "\n"), " ")
		commits = append(commits, events.Commit{ID: id, Subject: subject})
	}
	return commits, err
}
