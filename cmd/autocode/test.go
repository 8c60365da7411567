package main

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"strconv"
	"strings"

	"github.com/spf13/pflag"

	"github.com/autocode/autocode/cmd/autocode/internal/term"
	"github.com/autocode/autocode/cmd/autocode/internal/ui"
	"github.com/autocode/autocode/engine"
	"github.com/autocode/autocode/refusal"
)

func testCommand() command {
	return command{
		name: "test", args: "PATH...", least: 1, most: -1,
		summary: "Replay every recording below the paths",
		details: "It tests the recorded source under today's toolchain and controller. It exits 3\n" +
			"if a recording is refused, and 1 if there is none.",
		example: "autocode test recordings --junit report.xml --shard 1/4 --yes",
		replays: true,
		declare: func(flags *pflag.FlagSet) action {
			suite := engine.Suite{Jobs: runtime.GOMAXPROCS(0)}
			junit := flags.String("junit", "", "write a JUnit report to `FILE`")
			parsedFlag(flags, "jobs", "replay `N` at once (default: the number of CPUs)", parseAtLeast(1), storeIn(&suite.Jobs))
			flags.Func("shard", "replay only part `I/N`; I counts from 1", func(text string) error {
				shard, shards, _ := strings.Cut(text, "/")
				suite.Shard, _ = strconv.Atoi(shard)
				if suite.Shards, _ = strconv.Atoi(shards); suite.Shard < 1 || suite.Shard > suite.Shards {
					return errors.New("it must be I/N, with I from 1 to N")
				}
				return nil
			})
			flags.BoolVar(&suite.RecordedChecks, "recorded-checks", false, "simulate: run nothing, and so test only the controller")
			flags.BoolVar(&suite.FinalChecks, "final-checks", false, finalChecksUsage)
			supplies := declareSupplies(flags)
			return func(ctx context.Context, a *app, args []string) error {
				if suite.RecordedChecks && suite.FinalChecks {
					return errNoFinalChecks
				}
				suite.Paths, suite.Supplies, suite.Confirm = args, supplies.Supplies, a.confirm(ctx, supplies.yes)
				suite.Tested = func(result engine.TestResult) { ui.PrintTest(a.progressOut(), result) }
				results, err := engine.Test(ctx, suite, a.host(engine.Observer{}))
				if err != nil {
					return err
				}
				return a.concludeTests(results, *junit, suite.RecordedChecks)
			}
		},
	}
}

type testJSON struct {
	Path    string           `json:"path"`
	OK      bool             `json:"ok"`
	Seconds float64          `json:"seconds"`
	View    *engine.View     `json:"view,omitempty"`
	Refusal *ui.CodedRefusal `json:"refusal,omitempty"`
	Error   string           `json:"error,omitempty"`
}

// concludeTests prints the totals and writes the JUnit report. A refusal decides the exit status before any other error does.
func (a *app) concludeTests(results []engine.TestResult, junit string, simulated bool) error {
	all := []testJSON{}
	var refusals, failures []error
	for _, result := range results {
		each := testJSON{Path: result.Path, OK: result.Err == nil, Seconds: result.Duration.Seconds(), Refusal: ui.RefusalJSON(refusal.As(result.Err))}
		if result.View.Status != "" {
			each.View = &result.View
		}
		if each.Refusal != nil {
			refusals = append(refusals, result.Err)
		} else if result.Err != nil {
			each.Error, failures = result.Err.Error(), append(failures, result.Err)
		}
		all = append(all, each)
	}
	passed := len(results) - len(refusals) - len(failures)
	a.answer(struct {
		Passed    int        `json:"passed"`
		Refused   int        `json:"refused"`
		Errors    int        `json:"errors"`
		Simulated bool       `json:"simulated"`
		Results   []testJSON `json:"results"`
	}{passed, len(refusals), len(failures), simulated, all}, func(out *term.Stream) {
		out.Printf("%d reproduced, %d refused, %s\n", passed, len(refusals), ui.Plural(len(failures), "error"))
		if simulated {
			out.Printf("These were simulations: no check ran.\n")
		}
	})
	if junit != "" {
		if err := ui.WriteJUnit(junit, results, simulated); err != nil && passed == len(results) {
			return fmt.Errorf("write the JUnit report: %w", err)
		} else if err != nil {
			a.warn("write the JUnit report: " + err.Error()) // The exit status is for the recordings that did not pass.
		}
	}
	switch {
	case passed == len(results):
		return nil
	case a.json:
		return append(refusals, failures...)[0]
	case len(refusals) > 0:
		return exitRefused
	}
	return exitError
}
