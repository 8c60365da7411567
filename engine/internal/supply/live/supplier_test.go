package live

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/autocode/autocode/controller"
	"github.com/autocode/autocode/engine/internal/host/caller"
	"github.com/autocode/autocode/engine/internal/host/config"
	"github.com/autocode/autocode/engine/internal/run"
	"github.com/autocode/autocode/events"
)

func start(t *testing.T, task Task, host caller.Host) (*run.Run, *Supplier) {
	host.Env = []string{"PATH=" + os.Getenv("PATH")}
	host.Providers = map[string][]string{"claude": {"sh", "-c", `echo '{"summary": "mine"}' > "$AUTOCODE_REPORT"`}}
	task.Brief, task.Settings.Workflow, task.Settings.Provider = "work", events.WorkflowDirect, "claude"
	r, supplier, err := Start(t.Context(), task, host)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { r.Close() })
	return r, supplier
}

func TestAUsersProviderWinsOverABuiltInOfItsName(t *testing.T) {
	r, supplier := start(t, Task{Workspace: t.TempDir()}, caller.Host{})
	if err := r.Advance(t.Context(), supplier); err != nil || r.State().Result != "mine" {
		t.Errorf("got %q, %v", r.State().Result, err)
	}
}

func TestALogThatGrowsWithEachEventAddsOneEditToAStep(t *testing.T) {
	workspace, told := t.TempDir(), ""
	r, supplier := start(t, Task{Workspace: workspace, Settings: config.Settings{Checks: []string{"true"}}}, caller.Host{Observer: caller.Observer{
		Event: func(event events.Event, _ controller.State) {
			if told += string(event.Data.Type()) + " "; event.Seq > 20 || os.WriteFile(filepath.Join(workspace, "log"), []byte(told), 0o666) != nil {
				t.Fatalf("the run goes on and on, or cannot be logged: %s", told)
			}
		},
	}})
	want := "run.created source.edited dispatch.started dispatch.finished source.edited checks.finished "
	if err := r.Advance(t.Context(), supplier); err != nil || told != want {
		t.Errorf("got %s, %v", told, err)
	}
}

func TestEachHookedCallFindsItsPlaceInTheStream(t *testing.T) {
	steps := []events.Step{{Label: "make"}, {Label: "a mark"}, {Label: "ls"}, {Label: "make"}}
	linkCalls(steps, []string{"ls", "make", "make"})
	if got := []int{steps[0].Call, steps[1].Call, steps[2].Call, steps[3].Call}; !slices.Equal(got, []int{2, 0, 1, 3}) {
		t.Errorf("got %v", got)
	}
}
