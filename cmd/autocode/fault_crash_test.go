//go:build faults && linux && amd64

package main

import (
	"encoding/json"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/autocode/autocode/cmd/autocode/internal/faults"
)

var (
	crashStride = flag.Int("stride", 11, "inject a fault at every `N`th write; 1 is all of them")
	crashOffset = flag.Int("offset", 0, "shift the writes that the stride picks by `N`")
	crashKills  = flag.Int("kills", 24, "how many times to kill at a random moment")
)

var faultKinds = []faults.Kind{faults.Kill, faults.NoSpace, faults.FullDisk, faults.BadSync, faults.PowerLoss}

// A crashJob is a command to break, and the way to go on afterwards.
type crashJob struct {
	name string
	// prepare sets a new rig up, and returns the command.
	prepare func(r *faultRig) []string
	// status is the exit status when nothing goes wrong.
	status int
	// run is the run that the command advances. An export has none.
	run string
}

// A crashSuite holds the jobs and what they lead to when nothing goes wrong.
type crashSuite struct {
	jobs   []crashJob
	clean  *faultRig
	source map[string]string
}

func newCrashSuite(t *testing.T) crashSuite {
	clean, unstarted := recordedRig(t), newFaultRig(t)
	unstarted.commitProject()
	approve := func(r *faultRig) []string {
		r.take(unstarted, "project")
		var answer struct{ View faultView }
		r.must(json.Unmarshal([]byte(r.expect(4, append(faultStart, "--json")...).stdout), &answer))
		return []string{"approve", "--run-dir", faultRun, "--token", answer.View.Needs.Token}
	}
	from := func(origin *faultRig, folder string, args ...string) func(*faultRig) []string {
		return func(r *faultRig) []string {
			r.take(origin, folder)
			return args
		}
	}
	return crashSuite{clean: clean, source: clean.source("project"), jobs: []crashJob{
		{"run", from(unstarted, "project", faultStart...), 4, faultRun},
		{"approve", approve, 0, faultRun},
		{"export", from(clean, "project", faultExport...), 0, ""},
		{"replay", from(clean, "recording", faultReplay...), 0, faultReplica},
		{"fork", from(clean, "recording", "fork", "recording", "--into", faultReplica, "--before", "build#1.2", "--role", "builder.effort=max"), 0, faultReplica},
	}}
}

// TestAFaultAtAnyWrite kills each job, fills its disk, and fails its syncs, at each call that changes a file.
func TestAFaultAtAnyWrite(t *testing.T) {
	suite := newCrashSuite(t)
	for _, job := range suite.jobs {
		r := newFaultRig(t)
		o, whole := r.traced(job.prepare(r), faults.Fault{})
		if o.status != job.status || job.run != "" && len(printedEvents(o.stdout)) == 0 {
			t.Fatalf("with no fault: %s", o)
		}
		for n, kind := range faultKinds {
			if kind == faults.PowerLoss && job.run != faultRun {
				continue // A replay's workspace and an export can be made again.
			}
			calls := slices.DeleteFunc(slices.Clone(whole.Calls), func(call faults.Call) bool { return !kind.Hits(call) })
			if len(calls) == 0 {
				t.Fatalf("the tracer saw no call of %s that %s can hit", job.name, kind)
			}
			t.Logf("%s has %d calls for %s", job.name, len(calls), kind)
			for at := 1 + (n+*crashOffset)%*crashStride; at <= len(calls); at += *crashStride {
				t.Run(fmt.Sprintf("%s/%s/%d", job.name, kind, at), func(t *testing.T) {
					t.Parallel()
					suite.inject(newFaultRig(t), job, faults.Fault{Kind: kind, At: at})
				})
			}
		}
	}
}

func (s crashSuite) inject(r *faultRig, job crashJob, fault faults.Fault) {
	o, result := r.traced(job.prepare(r), fault)
	if result.Struck == nil {
		r.Skip("this time the command made fewer calls") // Tool steps race the agent.
	}
	r.Logf("struck %s", *result.Struck)
	cause := "no space left on device"
	if fault.Kind == faults.BadSync {
		cause = "input/output error"
	}
	switch {
	case fault.Kind == faults.Kill || fault.Kind == faults.PowerLoss:
	case o.status == job.status && fault.Kind != faults.BadSync: // It did without the call, and the result is judged below.
	case o.status == 4 && strings.Contains(o.stdout, cause): // The agent could not be started, and the run is paused.
	case o.status != 1 || !strings.Contains(o.stderr, cause) || faultPanic.MatchString(o.stderr):
		r.Errorf("want exit 1 and %q: %s", cause, o)
	}
	s.recover(r, job, o)
}

// TestAKillAtARandomMoment also strikes between writes, and while an agent, a check or Git is running.
func TestAKillAtARandomMoment(t *testing.T) {
	suite := newCrashSuite(t)
	for seed := range *crashKills {
		job := suite.jobs[seed%len(suite.jobs)]
		t.Run(fmt.Sprint(job.name, "/", seed), func(t *testing.T) {
			t.Parallel()
			random := rand.New(rand.NewPCG(uint64(seed), 0))
			// A command that ends before its kill says how long it takes.
			for span := time.Second; ; {
				r := newFaultRig(t)
				cmd, outcome := r.logged(job.prepare(r))
				r.must(cmd.Start())
				began := time.Now()
				timer := time.AfterFunc(time.Duration(random.Float64()*float64(span)), func() { _ = cmd.Process.Kill() })
				_ = cmd.Wait() // The status says how it ended.
				timer.Stop()
				o := outcome(cmd.ProcessState.ExitCode())
				if span = time.Since(began); o.status < 0 {
					suite.recover(r, job, o)
					return
				} else if o.status != job.status {
					t.Fatalf("with no fault: %s", o)
				}
			}
		})
	}
}

// logged returns a command whose output goes to files outside the rig, and the way to read them.
func (r *faultRig) logged(args []string) (*exec.Cmd, func(status int) faultOutcome) {
	dir := r.TempDir()
	create := func(name string) *os.File {
		file, err := os.Create(filepath.Join(dir, name))
		r.must(err)
		r.Cleanup(func() { file.Close() })
		return file
	}
	read := func(name string) string {
		text, err := os.ReadFile(filepath.Join(dir, name))
		r.must(err)
		return string(text)
	}
	cmd := r.command("autocode", args...)
	cmd.Stdout, cmd.Stderr = create("stdout"), create("stderr")
	return cmd, func(status int) faultOutcome { return faultOutcome{args, status, read("stdout"), read("stderr")} }
}

func (r *faultRig) traced(args []string, fault faults.Fault) (faultOutcome, faults.Result) {
	cmd, outcome := r.logged(args)
	result, err := faults.Run(cmd, r.root, fault)
	r.must(err)
	return outcome(result.Status), result
}

var crashEventLine = regexp.MustCompile(`(?m)^ +(\d+)(?: +[\d:]+)?(  [a-z]+\.[a-z]+ .{0,40})`)

// printedEvents returns the events in a command's output or a log, without the log's times and the ends of long lines.
func printedEvents(output string) (printed []string) {
	for _, line := range crashEventLine.FindAllStringSubmatch(output, -1) {
		printed = append(printed, line[1]+line[2])
	}
	return printed
}

// recover does what a user would after the command broke, and requires the result of a command that did not.
func (s crashSuite) recover(r *faultRig, job crashJob, broken faultOutcome) {
	r.Logf("after %s", broken)
	if job.run == "" {
		s.recoverExport(r, broken)
		return
	}
	workspace, _, _ := strings.Cut(job.run, "/")
	log := r.try("", "journal", "log", job.run)
	kept := printedEvents(log.stdout)
	for _, acknowledged := range printedEvents(broken.stdout) {
		if !slices.Contains(kept, acknowledged) {
			r.Fatalf("the event %q was printed, and is lost: %s", acknowledged, log)
		}
	}
	switch {
	case log.status == 0 && len(kept) == 0:
		r.Fatalf("the log has no line that reads as an event: %s", log)
	case log.status != 0 && job.name == "approve":
		r.Fatalf("the run no longer opens: %s", log)
	case log.status != 0:
		if broken.status < 0 && job.run == faultReplica {
			r.must(os.RemoveAll(r.path(workspace))) // A replay never takes a destination that exists.
		}
		r.expect(job.status, broken.args...)
	}
	r.finish(job.run)
	r.expectSource(workspace, s.source)
	// Replaying a saved run verifies and exports it first.
	r.expect(0, "replay", job.run, "--into", "proof/.autocode/runs/proof")
	r.expectSource("proof", s.source)
	switch job.name {
	case "replay":
		r.expect(0, "compare", "recording", job.run)
	case "fork":
		if log := r.expect(0, "journal", "log", job.run); !strings.Contains(log.stdout, "build#1 on scripted max") {
			r.Fatalf("the fork lost its new route: %s", log)
		}
	}
}

func (s crashSuite) recoverExport(r *faultRig, broken faultOutcome) {
	if _, err := os.Stat(r.path("recording/recording.json")); err != nil {
		if o := r.try("", faultReplay...); o.status == 0 {
			r.Fatalf("half an export was replayed: %s", o)
		}
		if broken.status < 0 {
			r.must(os.RemoveAll(r.path("recording"))) // An export never overwrites, and only a kill may leave something.
		}
		r.expect(0, faultExport...)
	} else if broken.status > 0 {
		r.Fatal("an export that failed left a manifest")
	}
	r.expectSource("recording", s.clean.source("recording"))
	r.expectSource(faultRun, s.clean.source(faultRun))
}
