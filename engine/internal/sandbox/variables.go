package sandbox

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
)

const (
	// listedNames and listedPrefixes are the variables that say who and where the user is, and how their tool chains are set up.
	listedNames = `PATH HOME USER LOGNAME SHELL TERM COLORTERM NO_COLOR FORCE_COLOR COLUMNS LINES LANG LANGUAGE TZ CI SOURCE_DATE_EPOCH
		XDG_CACHE_HOME XDG_CONFIG_HOME XDG_DATA_HOME XDG_STATE_HOME XDG_DATA_DIRS HTTP_PROXY HTTPS_PROXY ALL_PROXY NO_PROXY
		GIT_AUTHOR_NAME GIT_AUTHOR_EMAIL GIT_COMMITTER_NAME GIT_COMMITTER_EMAIL GIT_CONFIG_GLOBAL GIT_CONFIG_NOSYSTEM GIT_EXEC_PATH
		CC CXX AR LD FC CFLAGS CXXFLAGS CPPFLAGS LDFLAGS MAKEFLAGS C_INCLUDE_PATH CPLUS_INCLUDE_PATH SDKROOT DEVELOPER_DIR MACOSX_DEPLOYMENT_TARGET
		GO111MODULE GOAMD64 GOARCH GOARM GOBIN GOCACHE GODEBUG GOENV GOEXPERIMENT GOFLAGS GOINSECURE GOMAXPROCS GOMODCACHE GONOPROXY GONOSUMDB
		GOOS GOPATH GOPRIVATE GOPROXY GOSUMDB GOTELEMETRY GOTOOLCHAIN GOWORK NODE_OPTIONS NODE_ENV JAVA_OPTS JAVA_TOOL_OPTIONS MIX_ENV MIX_HOME HEX_HOME`
	listedPrefixes = `LC_ CGO_ CARGO_ RUST NPM_CONFIG_ YARN_ PNPM_ COREPACK_ BUN_ NVM_ FNM_ VOLTA_ NODENV_ PYTHON PIP_ UV_ POETRY_ PYENV_ CONDA_
		MAVEN_ GRADLE_ SDKMAN_ RUBY RBENV_ GEM_ BUNDLE_ COMPOSER_ DOTNET_ ASDF_ MISE_ CCACHE_ CMAKE_ PKG_CONFIG NIX_ GOENV_ PERL_`
)

// Lists reports whether a NAME=VALUE of the user's is one that confined commands get, if it holds no secret.
func Lists(variable string) bool {
	if urlLogin().MatchString(variable) { // A token can stand in the place of the user's name.
		return false
	}
	name, _, _ := strings.Cut(strings.ToUpper(variable), "=")
	return slices.Contains(strings.Fields(listedNames+" "+toolVariables), name) ||
		slices.ContainsFunc(strings.Fields(listedPrefixes), func(prefix string) bool { return strings.HasPrefix(name, prefix) }) && !loginLine().MatchString(variable)
}

// withoutUnlisted returns a file of settings without the variables that it sets and that are not on the list.
// Cargo and mise keep those in a table named env.
func withoutUnlisted(path, settings string) string {
	if path == systemEnvironment {
		return strings.Join(slices.DeleteFunc(slices.Collect(strings.Lines(settings)), func(line string) bool { return !Lists(line) }), "")
	}
	var tables map[string]any
	if toml.Unmarshal([]byte(settings), &tables) != nil || tables["env"] == nil {
		return settings
	}
	variables, _ := tables["env"].(map[string]any) // In any other form, none stays.
	maps.DeleteFunc(variables, func(name string, value any) bool { return !Lists(fmt.Sprint(name, "=", value)) })
	tables["env"] = variables
	kept, _ := toml.Marshal(tables) // It came from TOML.
	return string(kept)
}
