package main

import (
	"context"
	"errors"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"github.com/autocode/autocode/engine"
)

// parsedFlag declares a flag whose value goes through parse, and then to set.
func parsedFlag[T any](flags *pflag.FlagSet, name, usage string, parse func(string) (T, error), set func(T)) {
	flags.Func(name, usage, func(text string) error {
		value, err := parse(text)
		if err == nil {
			set(value)
		}
		return err
	})
}

// storeIn and appendTo are the usual ways to set a value that [parsedFlag] has read.
func storeIn[T any](field *T) func(T)   { return func(value T) { *field = value } }
func appendTo[T any](list *[]T) func(T) { return func(value T) { *list = append(*list, value) } }

// optionalText reads a flag whose empty value differs from its absence.
func optionalText(text string) (*string, error) { return &text, nil }

func nonBlank(text string) (string, error) {
	if strings.TrimSpace(text) == "" {
		return "", errors.New("it is empty")
	}
	return text, nil
}

func parseAtLeast(least int) func(string) (int, error) {
	return func(text string) (int, error) {
		number, err := strconv.Atoi(text)
		if err != nil || number < least {
			return 0, errors.New("it must be a whole number from " + strconv.Itoa(least))
		}
		return number, nil
	}
}

func parseDuration(text string) (time.Duration, error) {
	length, err := parseAge(text)
	if err == nil && length == 0 {
		return 0, errors.New("it must be longer than zero")
	}
	return length, err
}

// parseAge also knows days, which come first, as in 30d and 1d12h.
func parseAge(text string) (time.Duration, error) {
	days, rest, hasDays := strings.Cut(text, "d")
	if !hasDays {
		days, rest = "0", text
	} else if rest == "" {
		rest = "0"
	}
	const day = 24 * time.Hour
	count, daysErr := strconv.ParseFloat(days, 64)
	length, err := time.ParseDuration(rest)
	if daysErr != nil || err != nil || strings.Trim(days, "0123456789.") != "" || length < 0 || count*float64(day)+float64(length) >= math.MaxInt64 {
		return 0, errors.New("it must be a duration such as 90s, 15m, 1h, 30d or 1d12h")
	}
	return time.Duration(count*float64(day)) + length, nil
}

const workspaceUsage = "the project's `DIR` (default: the nearest folder upwards with a .autocode or .git)"

func workspaceFlag(flags *pflag.FlagSet) *string {
	return flags.String("workspace", "", workspaceUsage)
}

// findWorkspace returns the folder that --workspace names, or else looks for one upwards from here.
func findWorkspace(flag string) (string, error) {
	if flag != "" {
		return flag, nil
	}
	return engine.FindWorkspace(".", engine.Host{})
}

// runFlags say which run a command is about.
type runFlags struct{ dir, workspace *string }

func declareRun(flags *pflag.FlagSet) runFlags {
	return runFlags{flags.String("run-dir", "", "the run's `DIR` or name (default: the workspace's newest run)"), workspaceFlag(flags)}
}

// open opens the run that --run-dir names, or else the workspace's newest.
func (f runFlags) open(ctx context.Context, host engine.Host) (*engine.TaskRun, error) {
	dir := *f.dir
	if dir == "" {
		workspace, err := findWorkspace(*f.workspace)
		if err != nil {
			return nil, err
		}
		if dir, err = engine.NewestRun(ctx, workspace, host); err != nil {
			return nil, err
		}
	} else if found, err := findSource(ctx, dir, *f.workspace); err == nil {
		dir = found
	}
	return engine.Open(dir, host)
}

// routeFlags say who does the work.
type routeFlags struct {
	provider, model string
	roles           []engine.RoleChange
}

func declareRoutes(flags *pflag.FlagSet) *routeFlags {
	f := &routeFlags{}
	flags.StringVar(&f.provider, "provider", "", "the `NAME` of every role's agent: "+strings.Join(engine.BuiltinProviders(), ", ")+" or one of yours")
	flags.StringVar(&f.model, "model", "", "the `NAME` of every role's model")
	parsedFlag(flags, "role", "set `ROLE.KEY=VALUE`; the roles are recognizer, planner, plan_reviewer, builder and reviewer, "+
		"and the keys provider, model, effort and light_effort", engine.ParseRoleChange, appendTo(&f.roles))
	return f
}

func (f *routeFlags) changes() []engine.RoleChange {
	return append(engine.EveryRole(f.provider, f.model), f.roles...)
}

// supplyFlags give a recording's checks what did not travel with it.
type supplyFlags struct {
	engine.Supplies
	yes bool
}

func declareSupplies(flags *pflag.FlagSet) *supplyFlags {
	f := &supplyFlags{}
	parsedFlag(flags, "setup", "run `CMD` before each round of checks, in place of the recorded set-up", optionalText, storeIn(&f.Setup))
	parsedFlag(flags, "copy-in", "copy `FILE=PATH` into the workspace, such as a .env that checks need", parseCopy, appendTo(&f.CopyIn))
	parsedFlag(flags, "pass-env", "keep the variable `NAME` in the checks' environment, secret or not", nonBlank, appendTo(&f.PassEnv))
	parsedFlag(flags, "allow", "let checks use `PATH`, though it is in the original or outside the sandbox", nonBlank, appendTo(&f.Allow))
	exclusiveFlag(flags, "sandbox", "run your own recording's code in the sandbox too", &f.Sandbox, &f.NoSandbox)
	exclusiveFlag(flags, "no-sandbox", "run the recording's code with no sandbox, though you did not make it", &f.NoSandbox, &f.Sandbox)
	flags.BoolVar(&f.Network, "network", false, "give checks the network in the sandbox, where only the set-up has it")
	flags.BoolVarP(&f.yes, "yes", "y", false, "run the recording's commands without asking")
	return f
}

// exclusiveFlag declares one of the two switches for the sandbox.
func exclusiveFlag(flags *pflag.FlagSet, name, usage string, own, other *bool) {
	flags.BoolFunc(name, usage, func(text string) (err error) {
		if *own, err = strconv.ParseBool(text); *own && *other {
			return errors.New("--sandbox and --no-sandbox contradict each other")
		}
		return err
	})
}

// supplyArguments are the flags that give another command the same supplies.
func supplyArguments(supplies engine.Supplies) (words []string) {
	if supplies.Setup != nil {
		words = append(words, "--setup", *supplies.Setup)
	}
	for _, path := range supplies.Allow {
		words = append(words, "--allow", path)
	}
	if supplies.Sandbox {
		words = append(words, "--sandbox")
	}
	if supplies.NoSandbox {
		words = append(words, "--no-sandbox")
	}
	if supplies.Network {
		words = append(words, "--network")
	}
	for _, copied := range supplies.CopyIn {
		words = append(words, "--copy-in", copied.File+"="+copied.Path)
	}
	for _, name := range supplies.PassEnv {
		words = append(words, "--pass-env", name)
	}
	return words
}

func parseCopy(text string) (engine.Copy, error) {
	at := strings.LastIndex(text, "=")
	if at < 1 || at == len(text)-1 {
		return engine.Copy{}, errors.New("it must be FILE=PATH, such as ../project/.env=.env")
	}
	return engine.Copy{File: text[:at], Path: text[at+1:]}, nil
}

// required is the usage error for the first of the flags that was not given.
func required(flags *pflag.FlagSet, names ...string) error {
	for _, name := range names {
		if flags.Lookup(name).Value.String() == "" {
			return usagef("%s needs --%s", flags.Name(), name)
		}
	}
	return nil
}
