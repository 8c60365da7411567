package config

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/dustin/go-humanize"

	"github.com/autocode/autocode/events"
)

// The limits of sessions, in bytes, where no file sets them.
const (
	defaultMaxHistory = 2 << 30
	defaultMaxFile    = 64 << 20
)

// Sessions is what the user's and the project's files say of the sessions in a workspace.
type Sessions struct {
	// Policy has no checks and no set-up, since a session gets those only when a person asks for a round.
	Policy events.Policy
	// Checks and Setup are the defaults for such a round.
	Checks []string
	Setup  *string
	// MaxHistory is the size past which a repository's oldest sessions go.
	MaxHistory int64
	// KeepIgnored says that small ignored files get a safety copy, and Keep has globs of more of them.
	KeepIgnored bool
	Keep        []string
}

// LoadSessions reads both files.
func LoadSessions(getenv func(string) string, workspace string) (Sessions, error) {
	user, userErr := LoadUser(getenv)
	project, projectErr := LoadProject(workspace)
	if err := errors.Join(userErr, projectErr); err != nil {
		return Sessions{}, err
	}
	return sessionsOf(user, project)
}

// DefaultSessions is what holds where neither file says anything.
func DefaultSessions() Sessions {
	defaults, _ := sessionsOf(File{}, File{}) // The defaults are valid.
	return defaults
}

func sessionsOf(user, project File) (Sessions, error) {
	launch, err := Resolve(user.Settings, project.Settings)
	task := launch.Policy
	return Sessions{
		Policy: events.Policy{
			MaxBuilds: task.MaxBuilds, MaxPlanReviews: task.MaxPlanReviews, Timeout: task.Timeout, CheckTimeout: task.CheckTimeout,
			Include: task.Include, Exclude: task.Exclude, MaxFile: min(cmp.Or(project.MaxFile, user.MaxFile, defaultMaxFile), events.MaxFileSize),
		},
		Checks: task.Checks, Setup: cmp.Or(project.Settings.Setup, user.Settings.Setup),
		MaxHistory:  cmp.Or(project.MaxHistory, user.MaxHistory, defaultMaxHistory),
		KeepIgnored: *cmp.Or(project.KeepIgnored, user.KeepIgnored, new(true)), Keep: slices.Concat(user.Keep, project.Keep),
	}, err
}

// size takes a number of bytes, or text with a unit.
func size(field *int64) setter {
	return func(value any) error {
		bytes, err := humanize.ParseBytes(fmt.Sprint(value))
		if err != nil || bytes == 0 || bytes > math.MaxInt64 {
			return fmt.Errorf(`it must be a size such as "64MiB" or "2GB", not %s`, spelt(value))
		}
		*field = int64(bytes)
		return nil
	}
}
