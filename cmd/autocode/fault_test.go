package main

import (
	"context"
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/autocode/autocode/events"
)

// A faultRig is a folder with a home, a scripted agent and a project, in which the binary is put through faults.
type faultRig struct {
	testing.TB
	root string
	env  []string
}

// faultWork is a Builder that can be cut short and run again. It adds, rewrites and deletes, and swaps kinds.
const faultWork = `
tool 'echo right > word.txt; rm -rf old swap; echo file > swap'
tool 'mkdir -p bin/deep; echo "exit 0" > bin/deep/go; chmod +x bin/deep/go; ln -sfn word.txt link'
`

func newFaultRig(t testing.TB) *faultRig {
	root, err := filepath.EvalSymlinks(t.TempDir())
	r := &faultRig{TB: t, root: root}
	r.must(err)
	r.env, err = testEnv(root)
	r.must(err)
	r.must(os.Mkdir(r.path("tmp"), 0o777))
	r.env = append(r.env, "TMPDIR="+r.path("tmp"))
	r.write("agent/build#1.sh", faultWork)
	r.write("agent/build.sh", faultWork)
	return r
}

func (r *faultRig) must(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

func (r *faultRig) path(name string) string { return filepath.Join(r.root, name) }

func (r *faultRig) write(name, text string) {
	r.must(os.MkdirAll(filepath.Dir(r.path(name)), 0o777))
	r.must(os.WriteFile(r.path(name), []byte(text), 0o666))
}

func (r *faultRig) read(name string) []byte {
	data, err := os.ReadFile(r.path(name))
	r.must(err)
	return data
}

// take copies folders from another rig.
func (r *faultRig) take(from *faultRig, names ...string) {
	for _, name := range names {
		r.must(os.CopyFS(r.path(name), os.DirFS(from.path(name))))
	}
}

// The commands that make, export and replay the run of a rig's project. All paths are relative to its root.
const (
	faultRun     = "project/.autocode/runs/task"
	faultReplica = "again/.autocode/runs/task"
)

var (
	faultStart  = []string{"run", "Say the word", "--workspace", "project", "--name", "task", "--workflow", "build"}
	faultExport = []string{"replay", faultRun, "--export", "recording"}
	faultReplay = []string{"replay", "recording", "--into", faultReplica}
)

// commitProject makes the repository on which faultWork is done.
func (r *faultRig) commitProject() {
	r.write("project/word.txt", "wrong\n")
	r.write("project/old", "to be deleted\n")
	r.write("project/swap/inner", "a folder that becomes a file\n")
	git := r.command("sh", "-c", "cd project && git init -q --template= && git add -A && git -c maintenance.auto=false commit -qm start")
	if output, err := git.CombinedOutput(); err != nil {
		r.Fatalf("%v: %s", err, output)
	}
}

// recordedRig returns a rig whose project holds a complete build, exported to "recording".
func recordedRig(t testing.TB) *faultRig {
	r := newFaultRig(t)
	r.commitProject()
	r.expect(4, faultStart...)
	r.finish(faultRun)
	r.expect(0, faultExport...)
	return r
}

// command is killed if it hangs. The time is no measure of speed.
func (r *faultRig) command(program string, args ...string) *exec.Cmd {
	ctx, cancel := context.WithTimeout(context.Background(), 3*time.Minute)
	r.Cleanup(cancel)
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir, cmd.Env = r.root, r.env
	return cmd
}

// A faultOutcome is how a command ended.
type faultOutcome struct {
	args           []string
	status         int
	stdout, stderr string
}

func (o faultOutcome) String() string {
	return fmt.Sprintf("autocode %q: exit %d\n%.3000s%.3000s", o.args, o.status, o.stdout, o.stderr)
}

// refusal returns the reason of a refusal in text or JSON, or "".
func (o faultOutcome) refusal() string {
	if found := faultRefusal.FindStringSubmatch(o.stderr); found != nil && o.status == 3 {
		return found[1]
	}
	return ""
}

var (
	faultRefusal = regexp.MustCompile(`(?:REPLAY_REFUSED(?:: |","reason":")|cannot (?:go on|read the run or recording): )([a-z]+)`)
	faultPanic   = regexp.MustCompile(`internal error|panic: |fatal error: |goroutine \d+ \[|DATA RACE`)
)

// try runs autocode, which may fail but must not panic or hang.
func (r *faultRig) try(stdin string, args ...string) faultOutcome {
	r.Helper()
	var stdout, stderr strings.Builder
	cmd := r.command("autocode", args...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(stdin), &stdout, &stderr
	if err := cmd.Run(); cmd.ProcessState == nil {
		r.Fatal(err)
	}
	o := faultOutcome{args, cmd.ProcessState.ExitCode(), stdout.String(), stderr.String()}
	if o.status < 0 || faultPanic.MatchString(o.stdout+o.stderr) {
		r.Fatalf("it panicked or hung: %s", o)
	}
	return o
}

func (r *faultRig) expect(status int, args ...string) faultOutcome {
	r.Helper()
	o := r.try("", args...)
	if o.status != status {
		r.Fatalf("want exit %d: %s", status, o)
	}
	return o
}

type faultView struct {
	Current bool `json:"completion_current"`
	Needs   struct{ Token string }
}

// finish resumes a run, approves its plan if it asks, and requires that it then is complete and current.
func (r *faultRig) finish(run string) {
	r.Helper()
	var answer struct{ View faultView }
	o := r.try("", "resume", "--run-dir", run, "--no-sandbox", "--json")
	if o.status == 4 {
		r.must(json.Unmarshal([]byte(o.stdout), &answer))
		o = r.try("", "approve", "--run-dir", run, "--json", "--token", answer.View.Needs.Token)
	}
	if o.status != 0 || json.Unmarshal([]byte(o.stdout), &answer) != nil || !answer.View.Current {
		r.Fatalf("the run is not complete and current: %s", o)
	}
}

// tree describes each path below a folder, but for those at its top that are skipped.
func (r *faultRig) tree(name string, skip ...string) map[string]string {
	tree, files := map[string]string{}, os.DirFS(r.path(name))
	r.must(fs.WalkDir(files, ".", func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case slices.Contains(skip, path) && entry.IsDir():
			return fs.SkipDir
		case entry.Type() == fs.ModeSymlink:
			tree[path], err = fs.ReadLink(files, path)
			return err
		case entry.IsDir():
			tree[path] = "directory"
			return nil
		}
		info, err := entry.Info()
		if err == nil {
			tree[path] = fmt.Sprint(info.Mode()&0o100, " ", events.Sum(r.read(filepath.Join(name, path))).Short())
		}
		return err
	}))
	return tree
}

func (r *faultRig) source(name string) map[string]string { return r.tree(name, ".git", ".autocode") }

func (r *faultRig) expectSource(name string, want map[string]string) {
	r.Helper()
	if diff := cmp.Diff(want, r.source(name)); diff != "" {
		r.Fatalf("the files in %s differ (-want +got):\n%s", name, diff)
	}
}

func (r *faultRig) hookInput(keys string) string {
	return fmt.Sprintf(`{"session_id": "one", "cwd": %q, "hook_event_name": %s}`, r.path("project"), keys)
}
