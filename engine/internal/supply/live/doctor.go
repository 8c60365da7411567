package live

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/autocode/autocode/engine/internal/agent/provider"
	"github.com/autocode/autocode/engine/internal/host/caller"
	"github.com/autocode/autocode/engine/internal/host/config"
	"github.com/autocode/autocode/engine/internal/host/fsutil"
	"github.com/autocode/autocode/engine/internal/tree/git"
	"github.com/autocode/autocode/events"
)

// Doctor reports what is installed, configured and usable for runs in a workspace. It calls no model.
func Doctor(ctx context.Context, workspace string, host caller.Host) (all []caller.Diagnosis) {
	note := func(subject, detail string, err error, ifNot caller.Health) {
		if err != nil {
			all = append(all, caller.Diagnosis{Subject: subject, Health: ifNot, Detail: err.Error()})
		} else {
			all = append(all, caller.Diagnosis{Subject: subject, Health: caller.Healthy, Detail: detail})
		}
	}
	_, err := fsutil.ExistingFolder(workspace)
	note("workspace", workspace, err, caller.Broken)
	version, err := git.Command(ctx, "/", "--version").Output()
	if err == nil {
		err = checkGitVersion(strings.TrimSpace(string(version)))
	}
	note("git", strings.TrimSpace(string(version)), err, caller.Broken)
	if err == nil && git.IsRepository(workspace) {
		_, err := git.ObjectFormat(ctx, workspace)
		note("repository", "Git can read it", git.ExplainDistrust(workspace, err), caller.Broken)
	}

	user, userErr := userConfig(host)
	project, projectErr := config.LoadProject(workspace)
	noteFile := func(subject string, file config.File, err error) {
		if err == nil && !file.Found {
			all = append(all, caller.Diagnosis{Subject: subject, Health: caller.Absent, Detail: cmp.Or(file.Path, "HOME is not set")})
		} else {
			note(subject, file.Path, err, caller.Broken)
		}
	}
	noteFile("user config", user, userErr)
	noteFile("project config", project, projectErr)

	builtin := slices.DeleteFunc(provider.Builtin(), func(name string) bool { return user.Providers[name] != nil })
	for _, name := range append(builtin, slices.Sorted(maps.Keys(user.Providers))...) {
		found, err := provider.Find(name, user.Providers)
		if err != nil && user.Providers[name] == nil {
			all = append(all, caller.Diagnosis{Subject: "provider " + name, Health: caller.Absent, Detail: "not on PATH"})
			continue
		}
		var version string
		if err == nil {
			version, err = found.Probe(ctx)
		}
		detail := strings.TrimSpace(found.Path() + " " + version)
		if tested := series(found.Tested()); err == nil && series(version) != tested {
			note("provider "+name, "", fmt.Errorf("%s; AutoCode is tested with %s.x, and another version may be driven or read wrongly", detail, tested), caller.Doubtful)
		} else {
			note("provider "+name, detail, err, caller.Broken)
		}
	}
	if userErr == nil && projectErr == nil {
		all = append(all, diagnoseRoles(user, project)...)
	}
	return all
}

// series returns the major and minor number of the first version in a text.
func series(text string) string { return regexp.MustCompile(`\d+\.\d+`).FindString(text) }

// The oldest Git that has all the options that AutoCode uses.
const gitMajor, gitMinor = 2, 33

func checkGitVersion(version string) error {
	var major, minor int
	if _, err := fmt.Sscanf(series(version), "%d.%d", &major, &minor); err != nil || cmp.Or(major-gitMajor, minor-gitMinor) < 0 {
		return fmt.Errorf("%s; AutoCode needs Git %d.%d or later, and with an older one turns list no commits", version, gitMajor, gitMinor)
	}
	return nil
}

// diagnoseRoles says who would serve each role of a run with no flags.
func diagnoseRoles(user, project config.File) (all []caller.Diagnosis) {
	launch, err := config.Resolve(user.Settings, project.Settings)
	if err != nil {
		return []caller.Diagnosis{{Subject: "roles", Health: caller.Broken, Detail: err.Error()}}
	}
	if err := chooseProvider(launch.Roles, user, caller.Observer{}); err != nil {
		return []caller.Diagnosis{{Subject: "roles", Health: caller.Absent, Detail: fmt.Sprintf("%v. A replay needs none", err)}}
	}
	for _, role := range events.Roles() {
		diagnosis := caller.Diagnosis{Subject: "role " + string(role), Health: caller.Healthy, Detail: launch.Roles[role].String()}
		if _, err := findProvider(launch.Roles[role].Provider, user); err != nil {
			diagnosis.Health, diagnosis.Detail = caller.Broken, err.Error()
		}
		all = append(all, diagnosis)
	}
	return all
}
