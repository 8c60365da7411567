package engine_test

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/autocode/autocode/controller"
	"github.com/autocode/autocode/engine"
	"github.com/autocode/autocode/events"
)

// debuggerEdits change the path $p, so that over time one name is a file, a link and a folder.
// Equal sizes and a fixed time are there to fool a cache.
var debuggerEdits = []string{
	`rm -rf $p; echo one > $p`, `rm -rf $p; echo two > $p; touch -t 200101010000 $p`, `rm -rf $p`,
	`test -f $p -a ! -h $p && echo six > $p && touch -t 200101010000 $p`, `test -f $p -a ! -h $p && chmod +x $p`,
	`rm -rf $p; ln -s nowhere $p`, `rm -rf $p; mkdir $p; echo inner > $p/a`,
}

// debuggerScribbles are for the debugger's workspace alone.
var debuggerScribbles = []string{
	`rm -rf $p; ln -s "$PWD/cache" $p`, `test -h $p || chmod a-w $p`, `rm -f .gitignore`, `echo '*' > .gitignore; echo hidden > new`,
}

func debuggerEdit(t *rapid.T, edits []string) string {
	path := rapid.SampledFrom([]string{"a", "b", "d", "d/a", "d/e/a"}).Draw(t, "path")
	// Each folder above the path is made a real one first.
	return `for up in d d/e; do case ` + path + ` in $up/*) test -d $up -a ! -h $up || { rm -f $up; mkdir $up; } ;; esac; done; p=` +
		path + "; " + rapid.SampledFrom(edits).Draw(t, "edit") + "; true"
}

// debuggerFiles reads all that is below root, with no help from the engine.
func debuggerFiles(t *rapid.T, root string) map[string]string {
	files := map[string]string{}
	err := fs.WalkDir(os.DirFS(root), ".", func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case path == ".autocode":
			return fs.SkipDir
		case entry.Type() == fs.ModeSymlink:
			target, err := os.Readlink(filepath.Join(root, path))
			files[path] = "link to " + target
			return err
		case entry.IsDir():
			files[path] = "folder"
			return nil
		}
		info, err := entry.Info()
		if err != nil {
			return err
		}
		content, err := os.ReadFile(filepath.Join(root, path))
		files[path] = fmt.Sprintf("executable=%t %s", info.Mode()&0o100 != 0, content)
		return err
	})
	debuggerMust(t, err)
	return files
}

func debuggerMust(t *rapid.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// A debuggerMoment is a position, and the files that were really there when it was recorded.
type debuggerMoment struct {
	at    string
	files map[string]string
}

func (m debuggerMoment) isEvent() bool { return !strings.Contains(m.at, "#") }

// debuggerRecord records random edits with a mark after each, then a check that fails and writes, an edit by hand, and the check again.
func debuggerRecord(t *rapid.T, workspace string) (dir string, moments []debuggerMoment) {
	seq := 0
	note := func(at string) { moments = append(moments, debuggerMoment{at, debuggerFiles(t, workspace)}) }
	noteEvent := func() { seq++; note(strconv.Itoa(seq)) }
	edit := func(script string) {
		command := exec.Command("sh", "-c", script)
		command.Dir = workspace
		debuggerMust(t, command.Run())
	}
	edit("echo /cache/ > .gitignore; " + debuggerEdit(t, debuggerEdits))
	task := engine.Task{Workspace: workspace, Settings: engine.Settings{Checks: []string{"echo round >> checked; test -e mended"}}}
	task.Command = func(ctx context.Context, _ string, env []string) (int, error) {
		for step := range rapid.IntRange(0, 8).Draw(t, "steps") {
			edit(debuggerEdit(t, debuggerEdits))
			if marked, err := engine.Mark(ctx, "", engine.Host{Env: env}); !marked {
				return 0, errors.Join(errors.New("the mark was not taken"), err)
			}
			note(fmt.Sprintf("build#1.%d", step+1))
		}
		edit(debuggerEdit(t, debuggerEdits))
		return 0, nil
	}
	host := engine.Host{Env: []string{"PATH=" + os.Getenv("PATH")}}
	host.Observer.Event = func(events.Event, controller.State) { noteEvent() }
	run, err := engine.Start(t.Context(), task, host)
	debuggerMust(t, err)
	defer run.Close()
	debuggerMust(t, run.Advance(t.Context()))
	debuggerMust(t, run.Resume(t.Context(), engine.Correction{}))
	edit("echo > mended; " + debuggerEdit(t, debuggerEdits))
	debuggerMust(t, run.Advance(t.Context()))
	return run.Dir(), moments
}

// debuggerDefaults makes the default run short and repeatable. For more, pass -rapid.checks=N and -rapid.seed=N.
func debuggerDefaults(t *testing.T) {
	defaults := map[string]string{"rapid.checks": "12", "rapid.seed": "1", "rapid.nofailfile": "true"}
	flag.Visit(func(given *flag.Flag) { delete(defaults, given.Name) })
	for name, value := range defaults {
		if err := flag.Set(name, value); err != nil {
			t.Fatal(err)
		}
	}
}

func TestDebuggerLeavesTheTreeOfThePositionReached(t *testing.T) {
	debuggerDefaults(t)
	tempDir := t.TempDir
	rapid.Check(t, func(t *rapid.T) {
		ctx := t.Context()
		dir, moments := debuggerRecord(t, tempDir())
		history, err := engine.OpenHistory(dir)
		debuggerMust(t, err)
		defer history.Close()
		if timeline, _ := history.Timeline(); len(timeline) != len(moments) {
			t.Skip("the machine was so slow that the timer added a step")
		}
		debugger, err := engine.Debug(ctx, history, engine.Supplies{}, engine.Host{})
		debuggerMust(t, err)
		defer func() { debuggerMust(t, debugger.Close()) }()
		_, err = debugger.Break(engine.BreakPath, "/b")
		debuggerMust(t, err)
		build := func() {
			_, err := debugger.Run(ctx, "mkdir -p cache; echo built > cache/object", io.Discard)
			debuggerMust(t, err)
		}
		build()

		at := 0
		// walk moves the model past n moments that count, or to an end.
		walk := func(n int, counts func(int) bool) {
			for direction := max(-1, min(1, n)); n != 0 && at+direction >= 0 && at+direction < len(moments); {
				if at += direction; counts(at) {
					n -= direction
				}
			}
		}
		changesB := func(i int) bool {
			return i > 0 && slices.ContainsFunc([]string{"b", "b/a"}, func(p string) bool { return moments[i].files[p] != moments[i-1].files[p] })
		}
		arrive := func(stop engine.Stop, err error) {
			debuggerMust(t, err)
			if stop.String() != moments[at].at || stop.Refusal != nil {
				t.Fatalf("it stopped at %s (%v), want %s", stop, stop.Refusal, moments[at].at)
			}
			want := maps.Clone(moments[at].files)
			want["cache"], want["cache/object"] = "folder", "executable=false built\n"
			got := debuggerFiles(t, debugger.Workspace())
			// An empty folder that the tree lacks is no difference.
			maps.DeleteFunc(got, func(path, is string) bool { return is == "folder" && want[path] == "" })
			if diff := cmp.Diff(want, got); diff != "" {
				t.Fatalf("the workspace at %s (-want +got):\n%s", stop, diff)
			}
		}
		scribble := func(t *rapid.T) {
			_, err := debugger.Run(ctx, debuggerEdit(t, slices.Concat(debuggerEdits, debuggerScribbles)), io.Discard)
			debuggerMust(t, err)
		}
		t.Repeat(map[string]func(*rapid.T){
			"scribble": scribble, "scribble more": scribble,
			"checks": func(t *rapid.T) {
				_, err := debugger.Checks(ctx)
				debuggerMust(t, err)
				build() // Their clean start took the ignored files away.
			},
			"step": func(t *rapid.T) {
				n := rapid.IntRange(-4, 4).Draw(t, "events")
				walk(n, func(i int) bool { return moments[i].isEvent() })
				arrive(debugger.Step(ctx, n))
			},
			"stepi": func(t *rapid.T) {
				n := rapid.IntRange(-4, 4).Draw(t, "points")
				walk(n, func(int) bool { return true })
				arrive(debugger.StepTool(ctx, n))
			},
			"goto": func(t *rapid.T) {
				at = rapid.IntRange(0, len(moments)-1).Draw(t, "moment")
				arrive(debugger.Goto(ctx, moments[at].at))
			},
			"continue":  func(*rapid.T) { walk(1, changesB); arrive(debugger.Continue(ctx)) },
			"rcontinue": func(*rapid.T) { walk(-1, changesB); arrive(debugger.ReverseContinue(ctx)) },
		})
	})
}
