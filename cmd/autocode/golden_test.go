package main

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/autocode/autocode/engine"
	"github.com/autocode/autocode/events"
)

const goldenDir = "testdata/golden"

// A golden is what a folder of goldenDir must give in every release.
type golden struct {
	name string
	// files pins the folder's bytes, and digest is that of its recording.
	files, digest string
	status        engine.Status
	// current says that a fresh replay ends with current proof, and simulable that recorded checks take it.
	current, simulable bool
}

var goldens = []golden{
	{"build", "ab0f1c2aa8c1", "59a8ab9a5ba589b7edd4f703a827fe7aa27173ed2b6c459b868676482c8e2ffb", engine.StatusTaskComplete, true, false},
	{"bugfix", "cca1ffa08e1d", "53735fc7ba5c24b2631e077d6507a48bcf3e845666ffd5d95b2095375440d52d", engine.StatusTaskComplete, true, true},
	{"direct", "3bb44959657e", "1b792f8e228de73e9cbd943287046f1e246054181c55f244cea72fdc5df43176", engine.StatusTaskComplete, true, true},
	{"record", "65308fc375e6", "ff46de576f7d039d0616e9555df32adb1ddf8b4e1093fbd7f2ea5f6d61e43602", engine.StatusTaskComplete, true, true},
	{"review", "c26b68f41912", "222229836ce7a7d6d68ac767eb98a9a3ddd5c5e1b8635b3392f270f552a7b730", engine.StatusTaskComplete, false, true},
	{"discuss", "870166e22171", "ea59db1b56733d651cf03ed1b43f96bb0c1d6152043657f3778b5d4900ab1214", engine.StatusTaskComplete, false, true},
	{"waiting", "c5c66e14ac5b", "71997dad4b70ffc1ccd975d2187926229aafd6ea8334a55515a6a243abc61689", engine.StatusAwaitingApproval, false, true},
	{"paused", "553154f1fdfd", "a6573bf2fbea30d06e10c195118d2f26a52ccc6320e97c3bec6593b39cc3e8e7", engine.StatusPaused, false, true},
	{"fresh", "f8c2bf41802a", "9f4c815120d7a7ea0c2a15d5f855577d2e553a50792630199eec30044c31a96e", engine.StatusTaskComplete, true, true},
	{"simulated", "fbb7dd98b837", "fe4318b028fd7a59536967c7ca1f40329451e0b68594876610857749c6ae7d8f", engine.StatusReplayComplete, false, false},
	{"refused", "a42139a40cc5", "cb9b3aa5a1fc34559682bae5c825e544dd1d949615d583065a4612cc4351e638", engine.StatusReplayRefused, false, false},
	{"fork", "d0975274e62a", "6af775f3f7ff3797c142f5b8ba263e069b5586e994e11519a95c4ab725e24da9", engine.StatusTaskComplete, true, true},
	{"format2/task", "53d63e417abd", "a27f015885b7a0ab33473ee089b0ca44f0c1806530452d4d4f651bc19d54b807", engine.StatusTaskComplete, true, true},
	{"format2/fork", "39f8a3d7f45b", "785bfb46423ec39723fe818b04f6c40d85c37b769448d7ac175617f0a8817286", engine.StatusTaskComplete, true, true},
	{"format2/fork-of-1", "58ad01362290", "0f2caa1aa8c877b2bbda1fe382e5f89ce0f3a01a8cfadf11388559c7ebb05c09", engine.StatusTaskComplete, true, true},
	{"format3/record", "2a873c9432c9", "9753f9df22f5985c069759accec33a18b68abc8841129b9fe160ae6e5ff452b1", engine.StatusTaskComplete, true, true},
}

// otherGoldens are the folders that hold no task run.
var otherGoldens = []golden{
	{name: "format2/sessions", files: "edf56b983537"},
	{name: "format2/shared", files: "c593612e45e9"},
	{name: "format2/upgrade", files: "992be477d967"},
	{name: "format3/sessions", files: "01878dfde474"},
	{name: "format3/shared", files: "0c52c4109b72"},
	{name: "format3/imports", files: "4a9df359c765"},
}

func (g golden) exportable() bool {
	return g.status != engine.StatusReplayComplete && g.status != engine.StatusReplayRefused
}

func TestGoldenFilesAreUnchanged(t *testing.T) {
	first, _ := filepath.Glob(goldenDir + "/*/run")
	later, _ := filepath.Glob(goldenDir + "/*/*/run")
	if len(first)+len(later) != len(goldens) {
		t.Fatalf("there are %d golden runs, and %d are tested", len(first)+len(later), len(goldens))
	}
	for _, g := range slices.Concat(goldens, otherGoldens) {
		var listing []byte
		files := os.DirFS(filepath.Join(goldenDir, g.name))
		err := fs.WalkDir(files, ".", func(path string, entry fs.DirEntry, err error) error {
			if err != nil || entry.IsDir() {
				return err
			}
			data, err := fs.ReadFile(files, path)
			listing = fmt.Appendln(listing, path, events.Sum(data))
			return err
		})
		if got := events.Sum(listing).Short(); err != nil || got != g.files {
			t.Errorf("the files of %s are %s, and must stay %s (%v)", g.name, got, g.files, err)
		}
	}
}

func TestGoldenRunsCoverTheVocabulary(t *testing.T) {
	missing := map[any]bool{}
	for _, value := range []any{
		events.TypeRunCreated, events.TypeDispatchStarted, events.TypeDispatchFinished, events.TypeDispatchAbandoned, events.TypeChecksFinished,
		events.TypeDecisionMade, events.TypeSourceEdited, events.TypeRouteChanged, events.TypeReplayRefused,
		events.WorkflowBuild, events.WorkflowBugfix, events.WorkflowDirect, events.WorkflowRecord, events.WorkflowReview, events.WorkflowDiscuss,
		events.DecisionApprovePlan, events.DecisionAnswer, events.DecisionApproveReview, events.DecisionFeedback, events.DecisionFollowUp, events.DecisionResume,
		events.WorkflowSession, events.DecisionCheck, events.DecisionInstruction, events.Version{Format: 2, Rules: 1}, events.Newest(),
		events.OriginLive, events.OriginFresh, events.OriginRecorded, events.OriginFork,
	} {
		missing[value] = true
	}
	for _, stage := range events.Stages() {
		missing[stage] = true
	}
	paths := []string{"format2/shared/signed.zip"}
	for _, g := range goldens {
		paths = append(paths, g.name+"/run")
	}
	for _, path := range paths {
		history, err := engine.OpenHistory(filepath.Join(goldenDir, path))
		if err != nil {
			t.Fatal(err)
		}
		defer history.Close()
		for _, event := range history.Events() {
			delete(missing, event.Data.Type())
			switch data := event.Data.(type) {
			case *events.RunCreated:
				delete(missing, data.Origin.Kind)
				delete(missing, data.Workflow)
				delete(missing, data.Version())
			case *events.DispatchStarted:
				delete(missing, data.Stage)
			case *events.DecisionMade:
				delete(missing, data.Kind)
			}
		}
	}
	if len(missing) > 0 {
		t.Errorf("no golden run has %v", slices.Collect(maps.Keys(missing)))
	}
}

// goldenAnswer has the keys of every command that the golden runs go through.
type goldenAnswer struct {
	Digest   string        `json:"recording_sha256"`
	Verified engine.Status `json:"recorded_status"`
	View     struct {
		Status  engine.Status
		Current bool `json:"completion_current"`
	}
}

func (r *faultRig) answer(args ...string) (answer goldenAnswer) {
	r.Helper()
	r.must(json.Unmarshal([]byte(r.expect(0, append(args, "--json")...).stdout), &answer))
	return answer
}

// goldenRig puts a golden run back into a workspace that holds its last tree.
func goldenRig(t *testing.T, name string) *faultRig {
	r := newFaultRig(t)
	r.must(os.CopyFS(r.path("golden"), os.DirFS(filepath.Join(goldenDir, name))))
	r.expect(0, "journal", "checkout", "golden/run", "end", "project")
	r.must(os.CopyFS(r.path(faultRun), os.DirFS(r.path("golden/run"))))
	return r
}

func TestGoldenRunsOpenAndReplay(t *testing.T) {
	if testing.Short() {
		t.Skip("it replays every golden run")
	}
	for _, g := range goldens {
		t.Run(g.name, func(t *testing.T) {
			t.Parallel()
			r := goldenRig(t, g.name)
			if got := r.answer("status", "--run-dir", faultRun).View; got.Status != g.status || got.Current != g.current {
				t.Errorf("the saved run is %+v", got)
			}
			historyPaths := []string{faultRun}
			if g.exportable() {
				historyPaths = append(historyPaths, "golden/recording")
			}
			for n, historyPath := range historyPaths {
				if got := r.answer("journal", "verify", historyPath); got.Verified != g.status || got.Digest != g.digest {
					t.Errorf("%s verifies as %s, with the digest %s", historyPath, got.Verified, got.Digest)
				}
				r.expect(0, "report", historyPath, "--out", fmt.Sprint(n, ".html"))
				if g.exportable() {
					g.replay(r, historyPath, fmt.Sprint("again", n))
				}
			}
			if g.exportable() && r.answer(faultExport...).Digest != g.digest {
				t.Error("the saved run exports with another digest")
			}
		})
	}
}

func (g golden) replay(r *faultRig, historyPath, workspace string) {
	got := r.answer("replay", historyPath, "--into", workspace+"/.autocode/runs/r", "--expect", g.digest).View
	if got.Status != g.status || got.Current != g.current {
		r.Errorf("%s replays as %+v", historyPath, got)
	}
	r.expectSource(workspace, r.source("project"))
	o := r.try("", "replay", historyPath, "--into", workspace+"-simulated/.autocode/runs/r", "--recorded-checks")
	if g.simulable && o.status != 0 || !g.simulable && o.refusal() != "unsupported" {
		r.Errorf("with recorded checks: %s", o)
	}
}

func TestGoldenRunsGoOn(t *testing.T) {
	for _, name := range []string{"waiting", "paused"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := goldenRig(t, name)
			r.finish(faultRun)
			if !r.answer("replay", faultRun, "--into", faultReplica).View.Current {
				t.Error("the continued run does not replay to current proof")
			}
		})
	}
}
